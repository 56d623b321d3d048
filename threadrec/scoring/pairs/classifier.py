"""The adjacency classifier: lexical pairs from the end of one turn and the start of the next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from threadrec.scoring.arrays import Array, look_up
from threadrec.scoring.candidates import Candidates
from threadrec.scoring.vocabulary.tokeniser import Words, hashes, joined

PAIR_STEPS = 1024
"""Weights are whole numbers of this fraction."""

MOST_PAIRS = 5000
NOTHING = 0
_ANY, _NO_TURN, _EDGE, _NAME = hashes([b"ANY", b"NONE", b"EDGE", b"NAME"])
_WORDS, _BIGRAMS = 11, 4


@dataclass(frozen=True, slots=True)
class Ends:
    """The hashed n-grams at each turn's two ends, filled up with `NOTHING`. The last row is "no turn"."""

    opening: Array
    closing: Array

    @classmethod
    def of(cls, words: Words, names: Array) -> "Ends":
        """The ends of each turn. `names` are the words that are names, which all count as one word."""
        hashed = np.append(words.hash, np.uint32(NOTHING))
        hashed[names] = _NAME
        counts = np.append(words.counts, 0)[:, None]
        ends, steps = np.cumsum(counts)[:, None], np.arange(_WORDS)
        opening = _ngrams(hashed[np.where(steps < counts, ends - counts + steps, -1)])
        closing = _ngrams(hashed[np.where(steps < counts, ends - 1 - steps, -1)])
        closing[-1, -1] = _NO_TURN
        return cls(opening, closing)


def _ngrams(words: Array) -> Array:
    """Each word, the bigrams nearest the edge, and one n-gram that every turn has."""
    marked = np.concatenate([np.full((len(words), 1), _EDGE), words[:, :_BIGRAMS]], axis=1)
    bigrams = joined(marked[:, :-1], marked[:, 1:]) * (marked[:, 1:] != NOTHING)
    ngrams = np.sort(np.concatenate([words, bigrams], axis=1))
    ngrams[:, 1:] *= ngrams[:, 1:] != ngrams[:, :-1]
    return np.concatenate([ngrams, np.full((len(words), 1), _ANY)], axis=1)


@dataclass(frozen=True)
class PairClassifier:
    """A linear model. Pair `k` joins the n-grams `closing[k]` and `opening[k]`."""

    closing: Array
    opening: Array
    weights: Array

    @classmethod
    def empty(cls) -> "PairClassifier":
        return cls(np.empty(0, np.uint32), np.empty(0, np.uint32), np.empty(0, np.int16))

    @cached_property
    def _table(self) -> tuple[Array, Array, Array]:
        """The weights as a matrix, whose last row and column are for unknown n-grams."""
        closing, row = np.unique(self.closing, return_inverse=True)
        opening, column = np.unique(self.opening, return_inverse=True)
        table = np.zeros((len(closing) + 1, len(opening) + 1), np.int16)
        table[row, column] = self.weights
        return closing, opening, table

    def logits(self, ends: Ends, rows: Candidates) -> Array:
        """The log-odds that each turn answers each of its candidates."""
        closing, opening, table = self._table
        left = look_up(closing, ends.closing.ravel()).reshape(ends.closing.shape)
        right = look_up(opening, ends.opening.ravel()).reshape(ends.opening.shape)
        by_candidate = np.zeros((len(left), table.shape[1]), np.int32)
        for ngrams in left.T:
            by_candidate += table[ngrams]
        logits: Array = by_candidate[rows.parent[:, None], right[rows.turn]].sum(axis=1) / PAIR_STEPS
        return logits
