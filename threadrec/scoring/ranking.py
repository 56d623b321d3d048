"""The two readings of a thread: first by text, authors and times; then with its indentation too."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from threadrec.discussion import Thread
from threadrec.scoring.arrays import Array, Table
from threadrec.scoring.batch import Batch, Candidates
from threadrec.scoring.cues import trees
from threadrec.scoring.network import Network


@dataclass(frozen=True, slots=True)
class Ranker:
    """A network with what held-out folds showed about it."""

    network: Network
    scale: float = 1.0
    """The factor on logits that makes probabilities mean what they say."""
    written_bonus: float = 0.0
    """Added to the written parent's logit, to the same end."""
    threshold: float = 1.0

    def calibrated(self, logits: Array, written: Array | float = 0.0) -> Array:
        return logits * self.scale + written * self.written_bonus


@dataclass(frozen=True, slots=True)
class Reading:
    """One thread's rows, in the thread's own numbering."""

    thread: Thread
    turn: Array
    parent: Array
    logits: Array
    table: Table

    def row(self, turn: int, parent: int | None) -> int | None:
        start, end = self.turn.searchsorted((turn, turn + 1)).tolist()
        parents = self.parent[start:end].tolist()
        wanted = -1 if parent is None else parent
        return int(start + parents.index(wanted)) if wanted in parents else None


def split_rows(batch: Batch, rows: Candidates, logits: Array, table: Table) -> list[Reading]:
    first = batch.first[rows.turn]
    turn, parent = rows.turn - first, np.where(rows.real, rows.parent - first, -1)
    bounds = [*rows.starts[batch.position[:-1] == 0].tolist(), len(rows)]
    return [
        Reading(thread, turn[a:b], parent[a:b], logits[a:b], Table(table.names, table.values[a:b]))
        for thread, (a, b) in zip(batch.threads, pairwise(bounds), strict=True)
    ]


def join_rows(batch: Batch, readings: Sequence[Reading]) -> tuple[Candidates, Array]:
    first = np.repeat(np.flatnonzero(batch.position[:-1] == 0), [len(reading.turn) for reading in readings])
    parent = np.concatenate([reading.parent for reading in readings])
    turn = np.concatenate([reading.turn for reading in readings]) + first
    rows = Candidates(turn, np.where(parent >= 0, parent + first, -1))
    return rows, np.concatenate([reading.logits for reading in readings])


def with_indentation(batch: Batch, first: Candidates, logits: Array) -> tuple[Candidates, Table]:
    """The rows and cues of the second reading, given those of the first and their logits."""
    rows = first.including(batch, [batch.written_parents()])
    if len(rows) > len(first):
        # A written parent too far back for the first reading gets the benefit of the doubt.
        widened = np.maximum.reduceat(logits, first.starts)[rows.turn]
        widened[rows.row(first.turn, first.parent)] = logits
        logits = widened
    return rows, Table.of(trees.context_cues(batch, rows, logits) | trees.indentation_cues(batch, rows))
