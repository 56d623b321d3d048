"""Sections that are no discussion: mass messages and newsletters."""

from collections.abc import Sequence

from threadrec.wikitext.lines import Line


def is_mass_message(lines: Sequence[Line]) -> bool:
    """Whether a section holds the comment that the MassMessage extension leaves."""
    return any("<!-- Message sent by User:" in line.rest for line in lines)
