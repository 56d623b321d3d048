"""Findings about parents: the moves that were made, and those that an editor should look at."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from threadrec.discussion import Evidence, Thread, Turn
from threadrec.indent.findings import Finding
from threadrec.indent.markup.render import RenderContext, render
from threadrec.indent.plan import Thresholds, parents_of, plan, proposals
from threadrec.indent.settle import Outcome, ScoredMove

LIKELY = 0.5
"""From here a parent is flagged: it is then likelier than all the others together."""
_MAX_REASONS = 3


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


def parent_findings(thread: Thread, found: Mapping[int, Verdict]) -> Iterator[Finding]:
    turns = thread.turns
    for index, verdict in found.items():
        turn, (parent, confidence, _) = turns[index], verdict.proposal.move
        scores = verdict.proposal.scores
        evidence = (
            (Evidence(reason="chosen by the editor"),) if scores is None else scores.evidence(index, parent)
        )
        meant, written = (None if each is None else turns[each] for each in (parent, turn.written_parent))
        claim = f"{_name(turn)} answers {_cited(meant, turn)}, "
        claim += f"not {_cited(written, turn)}" if written else "but is not indented as a reply"
        reasons = ", ".join(each.reason for each in evidence[:_MAX_REASONS])
        yield Finding(
            rule=verdict.rule,
            line=turn.first_line or 0,
            message="; ".join(filter(None, (f"{claim}: {reasons}" if reasons else claim, verdict.obstacle))),
            fixed=verdict.fixed,
            thread=thread.id,
            turn=turn.id,
            parent=meant.id if meant else None,
            written_parent=written.id if written else None,
            confidence=None if scores is None else confidence,
            evidence=evidence,
        )


def _name(turn: Turn) -> str:
    return turn.author or "an unnamed writer"


def _cited(turn: Turn | None, reply: Turn) -> str:
    if turn is None:
        return "no one"
    is_own = turn.author is not None and turn.author == reply.author
    return f"{'their own turn' if is_own else _name(turn)} (line {turn.first_line})"
