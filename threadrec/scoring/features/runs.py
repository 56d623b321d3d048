"""Features of a writer's turns in a row. A reply below an addendum often answers the turn before it."""

import numpy as np

from threadrec.scoring.arrays import Array, Features
from threadrec.scoring.candidates import Candidates, TurnArrays, same


def turn_features(batch: TurnArrays) -> Features:
    start, author = _run_starts(batch), batch.author
    written = np.bincount(author + 1)[author + 1] * (author >= 0)
    return {
        "runs.place": np.log1p(batch.index - start),
        "runs.alone_so_far": (start == batch.first) & (batch.position > 0),
        "runs.above_is_addendum": start[batch.above] != batch.above,
        "runs.share_of_thread": written / np.maximum(batch.size, 1) * 2,
        "runs.turns_of_writer": np.log1p(np.minimum(written, 50)) / 2,
        "runs.in_thread": batch.thread_mean(start != batch.index) * 2,
    }


def pair_features(batch: TurnArrays, rows: Candidates, of_turns: Features) -> Features:
    start, parent, length = _run_starts(batch), rows.parent, of_turns["shape.length"]
    above = batch.above[rows.turn]
    in_run_above = rows.real & (start[parent] == start[above])
    in_longer_run = in_run_above & (start[above] != above)
    return {
        "runs.in_run_above": in_longer_run,
        "runs.starts_run_above": in_longer_run & (parent == start[above]),
        "runs.longest_of_run_above": in_longer_run
        & (length[parent] == rows.highest(length[parent] * in_run_above)),
        "runs.above_run_above": same(parent, batch.above[start[above]]),
        "runs.above_own_run": same(parent, batch.above[start[rows.turn]]),
        "runs.longer_than_above": (length[parent] - length[above]) * rows.real,
    }


def _run_starts(batch: TurnArrays) -> Array:
    """For each turn, the first of its writer's turns in a row."""
    starts = np.maximum.accumulate(batch.index * ~same(batch.author, batch.author[batch.above]))
    starts[-1] = -1
    return starts
