"""The new parents that an editor decides on, and which decisions cannot go together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

from threadrec.discussion import Thread
from threadrec.indent.findings import Finding, Options, Repair
from threadrec.indent.plan import Move, plan
from threadrec.indent.repair import repair
from threadrec.scoring.protocol import Scorer
from threadrec.wikitext.language import Language


@dataclass(frozen=True, slots=True)
class Proposal:
    """A `wrong-parent` finding, with its turn and the new parent as indexes into the written thread."""

    finding: Finding
    thread: Thread
    turn: int
    parent: int | None

    @property
    def written_parent(self) -> int | None:
        return self.thread.turns[self.turn].written_parent


@dataclass(frozen=True, slots=True)
class Review:
    default: Repair
    proposals: Sequence[Proposal]
    """In page order: the new parents that the default repair applied, or flagged and could apply."""


def review(text: str, scorer: Scorer | None, options: Options, language: Language | None = None) -> Review:
    default = repair(text, scorer, options, language)
    findings = [finding for finding in default.findings if finding.rule == "wrong-parent"]
    # Some moves are only flagged because they are unsafe, or undo one that was made. A trial tells which.
    while not all(finding.fixed for finding in findings):
        everything = replace(options, accept=frozenset(finding.turn for finding in findings))
        trial = repair(text, scorer, everything, language).findings
        made = {finding.turn for finding in trial if finding.rule == "wrong-parent" and finding.fixed}
        spoiled = {finding.thread for finding in findings if finding.fixed and finding.turn not in made}
        kept = [each for each in findings if each.fixed or (each.turn in made and each.thread not in spoiled)]
        if len(kept) == len(findings):
            break
        findings = kept
    threads = {thread.id: thread for thread in default.threads}
    indexes = {turn.id: index for thread in default.threads for index, turn in enumerate(thread.turns)}
    return Review(
        default,
        [
            Proposal(each, threads[each.thread], indexes[each.turn], indexes.get(each.parent or ""))
            for each in findings
        ],
    )


def crosses(earlier: int, its_parent: int | None, later_parent: int | None) -> bool:
    """Whether a turn below `earlier` answers into a subthread that `earlier` has closed.

    Indentation can show a tree exactly if this holds for no two of its turns.
    """
    return later_parent is not None and (-1 if its_parent is None else its_parent) < later_parent < earlier


def clashes(proposals: Sequence[Proposal]) -> Iterator[tuple[Proposal, bool, Proposal, bool]]:
    """The pairs of decisions in one thread that indentation cannot show together. True is "accepted"."""
    for first, second in combinations(proposals, 2):
        for one, other in product((True, False), repeat=2):
            above = first.parent if one else first.written_parent
            if crosses(first.turn, above, second.parent if other else second.written_parent):
                yield first, one, second, other


def can_show(
    proposal: Proposal, parent: int | None, proposals: Sequence[Proposal], decided: Mapping[int, int | None]
) -> bool:
    """Whether the turn can have this parent and undo no decision above it, if those below go its way."""
    thread = proposal.thread
    below = {
        other.turn: [Move(other.parent, 0.0)]
        for other in proposals
        if other.thread is thread and other.turn > proposal.turn
    }

    def shown(parents: Mapping[int, int | None]) -> set[int]:
        moves = {
            turn: [Move(at, 1.0)] for turn, at in parents.items() if at != thread.turns[turn].written_parent
        }
        planned = plan(thread, below | moves)
        return {turn for turn in parents if turn in planned or turn not in moves}

    before = shown({**decided, proposal.turn: proposal.parent})
    return shown({**decided, proposal.turn: parent}) >= before | {proposal.turn}
