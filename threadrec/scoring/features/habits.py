"""Features of how a thread's people talk: how busy it is, who addresses whom, and how fast they type."""

import numpy as np

from threadrec.scoring.arrays import Array, Features, look_up, padded
from threadrec.scoring.candidates import Candidates, TurnArrays
from threadrec.scoring.vocabulary.names import Mentions

_RECENT = 10


def turn_features(batch: TurnArrays, rows: Candidates, mentions: Mentions, of_pairs: Features) -> Features:
    def recently(flags: Array) -> Array:
        return padded(np.add.reduceat(flags & rows.real & (rows.distance <= _RECENT), rows.starts, dtype=int))

    def share_of_writer(flags: Array) -> Array:
        writer = batch.author + 1
        share: Array = (np.bincount(writer, flags)[writer] - flags) / np.bincount(writer)[writer]
        return share * (writer > 0)

    addresses = mentions.addressee >= 0
    return {
        "habits.recent_authors": np.log1p(recently(of_pairs["authors.their_latest"])),
        "habits.recent_addressing": recently(addresses[rows.parent]) / 4,
        "habits.writer_addresses": share_of_writer(addresses) * 3,
        "habits.writer_goes_on": share_of_writer(batch.own_previous == batch.above) * 3,
        "habits.thread_addressing": batch.thread_mean(addresses) * 3,
    }


def pair_features(batch: TurnArrays, rows: Candidates, mentions: Mentions, of_turns: Features) -> Features:
    writer, other = batch.author[rows.turn], batch.author[rows.parent]

    def meetings(first: Array, second: Array) -> Array:
        """For each row, in how many turns its two authors are `first` and `second`, in either order."""
        known = (first >= 0) & (second >= 0)
        keys, counts = np.unique(_pair_keys(first[known], second[known]), return_counts=True)
        found: Array = padded(counts)[look_up(keys, _pair_keys(writer, other))]
        return found

    seconds = np.log1p(
        np.clip(np.nan_to_num(batch.minutes[rows.turn] - batch.minutes[rows.parent], nan=60), 0, 60) * 60
    )
    return {
        "habits.they_address": np.log1p(meetings(batch.author, mentions.addressee)),
        "habits.they_alternate": np.log1p(meetings(batch.author, batch.author[batch.above])) / 2,
        "times.seconds": seconds / 3,
        "times.to_type": np.minimum(seconds - 3 * of_turns["shape.length"][rows.turn], 3),
    }


def _pair_keys(one: Array, other: Array) -> Array:
    keys: Array = np.minimum(one, other) << 32 | np.maximum(one, other)
    return keys
