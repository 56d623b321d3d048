"""Fitting confidence to held-out logits, so that it is the probability of an acceptable parent."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from threadrec.scoring.arrays import Array
from threadrec.scoring.ranking import Ranker, leaders
from threadrec.training.examples import FoldBatch

LEAST_TURNS = 200


def calibrated(ranker: Ranker, held_out: Iterable[tuple[FoldBatch, Array]]) -> Ranker:
    """The ranker with the line that best maps the log-odds of its best candidates to those of being right."""
    found, folds = [], set()
    for part, logits in held_out:
        best, odds, _ = leaders(part.rows, logits)
        found.append(np.column_stack([odds, part.acceptable()[best]])[part.labelled()])
        folds.add(part.fold)
    odds, right = np.concatenate(found).T
    if len(right) < LEAST_TURNS or len(folds) < 2 or len(set(right)) < 2:
        return ranker
    fitted = LogisticRegression().fit(odds[:, None], right)
    slope, shift = np.clip([fitted.coef_[0, 0], fitted.intercept_[0]], (0.1, -5), 5).round(3).tolist()
    return replace(ranker, slope=slope, shift=shift)
