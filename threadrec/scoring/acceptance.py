"""Whether the written parent is acceptable. A softmax cannot say that two parents are both fine."""

from functools import cache

import numpy as np

from threadrec.scoring.arrays import Array, FeatureTable
from threadrec.scoring.candidates import Candidates, TurnArrays, same
from threadrec.scoring.ranking import Ranker

_BEYOND_DOUBT = 0.8


def contests(
    batch: TurnArrays, rows: Candidates, logits: Array, table: FeatureTable
) -> tuple[Array, FeatureTable]:
    """The turns whose written parent is in doubt, and for each the features of that parent and its rival."""
    probability = rows.softmax(logits)
    written = rows.row(batch.index[:-1], batch.written_parents[:-1])
    others = logits.copy()
    others[written] = -np.inf
    turns = np.flatnonzero(probability[written] < _BEYOND_DOUBT)
    written, rival = written[turns], rows.best(others)[turns]
    contest = {
        "contest.lead": (logits[rival] - logits[written]) / 3,
        "contest.written": probability[written] * 4,
        "contest.rival": probability[rival] * 4,
        "contest.log_written": np.log(probability[written] + 1e-4) / 3,
        "contest.log_not_rival": np.log(1 - probability[rival] + 1e-4) / 2,
        "contest.same_author": same(batch.author[rows.parent[written]], batch.author[rows.parent[rival]]) * 2,
    }
    return turns, FeatureTable.of(contest).beside(
        FeatureTable(table.names, table.values[written]),
        FeatureTable(_of_rival(table.names), table.values[rival]),
    )


def acceptabilities(
    judge: Ranker, batch: TurnArrays, rows: Candidates, logits: Array, table: FeatureTable
) -> Array:
    """For each turn, how likely its written parent is to be acceptable; NaN where it is beyond doubt."""
    turns, contested = contests(batch, rows, logits, table)
    acceptable = np.full(batch.count, np.nan)
    acceptable[turns] = (1 + np.tanh(judge.logits(contested) / 2)) / 2
    return acceptable


@cache
def _of_rival(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{name} (rival)" for name in names)
