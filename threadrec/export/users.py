"""Who answers whom: one graph for everything, or one for each page or thread."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from threadrec.export.graphs import user_graph
from threadrec.export.pages import PageTrees
from threadrec.export.rows import Row
from threadrec.text import storable

if TYPE_CHECKING:
    import networkx as nx

SCOPES = {None: (), "page": ("page",), "thread": ("page", "thread")}
"""The columns that name one graph, by the value of `--per`."""
EDGE_COLUMNS = ("source", "target", "weight")


def user_graphs(pages: Iterable[PageTrees], per: str | None) -> Iterator[nx.DiGraph[str]]:
    """Each graph as it is finished. Its own attributes are the columns that name it."""
    columns = SCOPES[per]
    trees = (((page.page, tree.thread.id)[: len(columns)], tree) for page in pages for tree in page.trees)
    for place, group in groupby(trees, lambda placed: placed[0]):
        graph = user_graph(tree for _, tree in group)
        graph.graph.update(zip(columns, map(storable, place), strict=True))
        yield graph


def edge_rows(graph: nx.DiGraph[str]) -> Iterator[Row]:
    for user, answered, about in graph.edges(data=True):
        yield {"source": user, "target": answered, "weight": about["weight"], **graph.graph}


def side_by_side(graphs: Iterable[nx.DiGraph[str]]) -> nx.DiGraph[str]:
    """All graphs in one. A user of several has a node `NUMBER/USER` in each, which says where it belongs."""
    import networkx as nx  # noqa: PLC0415 - slow to import

    whole: nx.DiGraph[str] = nx.DiGraph()
    for number, graph in enumerate(graphs, 1):
        if not graph.graph:
            return graph
        whole.add_nodes_from(
            (f"{number}/{user}", {**about, "user": user, **graph.graph})
            for user, about in graph.nodes.items()
        )
        whole.add_edges_from(
            (f"{number}/{user}", f"{number}/{answered}", about)
            for user, answered, about in graph.edges(data=True)
        )
    return whole
