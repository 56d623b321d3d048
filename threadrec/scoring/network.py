"""A small neural network that gives each candidate a logit.

Features, weights and hidden values are rounded to coarse binary fractions. Sums of their products are then
exact in 32 bits, so a score does not depend on the batch, or on how a machine orders the additions.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from threadrec.scoring.arrays import FEATURE_STEPS, Array, FeatureTable

WEIGHT_STEPS = 1024
_ROWS_AT_ONCE = 512


@dataclass(frozen=True, slots=True, eq=False)
class Network:
    """One hidden layer of rectified units. Weights are whole numbers of `WEIGHT_STEPS`."""

    features: tuple[str, ...]
    weights: Array
    biases: Array
    outputs: Array

    def score(self, table: FeatureTable) -> Array:
        """A logit for each row."""
        values = table.select(self.features)
        logits = np.empty(len(values))
        for at in range(0, len(values), _ROWS_AT_ONCE):
            rows = slice(at, at + _ROWS_AT_ONCE)
            logits[rows] = self.output(values[rows].astype(np.float32) @ self.weights)
        return logits

    def output(self, sums: Array) -> Array:
        """The logits, given each unit's weighted sum of the features. It overwrites the sums."""
        floor, outputs = -self.biases * FEATURE_STEPS, self.outputs.astype(np.float64)
        logits: Array = np.maximum(sums, floor, out=sums) @ outputs - floor @ outputs
        return logits / (FEATURE_STEPS * WEIGHT_STEPS**2)

    @classmethod
    def rounded(cls, features: tuple[str, ...], *parts: Array) -> "Network":
        """The network nearest to these weights, biases and outputs."""
        return cls(
            features, *(np.rint(part * WEIGHT_STEPS).clip(-32767, 32767).astype(np.float32) for part in parts)
        )

    @classmethod
    def linear(cls, features: tuple[str, ...], weights: Array, bias: float) -> "Network":
        """A linear model, as one unit for what is above 0 and one for what is below."""
        signs = np.array([1, -1], np.float32)
        return cls.rounded(features, np.outer(weights, signs), bias * signs, signs)

    @classmethod
    def average(cls, networks: Sequence["Network"]) -> "Network":
        return cls(
            networks[0].features,
            np.concatenate([network.weights for network in networks], axis=1),
            np.concatenate([network.biases for network in networks]),
            np.rint(np.concatenate([network.outputs for network in networks]) / len(networks)),
        )
