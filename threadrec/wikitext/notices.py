"""Mass messages and newsletters, which are no discussion."""

import re
from collections.abc import Sequence

from threadrec.wikitext.lines import Line

# The MassMessage extension leaves the first in every language; the bot that it replaced left the second.
_DELIVERY_NOTE = re.compile(r"<!-- (?:Message sent by User:|EdwardsBot \d)")
_COURIER = "MediaWiki message delivery"
_SIGNED_WITHIN = 3  # lines above the note; the end of a box may stand between


def mark_deliveries(page: str, lines: Sequence[Line]) -> None:
    """Mark the lines with a delivery note or the courier's signature."""
    has_notes = _DELIVERY_NOTE.search(page)
    for line in lines:
        if (line.signature and line.signature.author == _COURIER) or (
            has_notes and _DELIVERY_NOTE.search(line.rest)
        ):
            line.delivered = True


def mass_messages(lines: Sequence[Line]) -> list[range]:
    """The indexes of each mass message's lines, from below the last signature that is not its own.

    It ends at its delivery note or, where the notes are gone, at the courier's signature.
    """
    marked = [index for index, line in enumerate(lines) if line.delivered]
    ends = [index for index in marked if _DELIVERY_NOTE.search(lines[index].rest)] or marked
    messages: list[range] = []
    for end in ends:
        above = range(messages[-1].stop if messages else 0, end + 1)
        signatures = [index for index in above if lines[index].signature]
        if signatures and end - signatures[-1] <= _SIGNED_WITHIN:
            signatures.pop()
        messages.append(range(signatures[-1] + 1 if signatures else above.start, end + 1))
    return messages


def notice_sections(sections: Sequence[Sequence[Line]]) -> set[int]:
    """The indexes of the sections that hold no discussion, but only a mass message or a part of one.

    A newsletter with subsections has its delivery note in the last.
    """
    notices = set()
    goes_on_below = False
    for index, lines in reversed(list(enumerate(sections))):
        messages = mass_messages(lines)
        rest = lines[messages[-1].stop :] if messages else lines
        if (messages or goes_on_below) and not any(line.signature for line in rest):
            notices.add(index)
        goes_on_below = (bool(messages) or index in notices) and lines[0].level > 2
    return notices
