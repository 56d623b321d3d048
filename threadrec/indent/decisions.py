"""Which turns move, and which are only flagged."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from threadrec.discussion import Thread
from threadrec.indent.markup.mending import rendered
from threadrec.indent.markup.render import RenderContext, Rendering, render
from threadrec.indent.plan import Thresholds, parents_of, plan, planned_parents, proposals, thresholds_for
from threadrec.indent.settle import Outcome, ScoredMove, run_all, settle
from threadrec.scoring.protocol import Scorer, Scores


class ThreadToRepair(NamedTuple):
    thread: Thread
    start: Rendering
    context: RenderContext


class Forecast(NamedTuple):
    """What a repair would do with a thread's parents, if no markup stood in its way."""

    threshold: float
    flagged: frozenset[int]
    parents: tuple[int | None, ...]


LIKELY = 0.5
"""From here a parent is flagged: it is then likelier than all the others together."""


class Verdict(NamedTuple):
    proposal: ScoredMove
    rule: str = "wrong-parent"
    fixed: bool = False
    obstacle: str | None = None


def verdicts(outcome: Outcome, confident: float, context: RenderContext) -> dict[int, Verdict]:
    """The moves made and the flags. Flags come from the repaired text, so a second run repeats them."""
    found = {turn: Verdict(proposal, fixed=True) for turn, proposal in outcome.moves.items()}
    likely = proposals(outcome.thread, outcome.scores, Thresholds(LIKELY), context.options.include_closed)
    likely = {turn: moves[:1] for turn, moves in likely.items() if turn not in found}
    if not likely:
        return found
    planned, state = plan(outcome.thread, likely), outcome.rendering
    refused = render(state.lines, state.turns, parents_of(planned), context).refused
    for turn, (move,) in likely.items():
        proposal = ScoredMove(move, outcome.scores)
        if state.turns[turn].closing or (move.parent is not None and state.turns[move.parent].closing):
            continue
        if turn in planned:
            obstacle = refused.get(turn) or (
                None if outcome.settled else "the thread's parents do not settle"
            )
            found[turn] = Verdict(proposal, obstacle=obstacle)
        elif move.confidence >= confident:
            found[turn] = Verdict(
                proposal, "out-of-place", obstacle="no indentation can show that where it stands"
            )
    return found


def decide(
    batch: Sequence[ThreadToRepair], scorer: Scorer | None
) -> Iterator[tuple[Rendering, dict[int, Verdict]]]:
    """Each thread's rendering, with a verdict for each turn that is moved or flagged."""
    outcomes: Iterator[Outcome] = iter(())
    if scorer:
        scored = filter(_needs_scores, batch)
        work = [settle(job.thread, job.start, _applied_from(job, scorer), job.context) for job in scored]
        outcomes = iter(run_all(work, scorer))
    for job in batch:
        if scorer and _needs_scores(job):
            outcome = next(outcomes)
            yield outcome.rendering, verdicts(outcome, _confident_from(job, scorer).confidence, job.context)
        else:
            yield rendered(job.start, {}, job.context), {}


def _needs_scores(job: ThreadToRepair) -> bool:
    return len(job.thread.turns) > 1 and job.context.options.needs_model


def _confident_from(job: ThreadToRepair, scorer: Scorer) -> Thresholds:
    return thresholds_for(scorer.threshold, job.context.options.min_confidence)


def _applied_from(job: ThreadToRepair, scorer: Scorer) -> Thresholds:
    options = job.context.options
    # The model's accuracy is measured only in English.
    trusted = options.min_confidence is not None or job.context.language.code == "en"
    return (
        _confident_from(job, scorer) if trusted and "wrong-parent" in options.rules else Thresholds(math.inf)
    )


def _flagged(thread: Thread, scores: Scores, thresholds: Thresholds, include_closed: bool) -> frozenset[int]:
    """The turns that get a finding about their parent.

    As in a repair, a parent that no indentation can show is flagged only when the model is confident.
    """
    likely = proposals(thread, scores, Thresholds(min(thresholds.confidence, LIKELY)), include_closed)
    confident = proposals(thread, scores, Thresholds(max(thresholds.confidence, LIKELY)), include_closed)
    return frozenset(plan(thread, likely).keys() | confident.keys())


def forecast(
    thread: Thread, scores: Scores, scorer: Scorer, min_confidence: float | None, include_closed: bool
) -> Forecast:
    thresholds = thresholds_for(scorer.threshold, min_confidence)
    return Forecast(
        max(thresholds),
        _flagged(thread, scores, thresholds, include_closed),
        planned_parents(thread, scores, thresholds, include_closed),
    )
