"""What linking, repair and evaluation need from any scorer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from threadrec.discussion import Evidence, Thread

_TURNS_AT_ONCE = 2_000
_T = TypeVar("_T")


class Scores(Protocol):
    """One thread's candidate parents. Turns and parents are indexes; None is "no parent"."""

    def best(self, turn: int) -> Sequence[tuple[int | None, float]]:
        """The few likeliest parents with their probabilities, best first. Never empty."""

    def probability(self, turn: int, parent: int | None) -> float:
        """The probability of any parent; 0 for one that was no candidate."""

    def evidence(self, turn: int, parent: int | None) -> tuple[Evidence, ...]:
        """What made the scorer prefer `parent` to the written parent, weightiest first."""


class Scorer(Protocol):
    @property
    def threshold(self) -> float:
        """By default a new parent needs this share of what it and the written parent have together."""

    def score(self, threads: Sequence[Thread], earlier: Sequence[Scores] | None = None) -> Sequence[Scores]:
        """Score a batch of threads.

        `earlier` holds this scorer's scores for the same turns under other indentation, so that
        work on their text can be reused. It never changes the result.
        """


def in_batches(items: Iterable[_T], thread_of: Callable[[_T], Thread]) -> Iterator[list[_T]]:
    """Scores take far more memory than trees, so those of a huge page are not all held together."""
    batch: list[_T] = []
    turns = 0
    for item in items:
        if batch and turns + len(thread_of(item).turns) > _TURNS_AT_ONCE:
            yield batch
            batch, turns = [], 0
        batch.append(item)
        turns += len(thread_of(item).turns)
    yield batch
