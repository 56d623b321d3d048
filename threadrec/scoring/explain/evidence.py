"""Why a parent beat its rival. A fact counts only if hiding its features narrows the lead."""

from collections.abc import Sequence
from functools import cache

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
    hidden = FeatureTable(names, (_masks(names)[:, None] * pair).reshape(-1, len(names)))
    logits = np.mean([network.score(hidden) for network in networks], axis=0)
    leads = logits[::2] - logits[1::2]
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


@cache
def _masks(names: tuple[str, ...]) -> Array:
    """A mask that hides nothing, then one for each fact."""
    return ~np.array([[name.startswith(features) for name in names] for features in ((), *FACTS.values())])
