"""The rows of the JSONL export as CSV that spreadsheets open safely."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator

from threadrec.export.pages import PageTrees
from threadrec.export.rows import COLUMNS, rows
from threadrec.text import storable

HEADER = (*COLUMNS, "title", "namespace", "page_id", "revision_id")
LONGEST_CELL = 32_767  # in UTF-16 units; Excel spills a longer one into rows of its own
_FORMULA = re.compile(r"[\t\r\n]|[\s\ufeff\u200b-\u200f]*[=+\-@＝＋－＠]")


def csv_chunks(pages: Iterable[PageTrees]) -> Iterator[bytes]:
    # Without the mark, Excel reads UTF-8 in the system's legacy encoding.
    yield codecs.BOM_UTF8 + _encoded([HEADER])
    for page in pages:
        records = (row for tree in page.trees for row in rows(page.page, tree, page.source))
        yield _encoded([_cell(row.get(name)) for name in HEADER] for row in records)


def _encoded(records: Iterable[Iterable[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC).writerows(records)
    return buffer.getvalue().encode()


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = storable(f"'{value}" if _FORMULA.match(value) else value)
    if len(text) > LONGEST_CELL // 2 and len(units := text.encode("utf-16-le")) > 2 * LONGEST_CELL:
        return units[: 2 * (LONGEST_CELL - 1)].decode("utf-16-le", errors="ignore") + "…"
    return text
