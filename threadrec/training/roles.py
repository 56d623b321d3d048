"""Fitting the role classifier, which learns from every thread's first turn as well as from labels."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from threadrec.discussion import in_batches
from threadrec.scoring.features.table import ThreadFeatures
from threadrec.scoring.vocabulary.lexicon import Lexicon
from threadrec.scoring.vocabulary.roles import ROLE_SLOTS, ROLE_STEPS, ROLES, RoleClassifier, role_terms
from threadrec.text import base_language
from threadrec.training.examples import FOLDS, TrainingThread

STRENGTH = 0.5
_LEAST_TURNS = 1000
_YES, _NO, _UNKNOWN = (1.0,) * FOLDS, (0.0,) * FOLDS, (np.nan,) * FOLDS


class RoleExamples:
    """Turns as hashed words, with whether each has each role by each fold's teacher."""

    def __init__(self, examples: Sequence[TrainingThread], lexicon: Lexicon) -> None:
        turns = Counter(
            base_language(example.thread.language) for example in examples for _ in example.targets
        )
        self._languages = tuple(
            sorted({lexicon.language, *(one for one in turns if turns[one] >= _LEAST_TURNS)})
        )
        examples = [
            example for example in examples if base_language(example.thread.language) in self._languages
        ]
        blocks = [sparse.csr_array((0, ROLE_SLOTS))]
        for part in in_batches(examples, lambda example: example.thread):
            described = ThreadFeatures([example.thread for example in part], lexicon)
            words = described.words
            turn, slot, value = role_terms(words, described.mentions.names)
            cells = turn.astype(np.int32), slot.astype(np.int32)  # liblinear takes no wider indexes
            blocks.append(sparse.csr_array((value, cells), shape=(len(words.counts), ROLE_SLOTS)))
        self._terms = sparse.vstack(blocks, format="csr")
        roles = [_roles(example, turn) for example in examples for turn in range(len(example.targets))]
        self._roles = np.reshape(roles, (-1, len(ROLES), FOLDS))
        self._folds = np.array([example.fold for example in examples for _ in example.targets])

    def fit(self, held_out: int | None = None) -> RoleClassifier:
        classifier = replace(RoleClassifier.empty(), languages=self._languages)
        shares = self._roles.mean(axis=2) if held_out is None else self._roles[:, :, held_out]
        for weights, share in zip(classifier.weights, shares.T, strict=True):
            chosen = np.flatnonzero((self._folds != held_out) & ~np.isnan(share))
            if len(set(share[chosen] > 0.5)) == 2:
                with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                    learner = LogisticRegression(
                        C=STRENGTH, solver="liblinear", dual=True, tol=0.1, random_state=0
                    )
                    learner.fit(self._terms[chosen], share[chosen] > 0.5)
                weights[:] = np.rint(learner.coef_[0] * ROLE_STEPS)
        return classifier


def _roles(example: TrainingThread, turn: int) -> tuple[tuple[float, ...], ...]:
    if turn == 0:
        return _YES, _UNKNOWN, _UNKNOWN
    if not (targets := dict(example.targets[turn])):
        return _UNKNOWN, _UNKNOWN, _UNKNOWN
    if turn == 1:
        return targets.get(None, _NO), _UNKNOWN, _UNKNOWN
    return targets.get(None, _NO), targets.get(0, _NO), targets.get(turn - 1, _NO)
