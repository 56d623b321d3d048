"""What a scorer is allowed to see of a thread. Evidence is removed from the turns, not just ignored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from threadrec.discussion import Thread, anonymous, flattened, time_order, with_turns

_T = TypeVar("_T")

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
        return self.reordered([self.original(parent) for parent in parents])

    def original(self, turn: int | None) -> int | None:
        return None if turn is None else self.order[turn]

    def reordered(self, values: Sequence[_T]) -> list[_T]:
        """A value for each turn as shown, in the original's order."""
        return [values[turn] for turn in sorted(range(len(self.order)), key=self.order.__getitem__)]


def show(thread: Thread, setting: str) -> Shown:
    order = tuple(range(len(thread.turns)))
    if setting == INDENTED:
        return Shown(thread, order)
    if setting == "time-order":
        order = time_order(thread)
    # Line numbers would give away the page order, and where blank lines stand.
    thread = with_turns(flattened(thread), first_line=None, last_line=None)
    if setting == "anonymous":
        thread = anonymous(thread)
    return Shown(replace(thread, turns=tuple(thread.turns[index] for index in order)), order)
