"""Discussions as JSONL with a thread a line, read and written."""

import io
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from threadrec.discussion import LabelledThread, Thread, Turn
from threadrec.errors import ThreadrecError
from threadrec.io.reading import read_text
from threadrec.sources import records
from threadrec.sources.discussions.times import parse_times
from threadrec.sources.formats import Discussion, Format, InputKind, ReadOptions
from threadrec.text import base_language, shown
from threadrec.wikitext.bounds import OpenTurns


def read_jsonl(stream: io.BufferedReader, name: str, options: ReadOptions) -> Iterator[Discussion]:
    for line, record in records.json_objects(read_text(stream, name), name):
        yield Discussion(name, thread_from_record(record, name, line))


FORMAT = Format(
    kind=InputKind.DISCUSSIONS,
    start=re.compile(r'\s*(\[\s*)?\{\s*"'),
    name=re.compile(r"\.(jsonl|ndjson|json)(\.(gz|bz2))?$", re.IGNORECASE),
    read=read_jsonl,
)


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
    places = [f"{place}: turn {shown(id_)}" for id_ in ids]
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
        language=base_language(records.name(record, "language", place) or "en"),
    )
    return LabelledThread(
        thread=thread, group=records.name(record, "group", place) or thread.id, parents=parents
    )


def _with_written_parents(turns: list[Turn]) -> Iterator[Turn]:

    open_turns = OpenTurns()
    for index, turn in enumerate(turns):
        yield replace(turn, written_parent=open_turns.add(index, turn.depth, turn.outdent))


def _parent_ids(entry: dict[str, Any], place: str) -> list[str | None]:
    """The ids of a turn's gold parents. `"parents": []` and no `parents` both mean no label."""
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
