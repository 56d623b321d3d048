"""The rows of a CSV or TSV file of any length, as spreadsheets and people save it."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, tee, zip_longest
from typing import NamedTuple

from threadrec.errors import ThreadrecError
from threadrec.io.reading import read_blocks
from threadrec.sources.discussions.columns import heading_key
from threadrec.sources.discussions.messages import Warnings
from threadrec.text import shown

_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 20
_ROWS_TRIED = 50_000
_LONGEST_CELL = 64 * 2**20


class Row(NamedTuple):
    place: str
    header: tuple[str, ...]
    cells: Sequence[object]
    """There may be fewer than headings."""


def read_rows(
    stream: io.BufferedReader,
    name: str,
    encoding: str | None,
    known: Callable[[list[str]], int],
    warnings: Warnings,
) -> Iterator[Row]:
    """The rows that are not blank. The header is the line of which `known` counts the most headings."""
    blocks = (block.rstrip("\x1a") for block in read_blocks(stream, name, encoding))
    start = next(blocks, "")
    if not start.strip() and not next(blocks, "").strip():
        return
    # The limit is global, and by default too small for a long message.
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    delimiter, rows_above = _find_header(start, known)
    lines = (line for block in chain([start], blocks) for line in io.StringIO(block, newline=""))
    table = islice(_cells(lines, delimiter, name), rows_above, None)
    header = tuple(next(table, (1, []))[1])
    keys = [heading_key(cell) for cell in header]
    if not known(list(header)):
        yield Row(name, header, ())  # Its reader knows what is missing.
    for line, cells in table:
        filled = [index for index, cell in enumerate(cells) if cell.strip()]
        repeats_header = all(heading_key(cell) == key for cell, key in zip_longest(cells, keys, fillvalue=""))
        if not filled or (repeats_header and len(header) > 1):
            continue
        if filled[-1] >= len(header):
            raise ThreadrecError(
                f"{name}:{line}: {filled[-1] + 1} cells under {len(header)} headings; "
                f'put "quotes" around a text that holds {shown(delimiter)}'
            )
        if _swallows_rows(cells, delimiter):
            warnings.add(
                f"{name}:{line}", "a quoted text holds what look like whole rows; is a quote unbalanced?"
            )
        yield Row(f"{name}:{line}", header, cells)


def _cells(lines: Iterator[str], delimiter: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line on which it starts."""
    if delimiter == "\t":  # Spreadsheets quote the cells of a TSV, but most other programs never do.
        lines, quoted = _is_quoted(lines, name)
        if not quoted:
            return ((number, line.rstrip("\r\n").split("\t")) for number, line in enumerate(lines, 1))
    return _quoted_cells(lines, delimiter, name)


def _is_quoted(lines: Iterator[str], name: str) -> tuple[Iterator[str], bool]:
    """The lines again, and whether the quotes in the first rows of a TSV are those of a spreadsheet."""
    start = list(islice(lines, _ROWS_TRIED))
    tried, rest = tee(lines)
    try:
        rows = [cells for _, cells in islice(_quoted_cells(chain(start, tried), "\t", name), _ROWS_TRIED)]
    except _StrayQuote:
        return chain(start, rest), False
    # Two stray quotes can pair up. Then every line is a whole row, though some seem to go on in the next.
    widths = {line.count("\t") for line in start if line.strip()}
    paired_by_chance = len(widths) == 1 and any("\n" in cell or "\r" in cell for row in rows for cell in row)
    return chain(start, rest), not paired_by_chance


class _StrayQuote(ThreadrecError):
    """A table's quotes do not follow the rules of CSV."""


def _quoted_cells(lines: Iterable[str], delimiter: str, name: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise _StrayQuote(
            f"{name}:{line}: a quote is out of place or never closed; "
            'write a text with quotes as "say ""hi"""'
        ) from None


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether each line of a cell has the delimiters of a row. In prose a space follows them."""
    for index, cell in enumerate(cells):
        if "\n" in cell and len(cells) > 1:
            bare = re.compile(re.escape(delimiter) + r"(?![ \r]|$)")
            counts = [len(bare.findall(line)) for line in cell.split("\n") if line.strip()]
            before, after = index, len(cells) - 1 - index
            if len(counts) > 1 and min(counts[1:]) >= before and min(counts[:-1]) >= after:
                return True
    return False


def _find_header(text: str, known: Callable[[list[str]], int]) -> tuple[str, int]:
    """The delimiter, and how many rows of titles or notes stand above the header."""
    found = []
    for choice, delimiter in enumerate(_DELIMITERS):
        reader = csv.reader(
            io.StringIO(text[:100_000], newline=""), delimiter=delimiter, skipinitialspace=True
        )
        for number, cells in enumerate(islice(reader, _ROWS_ABOVE_HEADER)):
            fit = known(cells)
            found.append((-fit, number, 0 if fit else -len(cells), choice))
    _, number, _, choice = min(found, default=(0, 0, 0, 0))
    return _DELIMITERS[choice], number
