"""Array types, and the form in which features reach a network."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Features = dict[str, Array]
"""Features by name. A feature that needs what a thread lacks is 0."""

FEATURE_STEPS = 32
"""A feature is stored as a whole number of 32nds, between -4 and 4."""


@dataclass(frozen=True, slots=True)
class FeatureTable:
    """A row for each candidate and a column for each feature."""

    names: tuple[str, ...]
    values: NDArray[np.int8]

    @classmethod
    def of(cls, features: Mapping[str, Array]) -> "FeatureTable":
        values = np.array(list(features.values()), dtype=np.float32)
        values *= FEATURE_STEPS
        np.clip(np.rint(values, out=values), -127, 127, out=values)
        return cls(tuple(features), np.ascontiguousarray(values.astype(np.int8).T))

    @classmethod
    def empty(cls, rows: int) -> "FeatureTable":
        return cls((), np.empty((rows, 0), np.int8))

    def beside(self, *others: "FeatureTable") -> "FeatureTable":
        names = sum((other.names for other in others), self.names)
        return FeatureTable(names, np.concatenate([self.values, *(other.values for other in others)], axis=1))

    def select(self, names: tuple[str, ...]) -> NDArray[np.int8]:
        return self.values[:, _columns(self.names, names)]


@cache
def _columns(names: tuple[str, ...], wanted: tuple[str, ...]) -> slice | Array:
    """Where the wanted names stand: as a slice if possible, which spares a copy."""
    columns = [names.index(name) for name in wanted]
    start, end = columns[0], columns[0] + len(columns)
    return slice(start, end) if columns == list(range(start, end)) else np.array(columns)


def padded(values: Any, filler: Any = 0, dtype: Any = None) -> Array:
    """Values for each turn and then one for "no turn", which index -1 finds."""
    values = np.asarray(values, dtype)
    result = np.empty(len(values) + 1, values.dtype)
    result[:-1] = values
    result[-1] = filler
    return result


def steps_within(lengths: Array) -> Array:
    """0, 1, 2... starting again for each of the runs whose lengths are given."""
    ends = np.cumsum(lengths)
    steps: Array = np.arange(ends[-1] if len(ends) else 0) - np.repeat(ends - lengths, lengths)
    return steps


def run_starts(values: Array) -> Array:
    """Whether each value differs from the one before it."""
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def look_up(keys: Array, wanted: Array) -> Array:
    """The position of each wanted value among the sorted keys, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, at, -1)


def find_in_threads(keys: Array, hashes: Array, thread_of: Array, turns: Array) -> tuple[Array, Array]:
    """The words whose `thread << 32 | hash` is among the sorted keys, and the first such key of each."""
    sieve = np.zeros(1 << 16, bool)  # spares most words the search
    sieve[keys & 0xFFFF] = True
    at = np.flatnonzero(np.take(sieve, hashes & 0xFFFF))
    found = look_up(keys, (thread_of[turns[at]] << 32) + hashes[at])
    return at[found >= 0], found[found >= 0]
