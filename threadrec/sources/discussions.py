"""Flat discussions: JSONL with a thread a line, or CSV with a message a row, compressed or not."""

import io
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from threadrec.discussion import LabelledThread, Thread, Turn
from threadrec.errors import ThreadrecError
from threadrec.sources import records
from threadrec.sources.discussion_csv import read_table
from threadrec.sources.files import decode, named_errors, open_binary, unpacked
from threadrec.sources.times import parse_times

MAX_FILE_BYTES = 256 * 2**20
"""Of one file, after unpacking."""

_SUFFIX = re.compile(r"\.(jsonl|ndjson|json|csv|tsv)(\.(gz|bz2))?$", re.IGNORECASE)
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*["}]')
_OTHER_CONTAINERS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_CHUNK = 2**20


def is_discussion_file(path: str | Path) -> bool:
    """Whether the name is that of a JSONL or CSV file, compressed or not."""
    return _SUFFIX.search(str(path)) is not None


def read_discussions(path: str | Path) -> Iterator[LabelledThread]:
    """The threads of a file. Those without labels have empty `parents`."""
    return parse_discussions(read_unpacked(path), str(path))


def parse_discussions(text: str, name: str) -> Iterator[LabelledThread]:
    """The threads of JSONL or CSV text; `name` is for messages and for threads without an id."""
    if not is_json(text, name):
        yield from read_table(text, name)
        return
    for line, record in records.json_objects(text, name):
        yield thread_from_record(record, name, line)


def is_json(text: str, name: str) -> bool:
    suffix = _SUFFIX.search(name)
    return bool(_JSON_START.match(text) or (suffix and "json" in suffix[1].lower()))


def read_unpacked(path: str | Path) -> str:
    """The text of a file that may be compressed with gzip or bzip2."""
    with open_binary(path) as stream:
        return read_stream(stream, str(path))


def read_stream(packed: io.BufferedReader, name: str) -> str:
    data = io.BytesIO()
    with named_errors(name):
        stream = unpacked(packed, name)
        if stream.peek(8).startswith(_OTHER_CONTAINERS):
            raise ThreadrecError(f"{name}: a workbook or an archive; save the sheet as CSV, or unpack it")
        while chunk := stream.read(_CHUNK):
            if data.tell() + len(chunk) > MAX_FILE_BYTES:
                raise ThreadrecError(
                    f"{name}: holds more than the limit of {MAX_FILE_BYTES >> 20} MB; "
                    "split it into several files"
                )
            data.write(chunk)
    return decode(data.getvalue(), name)[0]


def thread_from_record(record: dict[str, Any], name: str, line: int) -> LabelledThread:
    """The thread that one line of discussion JSONL describes."""
    place = f"{name}:{line}"
    if "turns" not in record:
        if "comments" in record and "page" in record:
            raise ThreadrecError(f"{place}: these are labels over wikitext, not a discussion; pass the pages")
        raise ThreadrecError(
            f'{place}: no "turns"; a line is a thread: {{"turns": [{{"text": "..."}}, ...]}}'
        )
    entries = records.objects(record, "turns", place)
    ids = [records.name(entry, "id", place) or str(number) for number, entry in enumerate(entries, 1)]
    places = [f"{place}: turn {records.shown(id_)}" for id_ in ids]
    labels = [_parent_ids(entry, where) for entry, where in zip(entries, places, strict=True)]
    parents = records.resolve_parents(ids, labels, places)
    written = records.resolve_parents(
        ids, [[records.name(entry, "written_parent", place)] for entry in entries], places
    )
    times = parse_times(
        [records.name(e, "timestamp", p) for e, p in zip(entries, places, strict=True)], places
    )
    turns = []
    for entry, id_, where, time, (written_parent,) in zip(entries, ids, places, times, written, strict=True):
        if "text" not in entry:
            raise ThreadrecError(f'{where}: no "text"')
        turns.append(
            Turn(
                id=id_,
                text=records.plain_text(records.field(entry, "text", str, where, "")),
                author=records.name(entry, "author", where),
                timestamp=time,
                pings=records.strings(entry, "pings", where),
                quotations=records.strings(entry, "quotations", where),
                markers=records.field(entry, "markers", str, where, ""),
                outdent=records.field(entry, "outdent", bool, where, False),
                written_parent=written_parent,
                signed=records.field(entry, "signed", bool, where, True),
                closed=records.field(entry, "closed", bool, where, False),
            )
        )
    indented = any("markers" in entry for entry in entries)
    if indented and not any("written_parent" in entry for entry in entries):
        turns = list(_with_written_parents(turns))
    thread = Thread(
        id=records.name(record, "id", place) or f"{records.stem(name)}-{line}",
        turns=tuple(turns),
        title=records.name(record, "title", place) or "",
        indented=indented,
        language=_language_code(records.name(record, "language", place) or "en"),
    )
    return LabelledThread(
        thread=thread, group=records.name(record, "group", place) or thread.id, parents=parents
    )


def _with_written_parents(turns: list[Turn]) -> Iterator[Turn]:
    from threadrec.wikitext.bounds import OpenTurns

    open_turns = OpenTurns()
    for index, turn in enumerate(turns):
        yield replace(turn, written_parent=open_turns.add(index, turn.depth, turn.outdent))


def _language_code(tag: str) -> str:
    """`en-GB` and `EN` are English too."""
    return re.split("[-_]", tag.lower())[0]


def _parent_ids(entry: dict[str, Any], place: str) -> list[str | None]:
    """`"parents": []` and no `parents` at all both mean that the turn has no label."""
    listed = entry.get("parents")
    if listed is None:
        return [records.name(entry, "parent", place)] if "parent" in entry else []
    values = listed if isinstance(listed, list) else [listed]
    return [records.name({"parents": value}, "parents", place) for value in values]


def discussion_line(labelled: LabelledThread) -> str:
    """A thread as one line of discussion JSONL, without the newline."""
    thread = labelled.thread

    def id_of(index: int | None) -> str | None:
        return None if index is None else thread.turns[index].id

    entries = []
    for turn, parents in zip(thread.turns, labelled.parents, strict=True):
        entry: dict[str, object] = {
            "id": turn.id,
            "author": turn.author,
            "timestamp": turn.timestamp and turn.timestamp.isoformat().replace("+00:00", "Z"),
            "text": turn.text,
        }
        if parents:
            entry["parents"] = [id_of(parent) for parent in parents]
        if thread.indented:
            entry |= {"markers": turn.markers, "written_parent": id_of(turn.written_parent)}
        rare = {
            "pings": turn.pings,
            "quotations": turn.quotations,
            "outdent": turn.outdent,
            "closed": turn.closed,
        }
        entry |= {key: value for key, value in rare.items() if value}
        if not turn.signed:
            entry["signed"] = False
        entries.append(entry)
    head = {"id": thread.id, "group": labelled.group, "title": thread.title, "language": thread.language}
    return json.dumps(head | {"turns": entries}, ensure_ascii=False)
