"""The reply lines of a column, cut into the pieces that each turn's row draws.

Rows then need no measuring, and the lines follow any font and width without a script.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from threadrec.app.markup import tag


class ReplyLine(NamedTuple):
    parent: int
    reply: int
    look: str = ""
    """A class of the style sheet. Plain lines have none, and lie under the others."""


def reply_lines(depths: Sequence[int], links: Iterable[ReplyLine]) -> Iterator[list[Element]]:
    """For each turn, the pieces of line in its row."""
    ends: defaultdict[int, dict[str, int]] = defaultdict(dict)
    arriving: defaultdict[int, list[ReplyLine]] = defaultdict(list)
    for link in sorted(links):
        ends[link.parent][link.look] = link.reply
        arriving[link.reply].append(link)
    rails: dict[tuple[str, int], int] = {}  # by look and depth, the row where each ends
    for row, depth in enumerate(depths):
        rails = {rail: end for rail, end in rails.items() if end > row}
        pieces = [(look, "rail", at, at) for look, at in rails]
        for link in arriving[row]:
            start = depths[link.parent]
            pieces.append((link.look, "elbow" if start < depth else "outdent", start, depth))
        for look, end in ends[row].items():
            pieces.append((look, "stem", depth, depth))
            rails[look, depth] = max(end, rails.get((look, depth), 0))
        yield [
            tag(f"i.{shape}.{look}", style=f"--from:{start};--to:{end}")
            for look, shape, start, end in sorted(pieces)
        ]
