"""Slack: a workspace's export, one channel's folder of it, or one day's file."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from threadrec.discussion import Turn
from threadrec.io.reading import open_binary
from threadrec.sources import records
from threadrec.sources.discussions.markup import unescaped
from threadrec.sources.discussions.messages import Message, ThreadBuilder, person
from threadrec.sources.discussions.times import parse_time
from threadrec.sources.formats import FolderFormat, Item, JsonFormat, ReadOptions
from threadrec.sources.records import Record
from threadrec.wikitext.limits import MAX_TURNS_IN_THREAD

_DAY = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].json"
_USERS = ("users.json", "org_users.json")
_EVENT = re.compile("channel_|group_|(un)?pinned_|message_(changed|deleted)|bot_(add|remove)|reminder_")
_TIME = re.compile(r"\d{9,10}\.\d{6}")
_LINK = re.compile(r"<([@#!]|(?=\w+:))([^<>|]*)(?:\|([^<>]*))?>")
_REPLIES_BACK = 100


class _User(NamedTuple):
    name: str | None = None
    real_name: str | None = None


def read_day(lines: Iterator[tuple[str, Record]], name: str, options: ReadOptions) -> Iterator[Item]:
    entries = ((f"{name}:{line}", record) for line, record in lines)
    return ThreadBuilder(name, options, "chat").read(_channel(entries, records.stem(name), {}))


def read_export(days: list[Path], name: str, options: ReadOptions) -> Iterator[Item]:
    """A thread for each channel."""
    lists = [file for users in _USERS if (file := days[0].parent.parent / users).is_file()]
    users = {
        records.required(user, "id", place): _user(user, place) for place, user in _entries(lists, options)
    }
    messages = (
        message
        for folder, files in groupby(days, lambda day: day.parent)
        for message in _channel(_entries(files, options), folder.name, users)
    )
    yield from ThreadBuilder(name, options, "chat").read(messages)


def _days(folder: Path) -> list[Path]:
    """The days of the folder's channels, or its own. Other programs name files by date too."""
    folder = Path(os.path.normpath(folder.absolute()))
    days = sorted(folder.glob(f"*/{_DAY}")) or sorted(folder.glob(_DAY))
    first = next(_entries(days, ReadOptions()), None)
    return days if first and FORMAT.knows(first[1]) else []


FORMAT = JsonFormat(
    knows=lambda record: "type" in record and bool(_TIME.fullmatch(str(record.get("ts")))), read=read_day
)
FOLDER = FolderFormat(files=_days, read=read_export)


def _entries(files: Iterable[Path], options: ReadOptions) -> Iterator[tuple[str, Record]]:
    for file in files:
        with open_binary(file) as stream:
            for line, record in records.read_records(stream, str(file), options.encoding):
                yield f"{file}:{line}", record


def _user(profile: Record, place: str) -> _User:
    return _User(records.name(profile, "name", place), records.name(profile, "real_name", place))


def _channel(
    entries: Iterable[tuple[str, Record]], channel: str, users: dict[str, _User]
) -> Iterator[Message]:
    """The channel's messages, of which only the replies in Slack's threads have a label.

    Slack records the thread that a reply is in, not whom it answers: the first message or any reply before.
    """
    spoken = []
    for place, entry in entries:
        profile = records.inner(entry, "user_profile", place)
        if profile and (user := records.name(entry, "user", place)):
            users.setdefault(user, _user(profile, place))
        if not _EVENT.match(records.text(entry, "subtype", place)):
            root = records.name(entry, "thread_ts", place)
            spoken.append((records.required(entry, "ts", place), root, place, entry))
        if len(spoken) > MAX_TURNS_IN_THREAD:  # Enough to have the channel refused.
            break
    ids = {id_ for id_, *_ in spoken}
    replies: dict[str, list[str]] = defaultdict(list)
    for id_, root, place, entry in sorted(spoken, key=lambda each: (len(each[0]), each[0])):
        parents: tuple[str, ...] = ()
        if root and root != id_:
            parents = (root, *(p for p in replies[root][: -_REPLIES_BACK - 1 : -1] if p != id_))
            replies[root] += [id_] * (root in ids)  # Without the first message, the label would be partial.
        turn = _turn(entry, id_, users, place)
        yield Message(thread=channel, turn=turn, place=place, parents=parents, title=channel)


def _turn(entry: Record, id_: str, users: dict[str, _User], place: str) -> Turn:
    pings = []

    def shown(link: re.Match[str]) -> str:
        sign, target, label = link.groups()
        if sign == "@":
            pings.append(users.get(target, _User()).name or label or target)
            return f"@{pings[-1]}"
        return {"": "", "#": "#", "!": "@"}[sign] + (label or target).removeprefix("@")

    text = unescaped(_LINK.sub(shown, records.text(entry, "text", place)))
    user = records.name(entry, "user", place) or records.name(entry, "username", place)
    known = users.get(user or "", _User())
    deleted = entry.get("subtype") == "tombstone"  # Slackbot's stand-in for a thread's first message
    return Turn(
        id=id_,
        text=text.strip(),
        author=None if deleted else person(known.name or user),
        timestamp=parse_time(id_, place),
        pings=tuple(pings),
        extra=(("real_name", known.real_name),) if known.real_name else (),
    )
