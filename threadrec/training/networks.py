"""Fitting a network: Adam on a listwise loss, in which a turn's candidates compete in a softmax."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from threadrec.scoring.arrays import FEATURE_STEPS, Array, FeatureTable, steps_within
from threadrec.scoring.candidates import Candidates
from threadrec.scoring.network import Network
from threadrec.training.examples import TrainingThread, row_weights

UNITS = 48
TURNS_A_STEP = 128
EPOCHS, LEAST_STEPS, MOST_STEPS = 12, 150, 8000
RATE, DECAY, DROPOUT = 0.006, 0.1, 0.17
SPARSITY = 600
"""The L1 penalty, for all training turns together."""


@dataclass(frozen=True, slots=True)
class TrainingSet:
    """The rows of turns that have a target among their candidates."""

    table: FeatureTable
    weights: Array
    lengths: Array
    """For each turn, its number of rows."""
    guessed: Array
    folds: Array

    @classmethod
    def of(cls, examples: Sequence[TrainingThread], rows: Candidates, table: FeatureTable) -> "TrainingSet":
        weights = row_weights(examples, rows)
        kept = np.logical_or.reduceat(weights.any(axis=1), rows.starts)
        sizes = [len(example.targets) for example in examples]
        return cls(
            FeatureTable(table.names, table.values[kept[rows.turn]]),
            weights[kept[rows.turn]],
            rows.lengths[kept],
            np.repeat([example.guessed for example in examples], sizes)[kept],
            np.repeat([example.fold for example in examples], sizes)[kept],
        )

    @classmethod
    def join(cls, parts: Sequence["TrainingSet"]) -> "TrainingSet":
        table = FeatureTable(parts[0].table.names, np.concatenate([part.table.values for part in parts]))
        rest = zip(*((part.weights, part.lengths, part.guessed, part.folds) for part in parts), strict=True)
        return cls(table, *map(np.concatenate, rest))


class Adam:
    """Changes the parameters in place, with decoupled weight decay."""

    def __init__(self, parameters: list[Array], decay: float) -> None:
        self.state = [(each, np.zeros_like(each), np.zeros_like(each)) for each in parameters]
        self.decay, self.steps = decay, 0

    def step(self, gradients: list[Array], rate: float) -> None:
        self.steps += 1
        for (parameter, mean, square), gradient in zip(self.state, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            size = np.sqrt(square / (1 - 0.99**self.steps)) + 1e-6
            parameter -= rate * (mean / size + self.decay * parameter)


def fit_network(training_set: TrainingSet, held_out: int, seed: Sequence[int], epochs: int) -> Network:
    """Learn from the turns of the other folds, or from all if there are no others."""
    others = training_set.folds != held_out
    turns = np.flatnonzero(others) if others.any() else np.arange(len(others))
    generator = np.random.default_rng(seed)
    values, width = training_set.table.values, len(training_set.table.names)
    starts = np.cumsum(training_set.lengths) - training_set.lengths
    sample = generator.choice(turns, 2000)
    centre = values[starts[sample] + generator.integers(training_set.lengths[sample])].mean(
        axis=0, dtype=np.float32
    )
    parameters = [
        generator.normal(0, 0.5 / np.sqrt(width), (width, UNITS)).astype(np.float32),
        np.zeros(UNITS, np.float32),
        generator.normal(0, 1 / np.sqrt(UNITS), UNITS).astype(np.float32),
    ]
    adam = Adam(parameters, DECAY)
    steps = min(max(epochs * len(turns) // TURNS_A_STEP, LEAST_STEPS), MOST_STEPS)
    size = min(TURNS_A_STEP, len(turns))
    order = np.concatenate([generator.permutation(turns) for _ in range(steps * size // len(turns) + 1)])
    sparsity = min(SPARSITY / len(turns), 0.12)
    for step in range(1, steps + 1):
        chosen = order[(step - 1) * size : step * size]
        lengths = training_set.lengths[chosen]
        rows = np.repeat(starts[chosen], lengths) + steps_within(lengths)
        kept = (generator.random((size, width), np.float32) > DROPOUT) * np.float32(
            1 / FEATURE_STEPS / (1 - DROPOUT)
        )
        features = (values[rows] - centre) * np.repeat(kept, lengths, axis=0)
        gradients = listwise_gradients(
            parameters, features, training_set.weights[rows, held_out], lengths, training_set.guessed[chosen]
        )
        rate = RATE * min(1, step / 30) * (1 - (step - 1) / steps)
        adam.step(gradients, rate)
        parameters[0] -= np.clip(parameters[0], -rate * sparsity, rate * sparsity)
    weights, biases, _ = parameters
    weights[values.min(axis=0) == values.max(axis=0)] = 0  # what never varied must not count later
    biases -= centre / FEATURE_STEPS @ weights
    return Network.rounded(training_set.table.names, *parameters)


def listwise_gradients(
    parameters: list[Array], features: Array, weights: Array, lengths: Array, guessed: Array
) -> list[Array]:
    first, biases, outputs = parameters
    starts = np.cumsum(lengths) - lengths

    def normalised(values: Array) -> Array:
        shares: Array = values / np.repeat(np.add.reduceat(values, starts), lengths)
        return shares

    hidden = np.maximum(features @ first + biases, 0)
    logits = hidden @ outputs
    logits -= np.repeat(np.maximum.reduceat(logits, starts), lengths)
    probabilities = normalised(np.exp(np.maximum(logits, -25)))
    # Labels ask for probability on any acceptable parent; guesses ask for the teacher's own probabilities.
    wanted = normalised(weights * np.where(np.repeat(guessed, lengths), 1, probabilities))
    error = (probabilities - wanted) / len(lengths)
    hidden_error = np.outer(error, outputs) * (hidden > 0)
    return [features.T @ hidden_error, hidden_error.sum(axis=0), error @ hidden]
