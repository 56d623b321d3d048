"""Training threads with their targets, and the copies that stand for poorer sources."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from threadrec.discussion import LabelledThread, Thread
from threadrec.scoring.arrays import Array
from threadrec.scoring.batch import Candidates
from threadrec.scoring.describe import batches

FOLDS = 5
Targets = tuple[tuple[int | None, tuple[float, ...]], ...]
"""Parents, each with its weight in the training of each fold's model."""

# Any acceptable parent will do, but the best one counts for more.
_BEST, _ALSO_ACCEPTABLE = (1.0,) * FOLDS, (0.6,) * FOLDS


@dataclass(frozen=True, slots=True)
class Example:
    thread: Thread
    fold: int
    targets: tuple[Targets, ...]
    """For each turn; none where it has no label."""
    guessed: bool = False
    """Whether the weights are a model's probabilities, and no labels."""

    @classmethod
    def of(cls, labelled: LabelledThread, fold: int) -> "Example":
        targets = tuple(
            tuple(
                (parent, _ALSO_ACCEPTABLE if rank else _BEST) for rank, parent in enumerate(parents) if turn
            )
            for turn, parents in enumerate(labelled.parents)
        )
        return cls(labelled.thread, fold, targets)


def in_batches(examples: Sequence[Example]) -> Iterator[tuple[Sequence[Example], list[Thread]]]:
    threads = [example.thread for example in examples]
    for part in batches(threads):
        yield examples[part], threads[part]


def row_weights(examples: Sequence[Example], rows: Candidates) -> Array:
    """The targets' weights for each row of a batch, in a column for each fold."""
    found: list[tuple[int, int, tuple[float, ...]]] = []
    first = 0
    for example in examples:
        found += [
            (first + turn, -1 if parent is None else first + parent, weight)
            for turn, targets in enumerate(example.targets)
            for parent, weight in targets
            if parent is None or 0 <= parent < turn
        ]
        first += len(example.targets)
    weights = np.zeros((len(rows) + 1, FOLDS), np.float32)
    if found:
        turn, parent, weight = map(np.array, zip(*found, strict=True))
        weights[rows.row(turn, parent)] = weight
    return weights[:-1]


def without(example: Example, **fields: Any) -> Example:
    turns = tuple(replace(turn, **fields) for turn in example.thread.turns)
    return replace(example, thread=replace(example.thread, turns=turns))


def anonymous(example: Example) -> Example:
    return without(example, author=None, timestamp=None, signed=True)


def language_free(example: Example) -> Example:
    return replace(example, thread=replace(example.thread, language="und"))


def in_time_order(example: Example) -> Example:
    """As a forum would show it. A thread with a turn of unknown time keeps its order."""
    turns = without(example, markers="", outdent=False, written_parent=None).thread.turns
    times = [turn.timestamp.timestamp() for turn in turns if turn.timestamp]
    order = sorted(range(len(turns)), key=times.__getitem__ if len(times) == len(turns) else None)
    moved = {old: new for new, old in enumerate(order)}
    targets = tuple(
        tuple((None if parent is None else moved[parent], weight) for parent, weight in example.targets[old])
        for old in order
    )
    thread = replace(example.thread, turns=tuple(turns[old] for old in order), indented=False)
    return replace(example, thread=thread, targets=targets)


_COPIES: tuple[tuple[float, Callable[[Example], Example]], ...] = (
    (0.20, anonymous),
    (0.20, language_free),
    (0.20, in_time_order),
    (0.05, lambda example: without(example, timestamp=None)),
    (0.03, lambda example: without(example, author=None)),
    (0.03, lambda example: anonymous(language_free(example))),
)


def poorer_copies(examples: Sequence[Example], seed: int) -> list[Example]:
    """A network that never saw a thread without authors, times or a known language fails on one."""
    generator = random.Random(seed)
    return [
        copy(example)
        for share, copy in _COPIES
        for example in generator.sample(examples, min(len(examples), max(5, round(share * len(examples)))))
    ]
