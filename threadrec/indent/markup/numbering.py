"""The numbers that MediaWiki gives to `#` lines."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from threadrec.wikitext.bounds import Bounds
from threadrec.wikitext.lines import Line, LineKind, shared_markers


class Restart(NamedTuple):
    """Two items of one list, as indexes of lines, where the count starts again by mistake."""

    before: int
    after: int
    is_vote: bool
    mendable: bool
    """All that lies between them is indented below the first."""


def numbers(lines: Sequence[Line]) -> dict[int, int]:
    """The number shown on each numbered item, by line number."""
    shown: dict[int, int] = {}
    above = ""
    counts: list[int] = []
    for line in lines:
        if line.inside or line.kind is LineKind.INVISIBLE:
            continue
        prefix = line.prefix
        shared = len(shared_markers(above, prefix))
        counts = counts[:shared] + [1] * (len(prefix) - shared)
        if prefix and shared == len(prefix):
            counts[-1] += 1
        if prefix.endswith("#"):
            shown[line.number] = counts[-1]
        above = prefix
    return shown


def restarts(lines: Sequence[Line], turns: Sequence[Bounds], shown: dict[int, int]) -> Iterator[Restart]:
    """Find where a count starts again by mistake.

    Votes make one list, and so do one turn's own items. Two people's lists may be meant to count apart.
    """
    latest: dict[int, tuple[int, Bounds, bool]] = {}
    interrupted: set[int] = set()
    done = 0
    for turn in turns:
        own = [index for index in range(turn.first, turn.last + 1) if lines[index].number in shown]
        is_vote = turn.signed is not None and own == [turn.head]
        for index in range(done, done := turn.last + 1):
            line = lines[index]
            if line.inside or line.kind in (LineKind.BLANK, LineKind.INVISIBLE, LineKind.SPACER):
                continue
            latest = {depth: item for depth, item in latest.items() if depth <= line.depth}
            if line.number not in shown:
                interrupted.add(line.depth)
                continue
            if line.depth in latest and shown[line.number] == 1:
                before, its_turn, was_vote = latest[line.depth]
                if its_turn is turn or (is_vote and was_vote):
                    yield Restart(before, index, is_vote, line.depth not in interrupted)
            latest[line.depth] = (index, turn, is_vote)
            interrupted.discard(line.depth)
