"""Short, harmless descriptions of turns, for pictures and terminals."""

import re
import unicodedata

from threadrec.discussion import Thread, Turn

# Control codes drive terminals, and direction overrides reorder whatever follows them.
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def storable(text: str) -> str:
    """The text with U+FFFD for each character that XML, HTML or a spreadsheet cannot hold."""
    return _NOT_XML.sub("\ufffd", text)


def one_line(text: str) -> str:
    return " ".join(_CONTROLS.sub("", " ".join(text.split())).split())


def columns(text: str) -> int:
    """How wide the text is in a terminal."""
    if text.isascii():
        return len(text)
    return sum(
        0
        if unicodedata.category(char) in ("Mn", "Me", "Cf")
        else 1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
    )


def wrapped(text: str, width: int, most_lines: int) -> list[str]:
    """The opening words as lines of at most `width` columns. An ellipsis shows that there is more."""
    rest, lines = one_line(text), list[str]()
    while rest and len(lines) < most_lines:
        if len(rest) <= 2 * width and columns(rest) <= width:
            return [*lines, rest]
        last = len(lines) == most_lines - 1
        line = _first_line(rest, width - last)
        rest = rest[len(line) :].lstrip()
        lines.append(line + "…" * last)
    return lines


def _first_line(text: str, width: int) -> str:
    end = min(len(text), width)
    while end > 1 and columns(text[:end]) > width:
        end -= 1
    space = text.rfind(" ", end // 2, end + 1)
    return text[: space if space > 0 else end]


def shortened(text: str, width: int) -> str:
    return "".join(wrapped(text, width, 1))


def author_of(turn: Turn) -> str:
    return shortened(turn.author or "", 40) or ("unknown author" if turn.signed else "unsigned")


def time_of(turn: Turn) -> str:
    return turn.timestamp.replace(tzinfo=None).isoformat(" ", "minutes") if turn.timestamp else ""


def place_of(turn: Turn) -> str:
    return f"#{shortened(turn.id, 20)}" if turn.first_line is None else f"line {turn.first_line}"


def mention(thread: Thread, index: int | None) -> str:
    """A parent, as a sentence names it: `Ada (line 9)`."""
    if index is None:
        return "no one"
    return f"{author_of(thread.turns[index])} ({place_of(thread.turns[index])})"


def title_of(thread: Thread) -> str:
    return one_line(thread.title) or ("(top of the page)" if thread.indented else one_line(thread.id))
