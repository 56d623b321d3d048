"""Learning whether a written parent is acceptable, and in which languages a repair may act on that."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from threadrec.indent.decisions import forecast
from threadrec.scoring.acceptance import acceptabilities, contests
from threadrec.scoring.arrays import FEATURE_STEPS, Array, FeatureTable
from threadrec.scoring.network import Network
from threadrec.scoring.probabilities import ranked_scores
from threadrec.scoring.protocol import Scores
from threadrec.scoring.ranking import Ranker, split_rows
from threadrec.text import base_language
from threadrec.training.calibration import LEAST_TURNS
from threadrec.training.examples import FoldBatch, TrainingThread

THRESHOLD = 0.77
"""Chosen out of fold on talk pages, so that nine moves in ten are needed."""
MOST_HARM = 0.004
STRENGTH = 0.015
_LEAST_LINKS_IN_A_LANGUAGE = 500
_CONTEST_WEIGHT = 6


def fit_acceptance(
    ranker: Ranker, held_out: Sequence[tuple[FoldBatch, Array]]
) -> tuple[Ranker | None, tuple[str, ...]]:
    """The acceptance classifier and the safe languages, from the ranker's held-out logits.

    Too few labels show nothing. Then there is no classifier, and no move is applied by default.
    """
    values, labels, folds = [], [], []
    for part, logits in held_out:
        turns, table = contests(part.batch, part.rows, logits, part.table)
        kept = part.labelled()[turns]
        values.append(table.values[kept])
        labels += part.acceptable()[part.rows.row(turns, part.batch.written_parents[turns])][kept].tolist()
        folds += [part.fold] * kept.sum()
    table, acceptable, fold_of = (
        FeatureTable(table.names, np.concatenate(values)),
        np.array(labels),
        np.array(folds),
    )
    if len(labels) < LEAST_TURNS or any(len(set(acceptable[fold_of != fold])) < 2 for fold in set(folds)):
        return None, ("en",)

    def judge(without: int | None) -> Ranker:
        # The contest itself says most, so its weights are penalised less.
        scale = np.where([name.startswith("contest.") for name in table.names], _CONTEST_WEIGHT, 1)
        inputs = table.values[fold_of != without] * (scale / FEATURE_STEPS).astype(np.float32)
        centre = inputs.mean(axis=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = LogisticRegression(C=STRENGTH).fit(inputs - centre, acceptable[fold_of != without])
        weights, bias = fitted.coef_[0], fitted.intercept_[0]
        return Ranker(
            (Network.linear(table.names, weights * scale, bias - weights @ centre),), threshold=THRESHOLD
        )

    def scored() -> Iterator[tuple[TrainingThread, Scores]]:
        judges = cache(judge)
        for (examples, batch, rows, features), logits in held_out:
            if any(base_language(example.thread.language) != "en" for example in examples):
                judged = acceptabilities(judges(examples[0].fold), batch, rows, logits, features)
                last = split_rows(batch, rows, logits, features)
                scores = ranked_scores(rows, ranker.calibrated(rows, logits), last, acceptable=judged)
                yield from zip(examples, scores, strict=True)

    return judge(None), _safe_languages(scored())


def _safe_languages(held_out: Iterable[tuple[TrainingThread, Scores]]) -> tuple[str, ...]:
    """English, and each language in which the default moves harm few enough of many held-out links."""
    links: Counter[str] = Counter()
    right: Counter[str] = Counter()
    harmed: Counter[str] = Counter()
    for example, scores in held_out:
        if (language := base_language(example.thread.language)) == "en":
            continue
        parents = forecast(example.thread, scores, THRESHOLD).parents
        for turn, targets, parent in zip(
            example.thread.turns, map(dict, example.targets), parents, strict=True
        ):
            links[language] += bool(targets)
            if turn.written_parent in targets:
                right[language] += 1
                harmed[language] += parent not in targets
    enough = (language for language in sorted(links) if links[language] >= _LEAST_LINKS_IN_A_LANGUAGE)
    return ("en", *(language for language in enough if harmed[language] <= MOST_HARM * right[language]))
