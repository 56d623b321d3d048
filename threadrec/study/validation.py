"""Cross-validation of one classifier, and its scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score

from threadrec.evaluation.statistics import mcnemar
from threadrec.study.classifiers import Labels, Margins, Predict
from threadrec.study.corpus import TextPair
from threadrec.training.folds import assign_folds

FOLDS = 5

Folds = NDArray[np.intp]


@dataclass(frozen=True, slots=True, kw_only=True)
class Score:
    accuracy: float
    """Over all pairs, each predicted once."""
    sd: float
    """Of the folds' accuracies."""
    f1_adjacent: float
    f1_non_adjacent: float
    p_majority: float | None
    """McNemar's test against the most frequent class. None for that row itself."""
    p_cosine: float | None


def random_folds(examples: Sequence[TextPair], seed: int) -> Folds:
    return np.random.default_rng(seed).permutation(len(examples)) % FOLDS


def article_folds(examples: Sequence[TextPair], seed: int) -> Folds:
    return np.array(assign_folds([example.article for example in examples], FOLDS, seed), np.intp)


def cross_validate(predict: Predict, labels: Labels, folds: Folds) -> Margins:
    """Each example's margin from the classifier that was trained on the other folds."""
    margins = np.zeros(len(labels))
    for fold in np.unique(folds):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        margins[test] = predict(train, labels[train], test)
    return margins


def is_right(margins: Margins, labels: Labels) -> Labels:
    return np.equal(margins > 0, labels)


def score(right: Labels, labels: Labels, folds: Folds, majority: Labels, cosine: Labels) -> Score:
    """Score one row. `right`, `majority` and `cosine` tell which examples it and the baselines got right."""

    def f1(label: bool) -> float:
        return float(f1_score(labels, right == labels, pos_label=label, zero_division=0))

    def against(baseline: Labels) -> float | None:
        return None if baseline is right else mcnemar(right, baseline).p_value

    return Score(
        accuracy=float(right.mean()),
        sd=float(np.std([right[folds == fold].mean() for fold in np.unique(folds)], ddof=1)),
        f1_adjacent=f1(True),
        f1_non_adjacent=f1(False),
        p_majority=against(majority),
        p_cosine=against(cosine),
    )
