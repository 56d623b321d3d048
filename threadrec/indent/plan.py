"""Choose the new parents that indentation can show together, without moving any turn up or down the page."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from threadrec.discussion import Thread, Turn
from threadrec.scoring.protocol import Scores

LEAST_DEFAULT_CONFIDENCE = 0.7
_MAX_ROUNDS = 30


class Move(NamedTuple):
    parent: int | None
    confidence: float
    gain: float = 1.0
    """How much likelier it is than the written parent."""


class Thresholds(NamedTuple):
    """What a new parent must reach."""

    confidence: float
    against_written: float = 0.0
    """Its share of the probability that it and the written parent have together."""

    def admits(self, move: Move) -> bool:
        together = 2 * move.confidence - move.gain
        return move.confidence >= self.confidence and move.confidence >= self.against_written * together


def thresholds_for(threshold: float, min_confidence: float | None = None) -> Thresholds:
    """The thresholds of a repair.

    Harm comes only from leaving a right parent, so the threshold applies to the contest with it.
    """
    if min_confidence is not None:
        return Thresholds(min_confidence)
    return Thresholds(min(threshold, LEAST_DEFAULT_CONFIDENCE) if threshold < 1 else 1.0, threshold)


def is_movable(turn: Turn, include_closed: bool) -> bool:
    """Whether a turn may get a new parent.

    An unsigned turn is known only by its depth. An outdent or a numbered vote is where it was meant.
    """
    return (
        turn.signed
        and not turn.outdent
        and not turn.markers.endswith("#")
        and (include_closed or not turn.closed)
    )


def proposals(
    thread: Thread, scores: Scores, thresholds: Thresholds, include_closed: bool
) -> dict[int, list[Move]]:
    """For each turn, the other parents that reach the thresholds, best first.

    Only a thresholds below one half lets in any that are less likely than the written parent.
    """
    proposed: dict[int, list[Move]] = {}
    for index, turn in enumerate(thread.turns):
        if index and is_movable(turn, include_closed):
            for parent, confidence in scores.best(index):
                if confidence < thresholds.confidence:
                    break
                if parent != turn.written_parent:
                    gain = confidence - scores.probability(index, turn.written_parent)
                    if thresholds.admits(move := Move(parent, confidence, gain)):
                        proposed.setdefault(index, []).append(move)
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


def parents_of(moves: Mapping[int, Move]) -> dict[int, int | None]:
    return {turn: move.parent for turn, move in moves.items()}


def planned_parents(
    thread: Thread, scores: Scores, thresholds: Thresholds, include_closed: bool = False
) -> tuple[int | None, ...]:
    """The parents after one pass of moves."""
    moves = plan(thread, proposals(thread, scores, thresholds, include_closed))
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
    closed_by: dict[int | None, int] = {}
    for index, turn in enumerate(turns):
        parent = turn.written_parent
        # Where a move above has closed its parent, a turn may give up as much as that move gained.
        ousting = moves.get(closed_by.get(parent, index))
        for move in proposed.get(index, ()):
            if move.gain + (ousting.gain if ousting else 0) <= 0:
                break
            if move.parent not in closed_by:
                moves[index], parent = move, move.parent
                break
            rival = closed_by[move.parent]
            if rival in moves and moves[rival].gain < move.gain:
                conflicts.add(rival)
        if parent in closed_by:
            if closed_by[parent] in moves:
                conflicts.add(closed_by[parent])
        else:
            while open_turns and (
                turns[open_turns[-1]].depth >= turn.depth if turn.outdent else open_turns[-1] != parent
            ):
                closed_by[open_turns.pop()] = index
        open_turns.append(index)
    return moves, conflicts
