"""What a scorer is allowed to see of a thread."""

from dataclasses import replace

from threadrec.discussion import Thread


def flattened(thread: Thread) -> Thread:
    """The thread with no trace of its indentation."""
    turns = tuple(replace(turn, markers="", outdent=False, written_parent=None) for turn in thread.turns)
    return replace(thread, turns=turns, indented=False)
