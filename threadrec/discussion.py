"""The vocabulary that every stage shares. A parent is an index into the thread's turns, or None."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, TypeVar, get_args

Genre = Literal["talk", "forum", "mail", "chat"]
GENRES: tuple[Genre, ...] = get_args(Genre)
_TURNS_AT_ONCE = 2_000
_T = TypeVar("_T")


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    """One person's comment. Lines and indentation are known only for wikitext."""

    id: str
    text: str
    """Plain text without markers or signature, one line a paragraph. Pings read `@Name`."""
    author: str | None = None
    timestamp: datetime | None = None
    """In UTC."""
    pings: tuple[str, ...] = ()
    """The users that the text links to or pings."""
    quotations: tuple[str, ...] = ()
    first_line: int | None = None
    last_line: int | None = None
    markers: str = ""
    """The turn's own indentation, such as `*:`."""
    outdent: bool = False
    written_parent: int | None = None
    signed: bool = True
    closed: bool = False
    """Whether it stands in a closed discussion."""
    vote: bool = False
    """Whether it states a vote, such as Keep or Oppose, in its wiki's language."""
    bold_opening: bool = False
    below_rule: bool = False
    """Whether a horizontal rule parts it from the turn above."""
    extra: tuple[tuple[str, object], ...] = ()
    """The name and value of each other column of its row in a table."""

    @property
    def depth(self) -> int:
        return len(self.markers)


@dataclass(frozen=True, slots=True, kw_only=True)
class Thread:
    """The turns of one section or one flat discussion, in the order given."""

    id: str
    turns: tuple[Turn, ...]
    title: str = ""
    heading_line: int | None = None
    indented: bool = False
    """Whether the source has indentation, so that markers and written parents mean something."""
    language: str = "en"
    subsection: bool = False
    """Whether its heading stands under another, so that what it answers may be in the section above."""
    genre: Genre | None = None
    """Chooses the built-in model. By default `talk` with indentation, and `forum` without."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ReplyTree:
    """The parent inferred for each turn of a thread, and the probability that it is right."""

    thread: Thread
    parents: tuple[int | None, ...]
    confidences: tuple[float, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    """One fact in favour of a parent that a person can check."""

    reason: str
    """A short phrase, such as `names Ada`."""
    excerpt: str | None = None
    """The words of the turn's text that show it, if any do."""


@dataclass(frozen=True, slots=True, kw_only=True)
class LabelledThread:
    """A thread with its gold parents."""

    thread: Thread
    group: str
    """The article. Threads of one group never fall in different folds."""
    parents: tuple[tuple[int | None, ...], ...]
    """For each turn its acceptable parents, best first. Empty where it has no label."""
    sampling: str | None = None
    """How the labelled turns were chosen, if not all are: `in-order`, `doubtful` or `flagged`."""


def genre_of(thread: Thread) -> Genre:
    return thread.genre or ("talk" if thread.indented else "forum")


def with_turns(thread: Thread, **fields: Any) -> Thread:
    """The thread with these fields replaced in every turn."""
    return replace(thread, turns=tuple(replace(turn, **fields) for turn in thread.turns))


def flattened(thread: Thread) -> Thread:
    """The thread with no trace of its indentation."""
    bare = with_turns(thread, markers="", outdent=False, written_parent=None)
    return replace(bare, indented=False, genre=genre_of(thread))


def anonymous(thread: Thread) -> Thread:
    """The thread without authors or times."""
    return with_turns(thread, author=None, timestamp=None, signed=True)


def time_order(thread: Thread) -> tuple[int, ...]:
    """The turns' indexes by time. Ties keep their order, and an undated turn stays behind the one above."""
    times = []
    time = float("-inf")
    for turn in thread.turns:
        time = turn.timestamp.timestamp() if turn.timestamp else time
        times.append(time)
    return tuple(sorted(range(len(times)), key=times.__getitem__))


def in_batches(items: Iterable[_T], thread_of: Callable[[_T], Thread]) -> Iterator[list[_T]]:
    """Runs of items with enough turns to repay numpy's overhead, and few enough to keep memory flat."""
    batch: list[_T] = []
    turns = 0
    for item in items:
        if batch and turns + len(thread_of(item).turns) > _TURNS_AT_ONCE:
            yield batch
            batch, turns = [], 0
        batch.append(item)
        turns += len(thread_of(item).turns)
    if batch:
        yield batch
