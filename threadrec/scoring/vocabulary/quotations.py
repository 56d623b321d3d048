"""A message's own words, apart from the lines that it quotes with `>`."""

import re
from typing import NamedTuple

_MARKS = re.compile(r"[ \t]{0,4}>[> \t]*")
# Some mail programs put the whole earlier message below such a line, with no marks.
_ORIGINAL = re.compile(r"-{3,} ?Original Message ?-{3,}", re.I)


class Levels(NamedTuple):
    own: str
    quoted: str
    """Quoted once: usually the parent's own words."""
    requoted: str
    """Quoted twice: usually what the parent quoted."""


def by_level(text: str) -> Levels:
    """Split a text by how deeply its lines are quoted. Deeper quotations than the second are dropped."""
    if ">" not in text and "---" not in text:
        return Levels(text, "", "")
    levels: tuple[list[str], ...] = ([], [], [])
    unmarked = 0
    for line in text.split("\n"):
        marks = found[0] if (found := _MARKS.match(line)) else ""
        if _ORIGINAL.match(line):
            unmarked += 1
        elif (level := unmarked + marks.count(">")) < len(levels):
            levels[level].append(line[len(marks) :])
    return Levels(*map("\n".join, levels))
