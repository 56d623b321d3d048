"""The edit summary of a repair."""

from collections import Counter
from collections.abc import Iterator

from threadrec.discussion import Turn
from threadrec.indent.findings import RULES, Repair, made_moves
from threadrec.text import count

_LONGEST_SUMMARY = 500
_MOST_SPELT_OUT = 3


def edit_summary(repair: Repair, addition: str | None = None) -> str:
    """The summary of a repair's edit: its rules, whose comments moved, and the section if only one changed.

    Names are not linked, since a link in a summary notifies its user.
    """
    fixed = [finding for finding in repair.findings if finding.fixed]
    counts = Counter(finding.rule for finding in fixed)
    anchors = {finding.thread for finding in fixed}
    section = anchors.pop() if len(anchors) == 1 else None
    rules = ", ".join(f"{rule} ({counts[rule]})" for rule in RULES if counts[rule])
    opening = f"Repair indentation with threadrec: {rules}"
    # A heading that the wiki would read as markup is left out, and a long one must not crowd out the rules.
    if section and len(section) <= 200 and not any(mark in section for mark in ("*/", "[[", "]]", "\n")):
        opening = f"/* {section.replace('_', ' ')} */ {opening}"
    for moves in _wordings(repair):
        if len(summary := "; ".join(filter(None, (opening, moves, addition)))) <= _LONGEST_SUMMARY:
            break
    return summary[:_LONGEST_SUMMARY]


def _wordings(repair: Repair) -> Iterator[str]:
    """Ways to say whose comments moved, from the fullest to the shortest."""
    turns = {turn.id: turn for thread in repair.threads for turn in thread.turns}
    moves = [(turns[move.turn], turns.get(move.parent or "")) for move in made_moves(repair)]
    if not moves:
        yield ""
        return
    if len(moves) <= _MOST_SPELT_OUT:
        yield "moved " + ", ".join(f"{_whose(turn)} comment {_where(turn, to)}" for turn, to in moves)
    writers = list(dict.fromkeys(turn.author or "an unnamed writer" for turn, _ in moves))
    for named in range(min(len(writers), 20), 0, -1):
        others = f" and {count(len(writers) - named, 'other')}" if named < len(writers) else ""
        yield f"moved {count(len(moves), 'comment')} by {', '.join(writers[:named])}{others}"
    yield f"moved {count(len(moves), 'comment')}"


def _whose(turn: Turn) -> str:
    return f"{turn.author}'s" if turn.author else "an unsigned"


def _where(turn: Turn, parent: Turn | None) -> str:
    if parent is None:
        return "to the top level"
    if not parent.author:
        return "under an unsigned one"
    return "under their own" if parent.author == turn.author else f"under {_whose(parent)}"
