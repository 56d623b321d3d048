"""What a scorer is allowed to see of a thread. Evidence is removed from the turns, not just ignored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from threadrec.discussion import Thread

INDENTED = "indented"
SETTINGS = {
    INDENTED: "With indentation",
    "flat": "Flattened, in page order",
    "time-order": "Flattened, in time order",
    "anonymous": "Flattened, with no authors or times",
}


@dataclass(frozen=True, slots=True)
class Shown:
    """A thread as one setting shows it."""

    thread: Thread
    order: tuple[int, ...]
    """For each of its turns, the index in the original thread."""

    def restore(self, parents: Sequence[int | None]) -> list[int | None]:
        """Parents found for the thread as shown, in terms of the original."""
        restored: list[int | None] = [None] * len(self.order)
        for original, parent in zip(self.order, parents, strict=True):
            restored[original] = None if parent is None else self.order[parent]
        return restored


def show(thread: Thread, setting: str) -> Shown:
    order = tuple(range(len(thread.turns)))
    if setting == INDENTED:
        return Shown(thread, order)
    if setting == "time-order":
        order = _time_order(thread)
    # Line numbers would give away the page order, and where blank lines stand.
    turns = [replace(turn, first_line=None, last_line=None) for turn in flattened(thread).turns]
    if setting == "anonymous":
        turns = [replace(turn, author=None, timestamp=None, signed=True) for turn in turns]
    return Shown(replace(thread, turns=tuple(turns[index] for index in order), indented=False), order)


def flattened(thread: Thread) -> Thread:
    """The thread with no trace of its indentation."""
    turns = tuple(replace(turn, markers="", outdent=False, written_parent=None) for turn in thread.turns)
    return replace(thread, turns=turns, indented=False)


def _time_order(thread: Thread) -> tuple[int, ...]:
    """Ties keep their page order, and a turn without a time stays behind the one above it."""
    times = []
    time = float("-inf")
    for turn in thread.turns:
        time = turn.timestamp.timestamp() if turn.timestamp else time
        times.append(time)
    return tuple(sorted(range(len(times)), key=times.__getitem__))
