"""From held-out logits: probabilities that mean what they say, and the default threshold."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from threadrec.indent.plan import planned_parents, thresholds_for
from threadrec.scoring.candidates import TurnArrays
from threadrec.scoring.probabilities import ranked_scores
from threadrec.scoring.protocol import Scores
from threadrec.scoring.ranking import Ranker, ThreadRows, join_rows, leaders
from threadrec.training.examples import TrainingThread, row_weights

# The aim is 0.5% on the page. Reading a repaired page back finds about 0.1 points more than the plan shows.
MOST_HARM = 0.004
_LEAST_TURNS = 200
_THRESHOLDS = [step / 200 for step in range(100, 201)]


def calibrate(ranker: Ranker, examples: Sequence[TrainingThread], held_out: Sequence[ThreadRows]) -> Ranker:
    """Fit confidence and threshold to `held_out`, the examples as scored out of fold."""
    batch = TurnArrays([example.thread for example in examples])
    rows, logits, _ = join_rows(batch, held_out)
    labelled = np.array([bool(targets) for example in examples for targets in example.targets])
    if labelled.sum() < _LEAST_TURNS:
        return ranker
    best, odds, _ = leaders(rows, logits)
    right = row_weights(examples, rows)[best, 0][labelled] > 0
    if right.any() and not right.all():
        fitted = LogisticRegression().fit(odds[labelled, None], right)
        slope, shift = np.clip([fitted.coef_[0, 0], fitted.intercept_[0]], (0.1, -5), 5).round(3).tolist()
        ranker = replace(ranker, slope=slope, shift=shift)
    scores = ranked_scores(rows, ranker.calibrated(rows, logits), held_out)
    return replace(ranker, threshold=lowest_safe_threshold(examples, scores))


def lowest_safe_threshold(examples: Sequence[TrainingThread], scores: Sequence[Scores]) -> float:
    """The lowest at which a repair moves few enough right turns to a wrong parent.

    Too few turns show nothing, and then no move is applied by default.
    """
    cases = [
        (example, scored, _right_as_written(example))
        for example, scored in zip(examples, scores, strict=True)
    ]
    total = sum(len(right) for _, _, right in cases)

    def is_safe(threshold: float) -> bool:
        harmed = 0
        for example, scored, right in cases:
            if right:
                parents = planned_parents(example.thread, scored, thresholds_for(threshold))
                harmed += sum(parents[turn] not in dict(example.targets[turn]) for turn in right)
        return harmed <= MOST_HARM * total

    return _THRESHOLDS[bisect_left(_THRESHOLDS[:-1], True, key=is_safe)] if total >= _LEAST_TURNS else 1.0


def _right_as_written(example: TrainingThread) -> list[int]:
    return [
        index
        for index, (turn, targets) in enumerate(zip(example.thread.turns, example.targets, strict=True))
        if example.thread.indented and not turn.closed and turn.written_parent in dict(targets)
    ]
