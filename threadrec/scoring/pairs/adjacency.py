"""Pairs of turns labelled by their indentation, after Jamison and Gurevych (2014)."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from threadrec.discussion import Thread

GENERIC_NAME = "USERNAME"
GENERIC_TIME = "TIMESTAMP"

_SHORTEST_NAME = 3  # a user called "A" or "It" would blank out ordinary words
_DATE = r"(?:\d{1,2}\.? \w{3,12}\.?,? \d{4}|\w{3,12} \d{1,2},? \d{4}|\d{4} \w{3,12} \d{1,2}|\d{4}-\d\d-\d\d)"
_TIME = re.compile(rf"(?<![\w:])[0-2]?\d:[0-5]\d(?::[0-5]\d)?(?!\d)(?:,? {_DATE})?(?: \([A-Z]{{2,5}}\))?")
_ADDRESS = re.compile(
    r"(?<![\w.:])(?:(?:\d{1,3}\.){3}\d{1,3}|(?:[0-9A-Fa-f]{1,4}:){7}[0-9A-Fa-f]{1,4})(?!\w)"
)


@dataclass(frozen=True, slots=True)
class Pair:
    """A turn and the one directly below it, as indexes into their thread."""

    earlier: int
    later: int
    adjacent: bool


def reliable_pairs(thread: Thread) -> Iterator[Pair]:
    """Yield the adjacent pairs, one level deeper than the turn above, and the non-adjacent, less deep.

    A turn with an outdent mark is neither: it is indented less, yet says that it answers the turn above.
    """
    if not thread.indented:
        return
    for earlier, (above, turn) in enumerate(pairwise(thread.turns)):
        if turn.outdent or not above.text.strip() or not turn.text.strip():
            continue
        if turn.depth == above.depth + 1 or turn.depth < above.depth:
            yield Pair(earlier, earlier + 1, adjacent=turn.depth > above.depth)


def generic_texts(thread: Thread) -> list[str]:
    """Each turn's text, with one word for all the thread's user names and one for all times."""
    names = {name for turn in thread.turns for name in (turn.author, *turn.pings) if name}
    # MediaWiki capitalises the first letter of a name, and people often do not.
    names |= {name[0].lower() + name[1:] for name in names}
    texts = [_TIME.sub(GENERIC_TIME, _ADDRESS.sub(GENERIC_NAME, turn.text)) for turn in thread.turns]
    whole = "\n".join(texts)
    present = [name for name in names if len(name) >= _SHORTEST_NAME and name in whole]
    if not present:
        return texts
    longest_first = "|".join(map(re.escape, sorted(present, key=len, reverse=True)))
    pattern = re.compile(rf"(?<!\w)(?:{longest_first})(?!\w)")
    return [pattern.sub(GENERIC_NAME, text) for text in texts]


def balanced(labels: Sequence[bool], seed: int = 0) -> list[int]:
    """The indexes, in order, of the whole smaller class and as many of the larger, drawn at random."""
    classes = [[index for index, label in enumerate(labels) if label == wanted] for wanted in (False, True)]
    size = min(map(len, classes))
    generator = random.Random(seed)
    return sorted(index for members in classes for index in generator.sample(members, size))
