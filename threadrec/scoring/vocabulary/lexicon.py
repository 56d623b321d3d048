"""How rare each word was in the training data. The table is indexed by hash and holds no words."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from threadrec.scoring.arrays import Array
from threadrec.text import base_language

SLOTS = 1 << 19
RAREST = 32
_LEAST_GROUPS = 3


@dataclass(frozen=True, slots=True)
class Lexicon:
    language: str
    levels: Array

    def knows(self, language: str) -> bool:
        return base_language(language) == self.language

    def rarity(self, hashes: Array) -> Array:
        """Each word's rarity, from 0 for one that is in every turn to 1 for an unknown one."""
        rarity: Array = np.take(self.levels, hashes & np.uint32(SLOTS - 1)) * np.float32(1 / RAREST)
        return rarity

    @classmethod
    def count(cls, language: str, groups: Iterable[tuple[Array, Array]]) -> "Lexicon":
        """Count a lexicon. Each group gives the hashes of its words and the turn of each."""
        in_turns, in_groups = np.zeros(SLOTS), np.zeros(SLOTS)
        total = number = 0
        for hashes, turns in groups:
            slots, counts = np.unique(
                np.unique(turns * SLOTS + (hashes & (SLOTS - 1))) % SLOTS, return_counts=True
            )
            in_turns[slots] += counts
            in_groups[slots] += 1
            total += len(np.unique(turns))
            number += 1
        # A word of one article is as new to the model as those of the articles it will meet.
        in_turns[in_groups < min(_LEAST_GROUPS, number)] = 0
        rarity = 1 - np.log1p(in_turns) / np.log(total + 2)
        return cls(language, np.rint(rarity * RAREST).astype(np.uint8))


def rarity_by_size(sizes: Array) -> Array:
    """Rarity judged by length: in any language, long words are the rare ones."""
    rarity: Array = (np.minimum(sizes, 10) / 12).astype(np.float32)
    return rarity
