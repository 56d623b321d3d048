"""The export formats, and the one way to write them. Each loads its libraries only when it is used."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from threadrec.errors import ThreadrecError
from threadrec.export.checked import CHECKED
from threadrec.export.convokit import write_corpus
from threadrec.export.graphs import pages_reply_graph
from threadrec.export.outline import outline
from threadrec.export.pages import PageTrees
from threadrec.export.rows import HEADER, Row, json_lines, rows
from threadrec.export.table import csv_chunks
from threadrec.export.users import EDGE_COLUMNS, SCOPES, edge_rows, side_by_side, user_graphs
from threadrec.export.wikitext import render_thread
from threadrec.io.writing import replacing

FORMATS = ("jsonl", "csv", "tree", "dot", "svg", "png", "pdf", "graphml", "convokit", "wikitext")
PICTURES = ("svg", "png", "pdf")
DRAWINGS = ("dot", *PICTURES)
GRAPH_FORMATS = ("csv", *DRAWINGS, "graphml")
FORMATS_WITH_COLUMNS = ("jsonl", "csv", "graphml", "convokit")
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
    per: str | None = None
    """`page` or `thread`, for a graph of users in each."""
    compact: bool = False
    keep_columns: bool = False
    checked: bool = False
    """Whether the turns say if their parents were checked."""

    def __post_init__(self) -> None:
        if self.graph == "users" and self.format not in GRAPH_FORMATS:
            raise ThreadrecError(f"--graph users comes as {', '.join(GRAPH_FORMATS)}; not as {self.format}")
        if self.per and self.graph != "users":
            raise ThreadrecError("--per needs --graph users")
        if self.compact and (self.graph == "users" or self.format not in DRAWINGS):
            raise ThreadrecError(f"--compact draws replies, as {', '.join(DRAWINGS)}")
        if self.keep_columns and (self.graph == "users" or self.format not in FORMATS_WITH_COLUMNS):
            raise ThreadrecError(f"--keep-columns needs turns as {', '.join(FORMATS_WITH_COLUMNS)}")
        if self.format in PICTURES:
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
    elif view.format in ("png", "pdf") and destination.isatty():
        raise ThreadrecError(f"a terminal cannot show a {view.format}; name a file with -o")
    else:
        for chunk in _WRITERS[view.format](pages, view):
            destination.write(chunk)


def _csv(pages: Iterable[PageTrees], view: View) -> Iterator[bytes]:
    if view.graph == "users":
        return csv_chunks((*EDGE_COLUMNS, *SCOPES[view.per]), map(edge_rows, user_graphs(pages, view.per)))
    header: tuple[str, ...] = (*HEADER, CHECKED) if view.checked else HEADER
    groups: Iterable[Iterable[Row]] = _rows(pages)
    if view.keep_columns:  # Any input may bring another column, so the header must wait for the last.
        groups = [list(group) for group in groups]
        header = tuple(dict.fromkeys(chain(header, *chain.from_iterable(groups))))
    return csv_chunks(header, groups)


def _rows(pages: Iterable[PageTrees]) -> Iterator[Iterator[Row]]:
    return (rows(page.page, tree, page.source) for page in pages for tree in page.trees)


def _tree(pages: Iterable[PageTrees], view: View) -> Iterator[bytes]:
    return (f"{line}\n".encode() for line in outline(pages, width=view.width, colour=view.colour))


def _drawing(pages: Iterable[PageTrees], view: View) -> Iterator[bytes]:
    from threadrec.export import compact, dot  # noqa: PLC0415 - slow to import

    written = view.tree == "written"
    if view.graph == "users":
        source = dot.users_dot(list(user_graphs(pages, view.per)), written=written)
    elif view.compact:
        source = compact.compact_dot(pages, written=written, raster=view.format == "png")
    else:
        source = dot.replies_dot(pages, written=written)
    yield source.encode() if view.format == "dot" else dot.picture(source, view.format)


def _graphml(pages: Iterable[PageTrees], view: View) -> Iterator[bytes]:
    import networkx as nx  # noqa: PLC0415 - slow to import

    graph = side_by_side(user_graphs(pages, view.per)) if view.graph == "users" else pages_reply_graph(pages)
    buffer = io.BytesIO()
    nx.write_graphml_xml(graph, buffer)
    yield buffer.getvalue()


def _wikitext(pages: Iterable[PageTrees], view: View) -> Iterator[bytes]:
    for number, tree in enumerate(tree for page in pages for tree in page.trees):
        yield (("\n" if number else "") + render_thread(tree).rstrip("\n") + "\n").encode(errors="replace")


_WRITERS: dict[str, Callable[[Iterable[PageTrees], View], Iterator[bytes]]] = {
    "jsonl": lambda pages, view: map(json_lines, _rows(pages)),
    "csv": _csv,
    "tree": _tree,
    **dict.fromkeys(DRAWINGS, _drawing),
    "graphml": _graphml,
    "wikitext": _wikitext,
}
