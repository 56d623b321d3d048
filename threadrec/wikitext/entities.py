"""What a reader cannot tell from plain characters: HTML entities, odd spaces and invisible marks."""

import html
import re
from bisect import bisect_right

DIRECTION_MARKS = "\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\u061c"
INVISIBLE = DIRECTION_MARKS + "\xad\u200b\u200c\u200d\u2060\ufeff"
ODD_SPACES = "\xa0\u1680\u180e\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_PLAIN = str.maketrans(ODD_SPACES + "\t\n\r", " " * (len(ODD_SPACES) + 3), INVISIBLE)
_ENTITY = re.compile(r"&#?\w{1,8};")
_ODD_CHARACTER = re.compile(f"[{INVISIBLE}{ODD_SPACES}]")
_OVERLONG = re.compile(r"&(?=#[0-9]{20})")  # Python refuses to convert a number of thousands of digits


def unescape(text: str) -> str:
    return html.unescape(_OVERLONG.sub("&amp;", text)) if "&" in text else text


def as_seen(words: str) -> str:
    """A few words with their entities decoded, every space an ordinary one, and no invisible marks."""
    return unescape(words).translate(_PLAIN)


class SeenText:
    """A whole page as `as_seen` gives it, with its lines kept and the way back to the page's offsets."""

    def __init__(self, page: str) -> None:
        odd = list(_ENTITY.finditer(page))
        # Looking for each character in turn is many times quicker than for all at once.
        if not page.isascii() and any(character in page for character in INVISIBLE + ODD_SPACES):
            odd = sorted([*odd, *_ODD_CHARACTER.finditer(page)], key=re.Match.start)
        self._offsets, self._shifts = [0], [0]
        pieces: list[str] = []
        done = 0
        for found in odd:
            pieces += (page[done : found.start()], seen := as_seen(found[0]))
            done = found.end()
            self._shifts.append(self._shifts[-1] + len(found[0]) - len(seen))
            self._offsets.append(done - self._shifts[-1])
        self.text = "".join([*pieces, page[done:]])

    def in_page(self, offset: int) -> int:
        return offset + self._shifts[bisect_right(self._offsets, offset) - 1]
