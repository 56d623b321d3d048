"""Replace each stage's averaged networks by one small network that ranks as they do, in less time."""

from dataclasses import replace

import numpy as np
from sklearn.linear_model import orthogonal_mp_gram

from threadrec.discussion import in_batches
from threadrec.scoring.arrays import FEATURE_STEPS, FeatureTable, steps_within
from threadrec.scoring.features.table import ThreadFeatures
from threadrec.scoring.network import WEIGHT_STEPS, Network
from threadrec.scoring.ranking import with_indentation
from threadrec.training.examples import TrainingThread, augmentations
from threadrec.training.networks import Adam, listwise_gradients

UNITS = 64
STEPS, TURNS_A_STEP, RATE = 6000, 256, 0.002
TEMPERATURE = 1.5  # Above 1, so that unlikely candidates teach too.


def distilled(model, threads):
    """The model with one network a stage. No labels are used, so its calibration carries over."""
    examples = [TrainingThread.of(one, 0) for one in threads if len(one.thread.turns) > 1]
    shown = [one.thread for one in examples + augmentations(examples, 0)]
    flat = _student(model.flat, [(rows, table) for _, rows, table in _described(model, shown)])
    second = [
        with_indentation(batch, rows, model.flat.logits(table), table)
        for batch, rows, table in _described(model, [thread for thread in shown if thread.indented])
    ]
    return replace(model, flat=flat, indented=_student(model.indented, second))


def _described(model, threads):
    for part in in_batches(threads, lambda thread: thread):
        features = ThreadFeatures(part, model.lexicon)
        yield features.batch, features.rows, features.table(model.classifier, model.roles)


def _student(teacher, parts):
    table = FeatureTable(parts[0][1].names, np.concatenate([table.values for _, table in parts]))
    lengths = np.concatenate([rows.lengths for rows, _ in parts])
    wanted = np.concatenate([rows.softmax(teacher.logits(table) / TEMPERATURE) for rows, table in parts])
    wanted = wanted.astype(np.float32)
    starts, turns = np.cumsum(lengths) - lengths, np.flatnonzero(lengths > 1)
    generator, centre = np.random.default_rng(0), table.values.mean(axis=0).astype(np.float32)

    def sample(size):
        chosen = generator.choice(turns, size)
        rows = np.repeat(starts[chosen], lengths[chosen]) + steps_within(lengths[chosen])
        return (table.values[rows] - centre) / FEATURE_STEPS, wanted[rows], lengths[chosen]

    weights, biases, outputs = _all_units(teacher, table.names)
    biases += centre / FEATURE_STEPS @ weights
    parameters = _best_units(weights, biases, outputs / TEMPERATURE, *sample(20_000))
    adam = Adam(parameters, decay=0)
    for step in range(STEPS):
        gradients = listwise_gradients(parameters, *sample(TURNS_A_STEP), np.ones(TURNS_A_STEP, bool))
        adam.step(gradients, RATE * min(1, (step + 1) / 100) * (1 - step / STEPS))
    weights, biases, outputs = parameters
    weights[table.values.min(axis=0) == table.values.max(axis=0)] = 0
    parts = weights, biases - centre / FEATURE_STEPS @ weights, outputs * TEMPERATURE
    return replace(teacher, networks=(Network.rounded(table.names, *parts),))


def _all_units(teacher, names):
    """The weights, biases and outputs of all the teacher's networks, as those of one."""
    weights = []
    for network in teacher.networks:
        weights.append(np.zeros((len(names), len(network.biases)), np.float32))
        weights[-1][[names.index(name) for name in network.features]] = network.weights
    return (
        np.concatenate(weights, axis=1) / WEIGHT_STEPS,
        np.concatenate([network.biases for network in teacher.networks]) / WEIGHT_STEPS,
        np.concatenate([network.outputs for network in teacher.networks]) / WEIGHT_STEPS / len(weights),
    )


def _best_units(weights, biases, outputs, features, wanted, lengths):
    """The units from which least squares best gives the differences between a turn's likely candidates."""
    hidden = np.maximum(features @ weights + biases, 0)
    means = np.add.reduceat(hidden * wanted[:, None], np.cumsum(lengths) - lengths)
    hidden = (hidden - np.repeat(means, lengths, axis=0)) * np.sqrt(wanted)[:, None]
    gram = (hidden.T @ hidden).astype(np.float64)
    sizes = np.sqrt(gram.diagonal()) + 1e-6
    fitted = orthogonal_mp_gram(gram / np.outer(sizes, sizes), gram @ outputs / sizes, n_nonzero_coefs=UNITS)
    kept = np.flatnonzero(fitted)
    return [weights[:, kept], biases[kept], (fitted / sizes)[kept].astype(np.float32)]
