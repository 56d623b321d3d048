"""Why a parent beat its rival. A fact counts only if hiding its features narrows the lead."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from threadrec.discussion import Evidence
from threadrec.scoring.arrays import Array, FeatureTable
from threadrec.scoring.explain.facts import FACTS, PLAINEST, Contest
from threadrec.scoring.network import Network
from threadrec.scoring.ranking import ThreadRows
from threadrec.scoring.vocabulary.lexicon import Lexicon

_MOST_REASONS = 3
_LEAST_EFFECT = 0.1


def weigh(
    reading: ThreadRows,
    networks: Sequence[Network],
    lexicon: Lexicon,
    turn: int,
    parent: int | None,
    rival: int | None,
) -> tuple[Evidence, ...]:
    """The facts that are true of the turn and helped the parent: names and quotations, then by weight."""
    row, rival_row = reading.row(turn, parent), reading.row(turn, rival)
    if row is None:
        return ()
    # A rival too far back to have been read is weighed as if it were "no parent".
    pair = reading.table.values[
        [row, int(reading.turn.searchsorted(turn)) if rival_row is None else rival_row]
    ]
    names = reading.table.names
    leads = sum(_leads(network, FeatureTable(names, pair)) for network in networks) / np.array(len(networks))
    effects = dict(zip(FACTS, (leads[0] - leads[1:]).tolist(), strict=True))
    contest = Contest(reading.thread, turn, parent, rival, lexicon, names, pair[0])
    found: list[Evidence] = []
    for fact in sorted(
        FACTS, key=lambda one: (one not in PLAINEST or effects[one] < _LEAST_EFFECT, -effects[one])
    ):
        if len(found) == _MOST_REASONS or effects[fact] <= (_LEAST_EFFECT if found else 0):
            break
        if evidence := fact(contest):
            found.append(evidence)
    return tuple(found)


def _leads(network: Network, pair: FeatureTable) -> Array:
    """The first row's lead over the second: as it is, and then with each fact's features hidden."""
    values = pair.select(network.features).astype(np.float32)
    columns, masks, weights = _hideable(network)
    taken_out = (masks[:, None] * values.take(columns, 1)).reshape(2 * len(masks), -1) @ weights
    logits = network.output(values @ network.weights - taken_out.reshape(len(masks), 2, -1))
    leads: Array = logits[:, 0] - logits[:, 1]
    return leads


@lru_cache(maxsize=16)
def _hideable(network: Network) -> tuple[Array, Array, Array]:
    """The columns that stand for any fact; a mask over them for no fact and for each; and their weights."""
    masks = np.array(
        [[name.startswith(starts) for name in network.features] for starts in ((), *FACTS.values())]
    )
    columns = np.flatnonzero(masks.any(axis=0))
    return columns, masks.take(columns, 1).astype(np.float32), network.weights[columns]
