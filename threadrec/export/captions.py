"""Short, harmless descriptions of turns, for pictures and terminals."""

from threadrec.discussion import Thread, Turn
from threadrec.text import one_line, shortened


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
