"""Fitting the lexical-pair classifier: does a turn answer the one directly above it, or none?"""

import warnings
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from threadrec.discussion import in_batches
from threadrec.scoring.arrays import Array
from threadrec.scoring.features.table import ThreadFeatures
from threadrec.scoring.pairs.adjacency import reliable_pairs
from threadrec.scoring.pairs.classifier import MOST_PAIRS, NOTHING, PAIR_STEPS, PairClassifier
from threadrec.scoring.pairs.selection import frequent_pairs, ngram_matrix
from threadrec.scoring.vocabulary.lexicon import Lexicon
from threadrec.scoring.vocabulary.names import WHOLE, aliases
from threadrec.scoring.vocabulary.tokeniser import hashes
from threadrec.training.examples import FOLDS, TrainingThread

STRENGTH = 0.02
_MOST_EXAMPLES = 150_000
_ORDINARY_WORD = 0.45


class PairExamples:
    """Pairs of turns as n-grams, with whether the second answers the first."""

    def __init__(self, examples: Sequence[TrainingThread], lexicon: Lexicon, seed: int) -> None:
        examples = [example for example in examples if lexicon.knows(example.thread.language)]
        closing, opening, labels, folds = [], [], [], []
        for part in in_batches(examples, lambda example: example.thread):
            ends, first = ThreadFeatures([example.thread for example in part], lexicon).ends, 0
            for example in part:
                for earlier, later, label in _pairs(example):
                    closing.append(ends.closing[-1 if earlier is None else first + earlier])
                    opening.append(ends.opening[first + later])
                    labels.append(label)
                    folds.append(example.fold)
                first += len(example.targets)
        kept = np.sort(np.random.default_rng(seed).permutation(len(labels))[:_MOST_EXAMPLES])
        barred = {NOTHING, *_names(examples, lexicon).tolist()}
        self._earlier, self._closing = ngram_matrix(_without(barred, (closing[at] for at in kept)))
        self._later, self._opening = ngram_matrix(_without(barred, (opening[at] for at in kept)))
        self._weights, self._folds = np.reshape(labels, (-1, FOLDS))[kept], np.array(folds)[kept]

    def fit(self, held_out: int | None = None) -> PairClassifier:
        chosen = np.flatnonzero(self._folds != held_out)
        earlier, later, weights = self._earlier[chosen], self._later[chosen], self._weights[chosen]
        labels = weights.max(axis=1) > 0.5 if held_out is None else weights[:, held_out] > 0.5
        if labels.all() or not labels.any():
            return PairClassifier.empty()
        pairs = frequent_pairs(earlier, later, MOST_PAIRS)
        # The pair of n-grams that every turn has serves as the intercept.
        learner = LogisticRegression(C=STRENGTH, fit_intercept=False, max_iter=100)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            learner.fit(pairs.features(earlier, later), labels)
        return PairClassifier(
            np.array(self._closing, np.uint32)[pairs.earlier],
            np.array(self._opening, np.uint32)[pairs.later],
            np.rint(learner.coef_[0] * PAIR_STEPS).astype(np.int16),
        )


def _pairs(example: TrainingThread) -> Iterator[tuple[int | None, int, tuple[float, ...]]]:
    """Yield pairs of turns, each with a weight for each fold: over a half if the later is a reply."""
    yes, no = (1.0,) * FOLDS, (0.0,) * FOLDS
    if not any(example.targets):
        # Indentation vouches for these pairs, and a thread's first turn answers none.
        reliable = list(reliable_pairs(example.thread))
        yield from ((pair.earlier, pair.later, yes if pair.adjacent else no) for pair in reliable)
        yield from ((None, pair.later, no) for pair in reliable if pair.adjacent)
        if reliable:
            yield None, 0, yes
    for turn, targets in enumerate(example.targets):
        if targets:
            yield None, turn, dict(targets).get(None, no)
            if turn > 1 or len(example.targets) == 2:
                yield turn - 1, turn, dict(targets).get(turn - 1, no)


def _names(examples: Sequence[TrainingThread], lexicon: Lexicon) -> Array:
    """The hashes of authors' names, but for those that are ordinary words."""
    authors = {turn.author for example in examples for turn in example.thread.turns if turn.author}
    names = hashes([word for author in authors for word, kind in aliases(author).items() if kind == WHOLE])
    rare: Array = names[lexicon.rarity(names) > _ORDINARY_WORD]
    return rare


def _without(barred: set[int], turns: Iterable[Array]) -> Iterator[list[int]]:
    return ([ngram for ngram in ngrams.tolist() if ngram not in barred] for ngrams in turns)
