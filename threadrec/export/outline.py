"""Reply trees as an indented outline for a terminal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import click

from threadrec.discussion import ReplyTree
from threadrec.export.captions import author_of, mention, place_of, time_of, title_of, words_of
from threadrec.export.pages import PageTrees, differs
from threadrec.text import columns, one_line, shortened

STEP = 3
TOO_DEEP = "↳ "
"""Past half of the screen replies stop moving right, and name their parents instead."""


def outline(pages: Iterable[PageTrees], *, width: int, colour: bool) -> Iterator[str]:
    """The lines of the outline, without line ends."""
    for line in _page_lines(pages, width):
        yield line if colour else click.unstyle(line)


def _page_lines(pages: Iterable[PageTrees], width: int) -> Iterator[str]:
    for number, page in enumerate(pages):
        if number:
            yield ""
        yield click.style(one_line(page.name), underline=True)
        for tree in page.trees:
            if tree.thread.turns:
                yield ""
                yield click.style(shortened(f"== {title_of(tree.thread)} ==", width), bold=True)
                yield from _thread_lines(tree, width)


def _thread_lines(tree: ReplyTree, width: int) -> Iterator[str]:
    replies: defaultdict[int | None, list[int]] = defaultdict(list)
    for index, parent in enumerate(tree.parents):
        replies[parent].append(index)
    deepest = width // 2 // STEP * STEP
    # A stack rather than recursion: a chat log can be one chain of thousands.
    stack = [(root, "", "") for root in reversed(replies[None])]
    while stack:
        index, branch, trunk = stack.pop()
        yield from _turn_lines(tree, index, branch, trunk + ("│ " if replies[index] else "  "), width)
        for place, reply in enumerate(reversed(replies[index])):
            if len(trunk) >= deepest:
                stack.append((reply, trunk + TOO_DEEP, trunk))
            elif place:
                stack.append((reply, trunk + "├─ ", trunk + "│  "))
            else:
                stack.append((reply, trunk + "└─ ", trunk + "   "))


def _turn_lines(tree: ReplyTree, index: int, branch: str, below: str, width: int) -> Iterator[str]:
    turn = tree.thread.turns[index]
    details = "  ".join(filter(None, (time_of(turn), place_of(turn))))
    author = click.style(author_of(turn), fg="cyan", bold=True)
    yield f"{click.style(branch, dim=True)}{author}  {click.style(details, dim=True)}"
    margin = click.style(below, dim=True)
    if differs(tree, index):
        inferred, written = (mention(tree.thread, at) for at in (tree.parents[index], turn.written_parent))
        note = f"! {tree.confidences[index]:.0%}: answers {inferred}; as written, {written}"
        yield margin + click.style(note, fg="yellow")
    elif branch.endswith(TOO_DEEP):
        yield margin + click.style(f"answers {mention(tree.thread, tree.parents[index])}", dim=True)
    if words := shortened(words_of(turn), max(width - columns(below), 20)):
        yield margin + words
