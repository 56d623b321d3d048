"""Mass messages and newsletters, which are no discussion."""

import re
from collections.abc import Sequence

from threadrec.wikitext.lines import Line

# The MassMessage extension leaves the first in every language; the bot that it replaced left the second.
_DELIVERY_NOTE = re.compile(r"<!-- (?:Message sent by User:|EdwardsBot \d)")
_SIGNED_WITHIN = 3  # lines above the note; the end of a box may stand between


def mass_messages(lines: Sequence[Line]) -> list[range]:
    """The indexes of each mass message's lines: from the signature before its own to its delivery note."""
    messages: list[range] = []
    for note, line in enumerate(lines):
        if "<!-- " in line.rest and _DELIVERY_NOTE.search(line.rest):
            above = range(messages[-1].stop if messages else 0, note + 1)
            signatures = [index for index in above if lines[index].signature]
            if signatures and note - signatures[-1] <= _SIGNED_WITHIN:
                signatures.pop()
            messages.append(range(signatures[-1] + 1 if signatures else above.start, note + 1))
    return messages


def is_mass_message(lines: Sequence[Line]) -> bool:
    """Whether a section holds a mass message, and nobody has written below it."""
    messages = mass_messages(lines)
    return bool(messages) and not any(line.signature for line in lines[messages[-1].stop :])
