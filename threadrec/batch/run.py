"""A run: every part of the input through one job."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from threadrec.batch.batches import Batch, BatchPlace, Part, batches
from threadrec.batch.jobs import Job, work
from threadrec.batch.results import PageResult
from threadrec.batch.workers import Workers
from threadrec.sources.formats import ReadOptions


@dataclass(frozen=True, slots=True)
class Run:
    parts: Sequence[Part]
    reading: ReadOptions
    job: Job
    workers: Workers

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    def batches(self) -> Iterator[Batch]:
        return (batch for part in self.parts for batch in batches(part, self.reading))

    def results(self, chosen: Iterable[Batch]) -> Iterator[tuple[BatchPlace, list[PageResult]]]:
        """The results of each batch, in the order of the input."""
        if self.job.scoring:
            self.job.scoring.load()  # Fails early if it must, and forked workers share what it loads.
        return self.workers.map(
            partial(work, self.job, self.reading.lang), chosen, lambda batch: batch.weight
        )
