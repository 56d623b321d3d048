"""Reply trees as networkx graphs. Their attributes are all plain enough for GraphML."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from threadrec.discussion import ReplyTree
from threadrec.export.pages import PageTrees, as_page, keyed_trees, written_tree
from threadrec.export.rows import rows
from threadrec.text import storable

if TYPE_CHECKING:
    import networkx as nx


def reply_graph(trees: Iterable[ReplyTree], *, written: bool = False) -> nx.DiGraph[str]:
    """A node `THREAD/TURN` for each turn, and an edge from each reply to the turn that it answers.

    Nodes have the `heading` and the filled fields of the JSONL export, with `id` as `turn`. Edges have a
    `confidence`, unless `written` asks for the tree that the indentation shows.
    """
    return pages_reply_graph(map(as_page, _chosen(trees, written)))


def user_graph(trees: Iterable[ReplyTree], *, written: bool = False) -> nx.DiGraph[str]:
    """A node for each author, with a count of `turns`, and an edge to each author that they answer.

    An edge's `weight` counts the replies; answering oneself makes a loop. Unknown authors are left out.
    """
    import networkx as nx  # noqa: PLC0415 - slow to import

    graph: nx.DiGraph[str] = nx.DiGraph()
    for tree in _chosen(trees, written):
        authors = [storable(turn.author or "") for turn in tree.thread.turns]
        for author in filter(None, authors):
            graph.add_node(author, turns=graph.nodes.get(author, {}).get("turns", 0) + 1)
        for author, parent in zip(authors, tree.parents, strict=True):
            if author and parent is not None and (answered := authors[parent]):
                replies = graph.get_edge_data(author, answered, default={}).get("weight", 0)
                graph.add_edge(author, answered, weight=replies + 1)
    return graph


def pages_reply_graph(pages: Iterable[PageTrees]) -> nx.DiGraph[str]:
    import networkx as nx  # noqa: PLC0415 - slow to import

    graph: nx.DiGraph[str] = nx.DiGraph()
    for page, tree, keys in keyed_trees(pages):
        nodes = [storable(key) for key in keys]
        for node, parent, row in zip(nodes, tree.parents, rows(page.page, tree, page.source), strict=True):
            # GraphML readers take an attribute called `id` for the node's own.
            turn = row.pop("id")
            graph.add_nodes_from([(node, _attributes({**row, "turn": turn, "heading": tree.thread.title}))])
            if parent is not None:
                graph.add_edge(node, nodes[parent], **_attributes({"confidence": row["confidence"]}))
    return graph


def _chosen(trees: Iterable[ReplyTree], written: bool) -> Iterator[ReplyTree]:
    return (written_tree(tree.thread) if written else tree for tree in trees)


def _attributes(row: Mapping[str, object]) -> dict[str, Any]:
    return {
        storable(name): value if isinstance(value, int | float) else storable(str(value))
        for name, value in row.items()
        if value is not None and (value != "" or name == "text")
    }
