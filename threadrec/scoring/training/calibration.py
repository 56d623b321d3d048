"""From held-out logits: probabilities that mean what they say, and the default threshold."""

from dataclasses import dataclass, replace

import numpy as np

from threadrec.scoring.arrays import Array
from threadrec.scoring.batch import Candidates
from threadrec.scoring.network import Network
from threadrec.scoring.ranking import Ranker

MOST_HARM = 0.005
_LEAST_TURNS = 200
_LEAST_THRESHOLD = 0.5


@dataclass(frozen=True, slots=True)
class HeldOut:
    """The rows of labelled turns, scored by networks that did not see their articles."""

    logits: Array
    acceptable: Array
    written: Array
    movable: Array
    """Whether a repair may move the row's turn."""
    first: Array
    """Whether the row is its turn's first."""

    def rows(self) -> Candidates:
        return Candidates(np.cumsum(self.first) - 1, np.full(len(self.first), -1))


def calibrate(network: Network, held: HeldOut, *, sees_indentation: bool) -> Ranker:
    """Too few held-out turns show nothing, and then no move is applied by default."""
    ranker, rows = Ranker(network), held.rows()
    if len(rows.starts) < _LEAST_TURNS:
        return ranker

    def judged(one: Ranker) -> tuple[Array, Array]:
        probabilities = rows.softmax(one.calibrated(held.logits, held.written))
        best = rows.best(probabilities)
        return best, probabilities[best]

    def loss(one: Ranker) -> float:
        best, confidence = judged(one)
        return float(-np.log(np.where(held.acceptable[best], confidence, 1 - confidence) + 1e-4).mean())

    for _ in range(2):
        ranker = min((replace(ranker, scale=step / 20) for step in range(10, 41)), key=loss)
        if sees_indentation:
            ranker = min((replace(ranker, written_bonus=step / 10) for step in range(-10, 11)), key=loss)
    best, confidence = judged(ranker)
    right_as_written = np.logical_or.reduceat(held.written & held.acceptable, rows.starts)
    harms = right_as_written & held.movable[best] & ~held.acceptable[best]
    return replace(ranker, threshold=threshold(confidence[harms], int(right_as_written.sum())))


def threshold(harms: Array, right_as_written: int) -> float:
    """The lowest whole percentage at which few enough right turns are moved to a wrong parent."""
    if right_as_written < _LEAST_TURNS:
        return 1.0
    steps = (step / 100 for step in range(round(_LEAST_THRESHOLD * 100), 100))
    return next((step for step in steps if (harms >= step).sum() <= MOST_HARM * right_as_written), 1.0)
