"""The whole study, from a balanced sample to its results. The fields' names are those of the JSON output."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from threadrec.errors import ThreadrecError
from threadrec.study import extras
from threadrec.study.classifiers import Labels, LexicalPairs, Margins, Predict, Texts
from threadrec.study.corpus import Size, TextPair, size_of
from threadrec.study.rows import CONTENT_PAIRS, COSINE, MAJORITY, OURS, ROWS, UNIGRAM_PAIRS
from threadrec.study.validation import (
    FOLDS,
    Score,
    article_folds,
    cross_validate,
    is_right,
    random_folds,
    score,
)
from threadrec.training.estimator import FEATURES
from threadrec.training.ngrams import Ngrams

PAIRS_KEPT = (10, 100, 500, 1000, FEATURES, 10_000)
STEPS = len(ROWS) + len(PAIRS_KEPT)
LEAST_PAIRS = 4 * FOLDS


@dataclass(frozen=True, slots=True, kw_only=True)
class Accuracies:
    random: float
    by_article: float


@dataclass(frozen=True, slots=True, kw_only=True)
class RowResult:
    name: str
    random: Score
    by_article: Score
    paper: Accuracies | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Study:
    sample: Size
    rows: list[RowResult]
    top_features: dict[str, list[extras.Feature]]
    pairs_kept: dict[int, Accuracies]
    """For unigram pairs."""
    class_balance: list[extras.Balance]
    article_majority: float
    """With folds at random, the accuracy of guessing each article's commoner class."""
    errors: dict[str, list[TextPair]]
    """With folds by article."""


def run_study(examples: Sequence[TextPair], seed: int, advance: Callable[[int], object]) -> Study:
    """Cross-validate every row of the study. `advance` is called `STEPS` times."""
    size = size_of(examples)
    _require_enough(size)
    texts = Texts(examples)
    labels = np.array([example.adjacent for example in examples])
    splits = random_folds(examples, seed), article_folds(examples, seed)

    def validated(predict: Predict) -> list[Margins]:
        margins = [cross_validate(predict, labels, folds) for folds in splits]
        advance(1)
        return margins

    margins = {row: validated(row.classifier.prepare(texts)) for row in ROWS}
    right = {row: [is_right(each, labels) for each in margins[row]] for row in ROWS}
    results = []
    for row in ROWS:
        at_random, by_article = (
            score(right[row][split], labels, folds, right[MAJORITY][split], right[COSINE][split])
            for split, folds in enumerate(splits)
        )
        paper = Accuracies(random=row.paper[0], by_article=row.paper[1]) if row.paper else None
        results.append(RowResult(name=row.name, random=at_random, by_article=by_article, paper=paper))

    def curve(count: int) -> list[Margins]:
        if count != FEATURES:
            return validated(LexicalPairs(Ngrams(), count=count).prepare(texts))
        advance(1)
        return margins[UNIGRAM_PAIRS]

    by_topic = cross_validate(extras.article_majority(examples), labels, splits[0])
    return Study(
        sample=size,
        rows=results,
        top_features={
            row.name: extras.top_features(row.classifier, texts, examples, labels)
            for row in (UNIGRAM_PAIRS, CONTENT_PAIRS)
            if isinstance(row.classifier, LexicalPairs)
        },
        pairs_kept={count: _accuracies(curve(count), labels) for count in PAIRS_KEPT},
        class_balance=extras.class_balance(examples),
        article_majority=float(is_right(by_topic, labels).mean()),
        errors={row.name: extras.worst_errors(examples, margins[row][1]) for row in (UNIGRAM_PAIRS, OURS)},
    )


def _accuracies(margins: Sequence[Margins], labels: Labels) -> Accuracies:
    at_random, by_article = (float(is_right(each, labels).mean()) for each in margins)
    return Accuracies(random=at_random, by_article=by_article)


def _require_enough(size: Size) -> None:
    if size.pairs < LEAST_PAIRS or size.articles < FOLDS:
        raise ThreadrecError(
            f"too little to study (balanced pairs: {size.pairs}, articles: {size.articles}); {FOLDS} folds "
            f"by article need at least {LEAST_PAIRS} pairs from {FOLDS} articles, or groups of flat threads"
        )
