"""The export formats, and the one way to write them. Each loads its libraries only when it is used."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from threadrec.errors import ThreadrecError
from threadrec.export.convokit import write_corpus
from threadrec.export.graphs import pages_reply_graph, user_graph
from threadrec.export.outline import outline
from threadrec.export.pages import PageTrees
from threadrec.export.rows import json_lines, rows
from threadrec.export.table import csv_chunks
from threadrec.export.wikitext import render_thread
from threadrec.io.writing import replacing

FORMATS = ("jsonl", "csv", "tree", "dot", "svg", "png", "graphml", "convokit", "wikitext")
GRAPH_FORMATS = ("dot", "svg", "png", "graphml")
GRAPHS = ("replies", "users")
TREES = ("inferred", "written")

_SUFFIXES = {f".{name}": name for name in FORMATS} | {
    ".ndjson": "jsonl",
    ".gv": "dot",
    ".txt": "tree",
    ".wiki": "wikitext",
}


@dataclass(frozen=True, slots=True)
class View:
    """What to export. Making one checks that it can be done, before any work is spent."""

    format: str
    graph: str = "replies"
    tree: str = "inferred"
    colour: bool = False
    width: int = 100

    def __post_init__(self) -> None:
        if self.graph == "users" and self.format not in GRAPH_FORMATS:
            raise ThreadrecError(f"--graph users comes as {', '.join(GRAPH_FORMATS)}; not as {self.format}")
        if self.format in ("svg", "png"):
            from threadrec.export.dot import graphviz  # noqa: PLC0415 - slow to import

            graphviz()


def format_of(path: str | Path) -> str | None:
    """The format that a file's suffix stands for."""
    return _SUFFIXES.get(Path(path).suffix.lower())


def write(pages: Iterable[PageTrees], view: View, destination: Path | BinaryIO) -> None:
    """Export pages as they come. A path gets the whole export, or is left as it was."""
    if view.format == "convokit":
        if not isinstance(destination, Path):
            raise ThreadrecError("a ConvoKit corpus is a folder; name it with -o")
        write_corpus(pages, destination, written=view.tree == "written")
    elif isinstance(destination, Path):
        with replacing(destination) as stream:
            write(pages, view, stream)
    elif view.format == "png" and destination.isatty():
        raise ThreadrecError("a terminal cannot show a png; name a file with -o")
    else:
        for chunk in _WRITERS[view.format](pages, view):
            destination.write(chunk)


def _tree(pages: Iterable[PageTrees], view: View) -> Iterator[bytes]:
    return (f"{line}\n".encode() for line in outline(pages, width=view.width, colour=view.colour))


def _drawing(pages: Iterable[PageTrees], view: View) -> Iterator[bytes]:
    from threadrec.export import dot  # noqa: PLC0415 - slow to import

    written = view.tree == "written"
    if view.graph == "users":
        source = dot.users_dot(user_graph(tree for page in pages for tree in page.trees), written=written)
    else:
        source = dot.replies_dot(pages, written=written)
    yield source.encode() if view.format == "dot" else dot.picture(source, view.format)


def _graphml(pages: Iterable[PageTrees], view: View) -> Iterator[bytes]:
    import networkx as nx  # noqa: PLC0415 - slow to import

    if view.graph == "users":
        graph = user_graph(tree for page in pages for tree in page.trees)
    else:
        graph = pages_reply_graph(pages)
    buffer = io.BytesIO()
    nx.write_graphml_xml(graph, buffer)
    yield buffer.getvalue()


def _wikitext(pages: Iterable[PageTrees], view: View) -> Iterator[bytes]:

    for number, tree in enumerate(tree for page in pages for tree in page.trees):
        yield (("\n" if number else "") + render_thread(tree).rstrip("\n") + "\n").encode(errors="replace")


_WRITERS: dict[str, Callable[[Iterable[PageTrees], View], Iterator[bytes]]] = {
    "jsonl": lambda pages, view: (
        json_lines(rows(p.page, tree, p.source)) for p in pages for tree in p.trees
    ),
    "csv": lambda pages, view: csv_chunks(pages),
    "tree": _tree,
    "dot": _drawing,
    "svg": _drawing,
    "png": _drawing,
    "graphml": _graphml,
    "wikitext": _wikitext,
}
