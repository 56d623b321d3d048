"""A run: every part of the input through one job."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from threadrec.batch.batches import Batch, BatchPlace, Part, batches
from threadrec.batch.jobs import Job, work
from threadrec.batch.results import PageResult
from threadrec.batch.workers import Workers
from threadrec.sources.formats import InputKind, ReadOptions


@dataclass(frozen=True, slots=True)
class Run:
    parts: Sequence[Part]
    reading: ReadOptions
    job: Job
    workers: Workers
    cut_short: set[int] = field(default_factory=set)
    """The parts that have broken off so far: a damaged dump or file of discussions, not one bad page."""

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    def batches(self) -> Iterator[Batch]:
        for part in self.parts:
            for batch in batches(part, self.reading):
                if batch.place.interrupted and part.sources[0].kind is not InputKind.PAGE:
                    self.cut_short.add(part.number)
                yield batch

    def results(self, chosen: Iterable[Batch]) -> Iterator[tuple[BatchPlace, list[PageResult]]]:
        """The results of each batch, in the order of the input."""
        if self.job.scoring:
            self.job.scoring.load()  # Fails early if it must, and forked workers share what it loads.
        return self.workers.map(
            partial(work, self.job, self.reading.lang), chosen, lambda batch: batch.weight
        )
