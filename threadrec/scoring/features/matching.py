"""Terms that a turn shares with earlier turns anywhere in its thread, found in near-linear time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from threadrec.scoring.arrays import Array, run_starts, steps_within
from threadrec.scoring.candidates import WINDOW, Candidates, TurnArrays
from threadrec.scoring.vocabulary.tokeniser import Words

_TURN_BITS = 24
_TURN = (1 << _TURN_BITS) - 1
_LATEST_HOLDERS = 3


class Terms(NamedTuple):
    """Words or phrases, each once for each turn that has it."""

    keys: Array
    """Sorted, with a term's hash above its turn."""

    @classmethod
    def of(cls, hashes: Array, turns: Array) -> "Terms":
        keys = np.sort(hashes.astype(np.int64) << _TURN_BITS | turns)
        return cls(keys[run_starts(keys)])

    @classmethod
    def phrases(cls, words: Words, wanted: Array) -> "Terms":
        """The runs of three words in the turns that are wanted."""
        trigrams, at = words.trigrams()
        kept = wanted[words.turn[at]]
        return cls.of(trigrams[kept], words.turn[at[kept]])

    def counts(self, batch: TurnArrays) -> Array:
        return np.bincount(self.keys & _TURN, minlength=batch.count + 1)


@dataclass(frozen=True, slots=True)
class Matches:
    """How much each turn takes from each earlier one. A term counts for less, the more turns hold it."""

    turn: Array
    parent: Array
    weight: Array

    @classmethod
    def of(cls, batch: TurnArrays, taken: Terms, held: Terms) -> "Matches":
        """Each term that is `taken` meets its first holder and its latest few, which bounds the work."""
        turn = taken.keys & _TURN
        end = np.searchsorted(held.keys, taken.keys)
        holders = end - np.searchsorted(held.keys, taken.keys - batch.position[turn])
        met = np.minimum(holders, _LATEST_HOLDERS + 1)
        back, holders = steps_within(met) + 1, np.repeat(holders, met)
        holder = np.repeat(end, met) - np.where(back > _LATEST_HOLDERS, holders, back)
        pairs, pair = np.unique(
            np.repeat(turn, met) << _TURN_BITS | held.keys[holder] & _TURN, return_inverse=True
        )
        return cls(pairs >> _TURN_BITS, pairs & _TURN, np.bincount(pair, 1 / holders, len(pairs)))

    def far_best(self, batch: TurnArrays, count: int) -> list[Array]:
        """For each turn its weightiest earlier turns beyond the window, as `count` arrays. -1 is none."""
        far = np.flatnonzero(self.turn - self.parent > WINDOW)
        far = far[np.lexsort((-self.weight[far], self.turn[far]))]
        rank = steps_within(np.bincount(self.turn[far]))
        best = np.full((count, batch.count + 1), -1)
        best[rank[rank < count], self.turn[far[rank < count]]] = self.parent[far[rank < count]]
        return list(best)

    def in_rows(self, rows: Candidates) -> Array:
        """The weight for each candidate."""
        weights = np.zeros(len(rows) + 1)
        weights[rows.row(self.turn, self.parent)] = self.weight
        return weights[:-1]
