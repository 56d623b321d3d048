"""Choose the new parents that indentation can show together, without moving any turn up or down the page."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from threadrec.discussion import Thread, Turn
from threadrec.scoring.scorer import Scores

_MAX_ROUNDS = 30


class Move(NamedTuple):
    parent: int | None
    confidence: float


def is_movable(turn: Turn, include_closed: bool) -> bool:
    """An unsigned turn is known only by its depth. An outdent or a numbered vote is where it was meant."""
    return (
        turn.signed
        and not turn.outdent
        and not turn.markers.endswith("#")
        and (include_closed or not turn.closed)
    )


def proposals(
    thread: Thread, scores: Scores, threshold: float, include_closed: bool
) -> dict[int, list[Move]]:
    """For each turn, the parents that reach the threshold and beat the written one, best first."""
    proposed: dict[int, list[Move]] = {}
    for index, turn in enumerate(thread.turns):
        if index and is_movable(turn, include_closed):
            for parent, confidence in scores.best(index):
                if parent == turn.written_parent or confidence < threshold:
                    break
                proposed.setdefault(index, []).append(Move(parent, confidence))
    return proposed


def plan(thread: Thread, proposed: Mapping[int, Sequence[Move]]) -> dict[int, Move]:
    """The moves under which every other turn keeps its parent."""
    remaining = {turn: list(moves) for turn, moves in proposed.items()}
    for _ in range(_MAX_ROUNDS if remaining else 0):
        moves, conflicts = _attempt(thread.turns, remaining)
        if not conflicts:
            return moves
        for turn in conflicts:
            remaining[turn].remove(moves[turn])
    return {}


def planned_parents(
    thread: Thread, scores: Scores, threshold: float, include_closed: bool = False
) -> tuple[int | None, ...]:
    """The parents after one pass of moves."""
    moves = plan(thread, proposals(thread, scores, threshold, include_closed))
    return tuple(
        moves[i].parent if i in moves else turn.written_parent for i, turn in enumerate(thread.turns)
    )


def _attempt(
    turns: Sequence[Turn], proposed: Mapping[int, Sequence[Move]]
) -> tuple[dict[int, Move], set[int]]:
    """Top to bottom, each turn takes its best open parent. Also returns the moves that are in the way."""
    moves: dict[int, Move] = {}
    conflicts: set[int] = set()
    open_turns: list[int] = []
    closed_by: dict[int, int] = {}
    for index, turn in enumerate(turns):
        parent = turn.written_parent
        for move in proposed.get(index, ()):
            if move.parent not in closed_by:
                moves[index], parent = move, move.parent
                break
            rival = closed_by[move.parent] if move.parent is not None else index
            if rival in moves and moves[rival].confidence < move.confidence:
                conflicts.add(rival)
        if parent is not None and parent in closed_by:
            if closed_by[parent] in moves:
                conflicts.add(closed_by[parent])
        else:
            while open_turns and (
                turns[open_turns[-1]].depth >= turn.depth if turn.outdent else open_turns[-1] != parent
            ):
                closed_by[open_turns.pop()] = index
        open_turns.append(index)
    return moves, conflicts
