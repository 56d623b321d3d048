"""ConvoKit: a corpus folder, or its file of utterances. Its pickled metadata is never opened."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from threadrec.discussion import Turn
from threadrec.io.reading import MAX_FILE_BYTES, open_binary
from threadrec.sources import records
from threadrec.sources.discussions.messages import Message, ThreadBuilder, person
from threadrec.sources.discussions.spool import grouped
from threadrec.sources.discussions.times import parse_time
from threadrec.sources.formats import FolderFormat, Item, JsonFormat, ReadOptions
from threadrec.sources.records import Record

_UTTERANCES = ("utterances.jsonl", "utterances.json")
_EARLIEST_TIME = 10**8  # A smaller number only gives the order, or the seconds into a recording.


def read_utterances(
    lines: Iterator[tuple[str, Record]], name: str, options: ReadOptions, conversations: Record | None = None
) -> Iterator[Item]:
    ranked = (_message(record, f"{name}:{line}", conversations or {}) for line, record in lines)
    groups = grouped(ranked, lambda each: each[1].thread, name)
    in_order = ([message for _, message in sorted(group, key=lambda each: each[0])] for group in groups)
    builder = ThreadBuilder(name, options, None)
    return builder.threads(in_order, builder.thread)


def read_corpus(files: list[Path], name: str, options: ReadOptions) -> Iterator[Item]:
    conversations: Record = {}
    about = files[0].with_name("conversations.json")
    if about.is_file() and about.stat().st_size <= MAX_FILE_BYTES:  # It gives only titles and groups.
        with open_binary(about) as stream:
            for _, record in records.read_records(stream, str(about), options.encoding):
                conversations |= record
    with open_binary(files[0]) as stream:
        lines = records.read_records(stream, str(files[0]), options.encoding)
        yield from read_utterances(lines, name, options, conversations)


FORMAT = JsonFormat(
    knows=lambda record: (
        "meta" in record
        and not record.keys().isdisjoint({"conversation_id", "root"})
        and not record.keys().isdisjoint({"reply-to", "reply_to"})
    ),
    read=read_utterances,
)
FOLDER = FolderFormat(
    files=lambda folder: [folder / name for name in _UTTERANCES if (folder / name).is_file()][:1],
    read=read_corpus,
)


def _message(record: Record, place: str, conversations: Record) -> tuple[float, Message]:
    """The utterance, after its rank in a corpus that has no real times."""

    def first(within: Record, *keys: str) -> str | None:
        return next(filter(None, (records.name(within, key, place) for key in keys)), None)

    id_, parent = records.required(record, "id", place), first(record, "reply-to", "reply_to")
    thread = first(record, "conversation_id", "root") or records.required(record, "conversation_id", place)
    about = records.inner(conversations, thread, place)
    about = records.inner(about, "meta", place) or about
    rank, time = _rank_and_time(records.name(record, "timestamp", place), place)
    turn = Turn(
        id=id_,
        text=records.text(record, "text", place).strip(),
        author=person(first(record, "speaker", "user")),
        timestamp=time,
        extra=tuple(
            (k, v) for k, v in records.inner(record, "meta", place).items() if not isinstance(v, list | dict)
        ),
    )
    return rank, Message(
        thread=thread,
        turn=turn,
        place=place,
        # A conversation has one root. In a corpus without links, every other `reply-to` is null too.
        parents=(parent,) if parent or id_ == thread else (),
        title=first(about, "heading", "title") or "",
        group=first(about, "page", "page_title") or "",
    )


def _rank_and_time(stamp: str | None, place: str) -> tuple[float, datetime | None]:
    try:
        number = float(stamp or 0)
    except ValueError:
        return 0, parse_time(stamp, place)
    return (number, None) if number < _EARLIEST_TIME else (0, parse_time(f"{number:f}", place))
