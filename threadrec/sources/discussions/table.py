"""A discussion as a table with a row for each message, as spreadsheets and people save it."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice, zip_longest

from threadrec.discussion import LabelledThread, Thread, Turn
from threadrec.errors import ThreadrecError
from threadrec.io.reading import read_text
from threadrec.sources import records
from threadrec.sources.discussions.times import parse_times
from threadrec.sources.formats import Discussion, Format, InputKind, ReadOptions
from threadrec.text import shown

# Headings without case, spaces or punctuation. Of several that fit one column, the earliest here wins.
_HEADINGS = {
    "text": ("text", "message", "body", "content", "comment", "messagetext", "commenttext", "post"),
    "id": ("id", "messageid", "commentid", "postid", "turnid"),
    "thread": ("thread", "threadid", "conversation", "conversationid", "discussion", "discussionid"),
    "author": ("author", "user", "username", "speaker", "sender", "from", "authorname", "name", "userid"),
    "timestamp": ("timestamp", "datetime", "createdat", "createdutc", "created", "posted", "sent"),
    "date": ("date",),
    "time": ("time",),
    "parents": ("parents", "parent", "parentid", "replyto", "inreplyto"),
    "group": ("group", "article"),
    "title": ("title", "subject"),
}
_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 20
_NO_PARENT = frozenset({"", "-", "none", "null", "na", "n/a", "nan"})
_ROOT_IDS = ("0", "-1")  # as databases write "no parent"
_NO_LABEL = "?"


@dataclass(frozen=True, slots=True)
class _TableRow:
    place: str
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return records.normalised(self.cells.get(column, ""))


def read_table(stream: io.BufferedReader, name: str, options: ReadOptions) -> Iterator[Discussion]:
    """The threads in the order of their first rows. A thread's rows need not stand together."""
    text = read_text(stream, name).rstrip("\x1a")
    if not text.strip():
        return
    rows = list(_rows(text, name))
    if rows and not any(row["text"] for row in rows):
        raise ThreadrecError(f"{name}: the text column is empty in every row")
    stamps = [row["timestamp"] or f"{row['date']} {row['time']}" for row in rows]
    times = parse_times(stamps, [row.place for row in rows])
    labelled = any(row["parents"] for row in rows)
    threads: dict[str, list[tuple[_TableRow, datetime | None]]] = defaultdict(list)
    thread_id = records.stem(name)
    for row, time in zip(rows, times, strict=True):
        thread_id = row["thread"] or thread_id  # merged cells name a thread only in its first row
        threads[thread_id].append((row, time))
    for thread_id, messages in threads.items():
        yield Discussion(name, _thread(thread_id, messages, labelled))


FORMAT = Format(
    kind=InputKind.DISCUSSIONS,
    start=re.compile(r'(?=[^\n]*\btext\b)"?\w+"?(?:[,;\t]"?\w+"?)+\r?\n', re.IGNORECASE),
    name=re.compile(r"\.(csv|tsv)(\.(gz|bz2))?$", re.IGNORECASE),
    read=read_table,
)


def _thread(
    thread_id: str, messages: list[tuple[_TableRow, datetime | None]], labelled: bool
) -> LabelledThread:
    for row, _ in messages:
        if "id" in row.cells and not row["id"]:
            raise ThreadrecError(f"{row.place}: this message has no id")
    ids = [row["id"] or str(number) for number, (row, _) in enumerate(messages, 1)]
    if _is_newest_first([time for _, time in messages]):
        messages, ids = messages[::-1], ids[::-1]
    rows = [row for row, _ in messages]
    known = set(ids)
    roots = _NO_PARENT | {rows[0]["parents"]}.intersection(_ROOT_IDS)
    of_thread = f"of thread {shown(thread_id)}"
    parents = records.resolve_parents(
        ids,
        [_parent_ids(row["parents"], known, roots) if labelled else [] for row in rows],
        [f"{row.place}: turn {shown(id_)} {of_thread}" for row, id_ in zip(rows, ids, strict=True)],
    )
    turns = tuple(
        Turn(
            id=id_,
            text=records.plain_text(row.cells["text"].strip()),
            author=row["author"] or None,
            timestamp=time,
        )
        for id_, (row, time) in zip(ids, messages, strict=True)
    )
    title = next((row["title"] for row in rows if row["title"]), "")
    group = next((row["group"] for row in rows if row["group"]), thread_id)
    return LabelledThread(thread=Thread(id=thread_id, turns=turns, title=title), group=group, parents=parents)


def _is_newest_first(times: list[datetime | None]) -> bool:
    known = [time for time in times if time]
    return len(known) == len(times) and known[0] > known[-1] and known == sorted(known, reverse=True)


def _parent_ids(cell: str, known: set[str], roots: frozenset[str]) -> list[str | None]:
    if cell == _NO_LABEL:
        return []
    parents: list[str | None] = []
    for part in [cell] if cell in known else [piece.strip() for piece in cell.split("|")]:
        if part in known:
            parents.append(part)
        elif part.lower() in roots:
            parents.append(None)
        else:
            parents.append(re.sub(r"[.,]0+$", "", part))  # pandas writes 7.0 in a column with gaps
    return parents


def _rows(text: str, name: str) -> Iterator[_TableRow]:
    # The limit is global, and by default too small for a long message.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    delimiter, rows_above = _find_header(text, name)
    table = islice(_cells(text, delimiter, name), rows_above, None)
    header_line, header = next(table)
    keys = [_key(cell) for cell in header]
    columns = _columns(header)
    for index in columns.values():
        if keys.count(keys[index]) > 1:
            raise ThreadrecError(f"{name}:{header_line}: two columns are called {keys[index]!r}")
    for line, cells in table:
        filled = [index for index, cell in enumerate(cells) if cell.strip()]
        repeats_header = all(_key(cell) == key for cell, key in zip_longest(cells, keys, fillvalue=""))
        if not filled or (repeats_header and len(header) > 1):
            continue
        if filled[-1] >= len(header):
            raise ThreadrecError(
                f"{name}:{line}: {filled[-1] + 1} cells under {len(header)} headings; "
                f'put "quotes" around a text that holds {delimiter!r}'
            )
        if len(cells) <= columns["text"]:
            raise ThreadrecError(
                f'{name}:{line}: the row ends before its text; remove it, or put "quotes" around a text '
                "of several lines"
            )
        yield _TableRow(
            f"{name}:{line}", {column: cells[i] for column, i in columns.items() if i < len(cells)}
        )


def _cells(text: str, delimiter: str, name: str) -> list[tuple[int, list[str]]]:
    """Each row with the line on which it starts."""
    try:
        return list(_quoted_cells(text, delimiter, name))
    except ThreadrecError:
        if delimiter != "\t":
            raise
    # Spreadsheets quote the cells of a TSV, but most other programs never do.
    lines = records.plain_text(text).split("\n")
    return [(number, line.split("\t")) for number, line in enumerate(lines, 1)]


def _quoted_cells(text: str, delimiter: str, name: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise ThreadrecError(
            f"{name}:{line}: a quote is out of place or never closed; "
            'write a text with quotes as "say ""hi"""'
        ) from None


def _find_header(text: str, name: str) -> tuple[str, int]:
    """The delimiter, and how many rows of titles or notes stand above the header."""
    start = text[:100_000]
    found = []
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(start, newline=""), delimiter=delimiter, skipinitialspace=True)
        for number, cells in enumerate(islice(reader, _ROWS_ABOVE_HEADER)):
            if "text" in (columns := _columns(cells)):
                found.append((-len(columns), number, _DELIMITERS.index(delimiter)))
    if not found:
        first = shown(start.strip().partition("\n")[0].strip())
        raise ThreadrecError(
            f'{name}: no column is called "text" (the file starts {first}); '
            "the header names text and, if known, id, thread, author, timestamp and parent"
        )
    _, number, choice = min(found)
    return _DELIMITERS[choice], number


def _columns(header: list[str]) -> dict[str, int]:
    keys = [_key(cell) for cell in header]
    return {
        column: keys.index(fitting[0])
        for column, headings in _HEADINGS.items()
        if (fitting := [heading for heading in headings if heading in keys])
    }


def _key(heading: str) -> str:
    """A heading without case, spaces or notes: `Time stamp (UTC)` is `timestamp`."""
    return re.sub(r"\([^()]*\)|[\W_]", "", heading.lower())
