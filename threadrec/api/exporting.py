"""Rows and drawings from Python."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from threadrec.api.checks import checked_trees
from threadrec.api.loading import FilePath
from threadrec.discussion import ReplyTree, with_turns
from threadrec.errors import ThreadrecError
from threadrec.export import formats
from threadrec.export.pages import as_page
from threadrec.export.rows import rows as tree_rows


def rows(trees: ReplyTree | Iterable[ReplyTree], *, keep_columns: bool = False) -> list[dict[str, object]]:
    """A row of the JSONL export for each turn, for `pandas.DataFrame`. `keep_columns` adds a table's own."""
    found: list[dict[str, object]] = []
    for tree in checked_trees(trees):
        page = as_page(tree)
        kept = tree if keep_columns else replace(tree, thread=with_turns(tree.thread, extra=()))
        found += tree_rows(page.page, kept, page.source)
    return found


def draw(trees: ReplyTree | Iterable[ReplyTree], path: FilePath, *, compact: bool = False) -> None:
    """Draw the trees into a file ending in .svg, .png, .pdf or .dot. `compact` fits a column of a paper."""
    file = Path(path)
    if (format_ := formats.format_of(file)) not in formats.DRAWINGS:
        raise ThreadrecError(f"{file}: the name of a drawing must end in .svg, .png, .pdf or .dot")
    formats.write(map(as_page, checked_trees(trees)), formats.View(format_, compact=compact), file)
