"""Repair a thread until another run would change nothing.

The model reads its own edits as evidence, so each result is scored again. Every pass renders all the moves so
far from the same starting text, so that the findings describe one edit of the page as written.
"""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from threadrec.discussion import Thread
from threadrec.indent.markup.render import RenderContext, Rendering, render
from threadrec.indent.markup.stray import without_strays
from threadrec.indent.plan import Move, Thresholds, parents_of, plan, proposals
from threadrec.scoring.protocol import Scorer, Scores
from threadrec.wikitext.bounds import Bounds

_MAX_PASSES = 6
_UNSETTLED = "the markup around it does not settle"


class ScoredMove(NamedTuple):
    move: Move
    scores: Scores | None
    """Those that led to it, for its evidence. None if an editor chose it."""


@dataclass(frozen=True, slots=True)
class Outcome:
    rendering: Rendering
    moves: Mapping[int, ScoredMove]
    thread: Thread
    """As the rendering reads, with the original line numbers."""
    scores: Scores
    settled: bool = True


Settling = Generator[Thread, Scores, Outcome]
"""Yields each thread that it needs scored, so that a page's threads can be scored in batches."""


def run_all(work: Sequence[Settling], scorer: Scorer) -> list[Outcome]:
    outcomes: dict[int, Outcome] = {}
    waiting = {index: next(each) for index, each in enumerate(work)}
    earlier: dict[int, Scores] = {}
    while waiting:
        scores = scorer.score(
            list(waiting.values()), [earlier[index] for index in waiting] if earlier else None
        )
        earlier = dict(zip(waiting, scores, strict=True))
        waiting = {}
        for index, each in earlier.items():
            try:
                waiting[index] = work[index].send(each)
            except StopIteration as done:
                outcomes[index] = done.value
    return [outcomes[index] for index in range(len(work))]


def settle(thread: Thread, start: Rendering, thresholds: Thresholds, context: RenderContext) -> Settling:
    """Repair a thread until it stays. Where it does not, the written parents stay.

    The next run would then start from the mended markup and might settle from there, so that is tried too.
    """
    first = yield from _settle_from(thread, start, thresholds, context)
    if first.settled or first.rendering.lines is start.lines:
        return first
    return (yield from _settle_from(thread, first.rendering, thresholds, context))


def _settle_from(
    thread: Thread, start: Rendering, thresholds: Thresholds, context: RenderContext
) -> Settling:
    moves: dict[int, ScoredMove] = {}
    state, thread = start, as_rendered(thread, start.turns)
    scores = yield thread
    for attempt in range(_MAX_PASSES):
        planned = plan(thread, proposals(thread, scores, thresholds, context.options.include_closed))
        made = {}
        if planned:
            refused = render(state.lines, state.turns, parents_of(planned), context).refused
            made = {turn: ScoredMove(move, scores) for turn, move in planned.items() if turn not in refused}
        if attempt and not made:
            return Outcome(state, moves, thread, scores)
        moves = {
            turn: each
            for turn, each in (moves | made).items()
            if each.move.parent != start.turns[turn].parent
        }
        state = rendered(start, {turn: each.move.parent for turn, each in moves.items()}, context)
        moves = {turn: each for turn, each in moves.items() if turn not in state.refused}
        if (read_back := as_rendered(thread, state.turns)) is not thread:
            thread, scores = read_back, (yield read_back)
        elif not planned:
            return Outcome(state, moves, thread, scores)
    unmoved = rendered(start, {}, context)
    thread = as_rendered(thread, unmoved.turns)
    return Outcome(unmoved, {}, thread, (yield thread), settled=False)


def rendered(start: Rendering, moves: Mapping[int, int | None], context: RenderContext) -> Rendering:
    """Make the moves, and mend the markup until it stays: one repair can clear the way for another."""
    state = render(start.lines, start.turns, moves, context)
    refused, faults = state.refused, start.faults + state.faults
    lines = start.lines
    for _ in range(_MAX_PASSES):
        if state.lines is lines:
            break
        lines = state.lines
        again = prepared(Rendering(state.lines, state.turns), context)
        state = render(again.lines, again.turns, {}, context)
        faults = [fault for fault in faults if fault.fixed] + again.faults + state.faults
    else:
        return replace(start, refused=dict.fromkeys(moves, _UNSETTLED))
    if any(state.turns[turn].parent != parent for turn, parent in moves.items() if turn not in refused):
        return replace(rendered(start, {}, context), refused=dict.fromkeys(moves, _UNSETTLED))
    return Rendering(state.lines, state.turns, faults, refused)


def prepared(written: Rendering, context: RenderContext) -> Rendering:
    """The section without its stray spaces, so that the model sees the depths that were meant."""
    if "stray-space" not in context.options.rules or not any(line.stray for line in written.lines):
        return written
    return Rendering(*without_strays(written.lines, written.turns, context.options.include_closed))


def as_rendered(thread: Thread, turns: Sequence[Bounds]) -> Thread:
    """The thread with the indentation of `turns`; the same object if that is what it has."""
    new = tuple(
        turn
        if (turn.markers, turn.outdent, turn.written_parent)
        == (bounds.markers, bounds.outdent, bounds.parent)
        else replace(turn, markers=bounds.markers, outdent=bounds.outdent, written_parent=bounds.parent)
        for turn, bounds in zip(thread.turns, turns, strict=True)
    )
    return (
        thread if all(a is b for a, b in zip(new, thread.turns, strict=True)) else replace(thread, turns=new)
    )
