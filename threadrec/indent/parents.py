"""Findings about parents: the moves that were made, and those that an editor should look at."""

from collections.abc import Iterator, Mapping

from threadrec.discussion import Evidence, Thread, Turn
from threadrec.indent.decisions import Verdict
from threadrec.indent.findings import Finding

_MAX_REASONS = 3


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
