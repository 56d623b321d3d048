"""Rows as CSV that spreadsheets open safely."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence

from threadrec.export.rows import Row
from threadrec.text import storable

LONGEST_CELL = 32_767  # in UTF-16 units; Excel spills a longer one into rows of its own
_FORMULA = re.compile(r"[\t\r\n]|[\s\ufeff\u200b-\u200f]*[=+\-@＝＋－＠]")


def csv_chunks(header: Sequence[str], groups: Iterable[Iterable[Row]]) -> Iterator[bytes]:
    """The header, and then each group of rows as it comes."""
    # Without the mark, Excel reads UTF-8 in the system's legacy encoding.
    yield codecs.BOM_UTF8 + _encoded([header])
    for group in groups:
        yield _encoded(map(row.get, header) for row in group)


def _encoded(records: Iterable[Iterable[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, record) for record in records)
    return buffer.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    text = storable(f"'{value}" if _FORMULA.match(value) else value)
    if len(text) > LONGEST_CELL // 2 and len(units := text.encode("utf-16-le")) > 2 * LONGEST_CELL:
        return units[: 2 * (LONGEST_CELL - 1)].decode("utf-16-le", errors="ignore") + "…"
    return text
