"""A caller's own function as the scorer."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from threadrec.discussion import ReplyTree, Thread
from threadrec.errors import ThreadrecError
from threadrec.text import shown

ScoreFunction = Callable[[Thread, int, int | None], float]


def rescored(
    tree: ReplyTree,
    function: ScoreFunction,
    visible: Thread,
    shortlists: Iterable[tuple[int, Sequence[int | None]]],
) -> ReplyTree:
    """The tree with the function's choice for each turn that has a shortlist. Of equals, the first wins.

    Candidates are earlier turns, so each turn's best parent makes the best tree. Confidences are a softmax.
    """
    parents, confidences = list(tree.parents), list(tree.confidences)
    for turn, candidates in shortlists:
        if len(candidates) > 1:
            place = f"thread {visible.id!r}, turn {visible.turns[turn].id!r}"
            scores = [_log_score(function(visible, turn, parent), place) for parent in candidates]
            if (best := max(scores)) == -math.inf:
                raise ThreadrecError(f"{place}: the scorer gave -inf for every parent, even None")
            parents[turn] = candidates[scores.index(best)]
            confidences[turn] = 1 / sum(math.exp(score - best) for score in scores)
    return replace(tree, parents=tuple(parents), confidences=tuple(confidences))


def _log_score(value: float, place: str) -> float:
    if not hasattr(value, "__float__") or not float(value) < math.inf:
        raise ThreadrecError(f"{place}: the scorer must give a finite number or -inf, not {shown(value)}")
    return float(value)
