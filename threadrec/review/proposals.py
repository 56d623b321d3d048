"""The new parents that an editor decides on, and which decisions cannot go together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from threadrec.discussion import Thread
from threadrec.indent.findings import Finding, Repair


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


def proposals_of(repair: Repair) -> list[Proposal]:
    """In page order, whether the repair applied them or only flagged them."""
    places = {
        turn.id: (thread, index) for thread in repair.threads for index, turn in enumerate(thread.turns)
    }
    return [
        Proposal(
            finding, *places[finding.turn], None if finding.parent is None else places[finding.parent][1]
        )
        for finding in sorted(repair.findings, key=lambda finding: finding.line)
        if finding.rule == "wrong-parent"
    ]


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


def showable_parents(
    proposal: Proposal, proposals: Sequence[Proposal], decided: Mapping[int, int | None]
) -> set[int | None]:
    """The parents that the turn can be given, after the decisions above it and before those below."""
    turns, at = proposal.thread.turns, proposal.turn
    pending = {other.turn for other in proposals if other.thread is proposal.thread}
    # Without the turn, the tree above it leaves one path open: from the turn just above to its root.
    open_path: list[int | None] = []
    for index in range(at):
        parent = decided.get(index, turns[index].written_parent)
        if parent is not None and parent not in open_path:
            parent = turns[index].written_parent
        open_path = [*open_path[: open_path.index(parent) + 1 if parent in open_path else 0], index]
    below = {turns[later].written_parent for later in range(at + 1, len(turns)) if later not in pending}
    return {parent for parent in [None, *open_path] if not any(crosses(at, parent, other) for other in below)}
