"""Whether a turn reads like the start of a subject, an answer to the opener, or a retort."""

from dataclasses import dataclass

import numpy as np

from threadrec.scoring.arrays import Array, Features
from threadrec.scoring.vocabulary.tokeniser import Words, joined

ROLES = ("opens", "answers_opener", "answers_previous")
ROLE_SLOTS = 1 << 16
ROLE_STEPS = 256
"""Weights are whole numbers of this fraction."""
_READ, _OPENING = 40, 3


def role_terms(words: Words, names: Array) -> tuple[Array, Array, Array]:
    """The turn, slot and value of each word and bigram that opens a turn. `names` count as one word."""
    hashed = words.hash.copy()
    hashed[names] = 1
    at = np.flatnonzero(words.place < _READ)
    hashed, place, turn = hashed[at], words.place[at].astype(np.uint32), words.turn[at]
    bigrams = joined(np.where(place > 0, np.roll(hashed, 1), np.uint32(2)), hashed)
    value = 1 / np.sqrt(np.minimum(words.counts, _READ)[turn])
    first = place < _OPENING
    slots = np.concatenate([hashed, bigrams, joined(hashed[first], place[first])]) & np.uint32(ROLE_SLOTS - 1)
    return (
        np.concatenate([turn, turn, turn[first]]),
        slots,
        np.concatenate([value, value, 0.5 * first[first]]),
    )


@dataclass(frozen=True, slots=True)
class RoleClassifier:
    """A linear model for each of `ROLES`, over hashed words. It holds no text."""

    weights: Array
    languages: tuple[str, ...] = ()
    """Those of which it saw enough text."""

    @classmethod
    def empty(cls) -> "RoleClassifier":
        return cls(np.zeros((len(ROLES), ROLE_SLOTS), np.int16))

    def turn_features(self, words: Words, names: Array) -> Features:
        turn, slot, value = role_terms(words, names)
        return {
            f"role.{role}": np.bincount(turn, weights[slot] * value, len(words.counts) + 1) / ROLE_STEPS / 2
            for role, weights in zip(ROLES, self.weights, strict=True)
        }
