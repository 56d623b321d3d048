"""The two stages of ranking: by text, authors and times; then with that tree and the indentation."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from threadrec.discussion import Thread
from threadrec.scoring.arrays import Array, FeatureTable
from threadrec.scoring.candidates import Candidates, TurnArrays
from threadrec.scoring.features import trees
from threadrec.scoring.network import Network

_LEAST_LEAD, _MOST_LEAD = 0.01, 30


@dataclass(frozen=True, slots=True)
class Ranker:
    """Networks whose logits are averaged, with what held-out folds showed about them."""

    networks: tuple[Network, ...]
    slope: float = 1.0
    shift: float = 0.0
    """With `slope`, maps the log-odds of a turn's best candidate to those of its being right."""
    threshold: float = 1.0

    def logits(self, table: FeatureTable) -> Array:
        total: Array = np.sum([network.score(table) for network in self.networks], axis=0)
        return total / len(self.networks)

    def calibrated(self, rows: Candidates, logits: Array) -> Array:
        """Rescale the best candidate's probability to that of its being acceptable.

        A softmax alone is too modest, because two parents may both be right. The order stays.
        """
        best, odds, runner_up = leaders(rows, logits)
        logits = logits.copy()
        logits[best] = np.maximum(
            logits[best] + (self.slope - 1) * odds + self.shift, runner_up + _LEAST_LEAD
        )
        return logits


def leaders(rows: Candidates, logits: Array) -> tuple[Array, Array, Array]:
    """For each turn its best row, that row's log-odds, and the logit of the next best."""
    best = rows.best(logits)
    others = logits.copy()
    others[best] -= _MOST_LEAD
    odds = logits[best] - np.logaddexp.reduceat(others, rows.starts)
    return best, odds, np.maximum.reduceat(others, rows.starts)


@dataclass(frozen=True, slots=True)
class ThreadRows:
    """One thread's rows, in the thread's own numbering."""

    thread: Thread
    turn: Array
    parent: Array
    logits: Array
    table: FeatureTable

    def row(self, turn: int, parent: int | None) -> int | None:
        start, end = self.turn.searchsorted((turn, turn + 1)).tolist()
        parents = self.parent[start:end].tolist()
        wanted = -1 if parent is None else parent
        return int(start + parents.index(wanted)) if wanted in parents else None


def split_rows(batch: TurnArrays, rows: Candidates, logits: Array, table: FeatureTable) -> list[ThreadRows]:
    first = batch.first[rows.turn]
    turn, parent = rows.turn - first, np.where(rows.real, rows.parent - first, -1)
    bounds = [*rows.starts[batch.position[:-1] == 0].tolist(), len(rows)]
    return [
        ThreadRows(thread, turn[a:b], parent[a:b], logits[a:b], FeatureTable(table.names, table.values[a:b]))
        for thread, (a, b) in zip(batch.threads, pairwise(bounds), strict=True)
    ]


def join_rows(batch: TurnArrays, readings: Sequence[ThreadRows]) -> tuple[Candidates, Array, FeatureTable]:
    first = np.repeat(np.flatnonzero(batch.position[:-1] == 0), [len(reading.turn) for reading in readings])
    columns = zip(*((one.turn, one.parent, one.logits, one.table.values) for one in readings), strict=True)
    turn, parent, logits, values = map(np.concatenate, columns)
    rows = Candidates(turn + first, np.where(parent >= 0, parent + first, -1))
    return rows, logits, FeatureTable(readings[0].table.names, values)


def with_indentation(
    batch: TurnArrays, first: Candidates, logits: Array, table: FeatureTable
) -> tuple[Candidates, FeatureTable]:
    """The rows and features of the second stage, given those of the first and their logits."""
    rows = first.including(batch, [batch.written_parents])
    if len(rows) > len(first):
        # A written parent too far back for the first stage gets the benefit of the doubt.
        source = first.best(logits)[rows.turn]
        source[rows.row(first.turn, first.parent)] = np.arange(len(first))
        logits, table = logits[source], FeatureTable(table.names, table.values[source])
    return rows, table.beside(
        FeatureTable.of(trees.indentation_features(batch, rows) | trees.context_features(batch, rows, logits))
    )
