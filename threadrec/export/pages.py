"""What every export is given: the reply trees of one page after another."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from threadrec.discussion import LabelledThread, ReplyTree, Thread


@dataclass(frozen=True, slots=True, kw_only=True)
class CorpusThread(Thread):
    """A thread that knows where it came from and its gold parents, and carries both into its rows."""

    gold: tuple[tuple[int | None, ...], ...] = ()
    """For each turn its acceptable parents, best first. Empty where it has no label."""
    group: str = ""
    """Its article. Threads of one group never fall in different folds. By default it is a group alone."""
    page: str = ""
    source: Mapping[str, object] = field(default_factory=dict, hash=False)
    """The title, page id and revision id, where a wiki or a dump gave them."""
    sampling: str | None = None
    """How the labelled turns were chosen, if they were saved from a review."""


def corpus_thread(labelled: LabelledThread, **origin: Any) -> CorpusThread:
    return CorpusThread(
        **_fields(labelled.thread),
        gold=labelled.parents,
        group=labelled.group,
        sampling=labelled.sampling,
        **origin,
    )


def without_gold(thread: Thread) -> Thread:
    return Thread(**_fields(thread))


def gold_parents(thread: Thread) -> tuple[tuple[int | None, ...], ...]:
    return (thread.gold if isinstance(thread, CorpusThread) else ()) or ((),) * len(thread.turns)


def _fields(thread: Thread) -> dict[str, Any]:
    return {each.name: getattr(thread, each.name) for each in fields(Thread)}


@dataclass(frozen=True, slots=True)
class PageTrees:
    page: str
    trees: Sequence[ReplyTree]
    source: Mapping[str, object] = field(default_factory=dict)
    """The title, page id and revision id, where a wiki or a dump gave them."""

    @property
    def name(self) -> str:
        return str(self.source.get("title") or self.page)


def as_page(tree: ReplyTree) -> PageTrees:
    """A tree alone, on the page that its thread came from."""
    thread = tree.thread
    page, source = (thread.page, thread.source) if isinstance(thread, CorpusThread) else ("", {})
    return PageTrees(page, [tree], source)


def written_tree(thread: Thread) -> ReplyTree:
    """The tree that the indentation shows. It has no confidences."""
    parents = tuple(turn.written_parent for turn in thread.turns)
    return ReplyTree(thread=thread, parents=parents, confidences=(math.nan,) * len(parents))


def keyed_trees(pages: Iterable[PageTrees]) -> Iterator[tuple[PageTrees, ReplyTree, list[str]]]:
    """Each tree with a key for each turn, `THREAD/TURN`, that is unique among all the pages."""
    seen: Counter[str] = Counter()
    for page in pages:
        for tree in page.trees:
            prefix = str(tree.thread.id).replace("%", "%25").replace("/", "%2F").replace("~", "%7E")
            seen[prefix] += 1
            if seen[prefix] > 1:
                prefix += f"~{seen[prefix]}"
            yield page, tree, [f"{prefix}/{turn.id}" for turn in tree.thread.turns]


def differs(tree: ReplyTree, turn: int) -> bool:
    """Whether the turn answers another turn than its indentation says."""
    return tree.thread.indented and tree.parents[turn] != tree.thread.turns[turn].written_parent
