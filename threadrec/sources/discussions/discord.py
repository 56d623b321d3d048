"""Discord: a channel as DiscordChatExporter writes it in JSON."""

import re
from collections.abc import Iterator

from threadrec.discussion import Turn
from threadrec.sources import records
from threadrec.sources.discussions.messages import Message, ThreadBuilder, person
from threadrec.sources.discussions.times import parse_time
from threadrec.sources.formats import Item, JsonFormat, ReadOptions
from threadrec.sources.records import Record

# Joins, pins and the like. A type without a name is a number: 20 and 23 are bots' answers to commands.
_EVENT = re.compile(r"Recipient|Call|Channel|GuildMember|Thread|Poll|(?!(0|19|20|23)$)\d")


def read_discord(lines: Iterator[tuple[str, Record]], name: str, options: ReadOptions) -> Iterator[Item]:
    messages = (message for line, record in lines for message in _messages(record, f"{name}:{line}"))
    return ThreadBuilder(name, options, "chat").read(messages)


FORMAT = JsonFormat(knows=lambda record: record.keys() >= {"guild", "channel", "messages"}, read=read_discord)


def _messages(export: Record, start: str) -> Iterator[Message]:
    channel = records.inner(export, "channel", start)
    thread, title = records.required(channel, "id", f"{start}: channel"), records.text(channel, "name", start)
    for number, entry in enumerate(records.objects(export, "messages", start), 1):
        place = f"{start}: message {number}"
        if _EVENT.match(records.name(entry, "type", place) or ""):
            continue
        text, pings = _text(entry, place)
        author = records.inner(entry, "author", place)
        nickname = records.name(author, "nickname", place)
        turn = Turn(
            id=records.required(entry, "id", place),
            text=text,
            author=person(records.name(author, "name", place)),
            timestamp=parse_time(records.name(entry, "timestamp", place), place),
            pings=pings,
            extra=(("nickname", nickname),) if nickname else (),
        )
        # Most answers are typed without the reply button, so a message without a reference has no label.
        reference = records.inner(entry, "reference", place)
        parent = records.name(reference, "messageId", place)
        elsewhere = records.name(reference, "channelId", place) not in (None, thread)
        parents = (parent,) if parent and not elsewhere and reference.get("type") != "Forward" else ()
        yield Message(thread=thread, turn=turn, place=place, parents=parents, title=title)


def _text(entry: Record, place: str) -> tuple[str, tuple[str, ...]]:
    """The text with each mention as `@name`, and those names.

    A reply also lists its parent's author among its `mentions`. That would give the label away.
    """
    text, pings = records.text(entry, "content", place), []
    for user in records.objects(entry, "mentions", place):
        if name := person(records.name(user, "name", place)):
            id_, nickname = (re.escape(records.name(user, key, place) or name) for key in ("id", "nickname"))
            mention = rf"<@!?{id_}>|@(?:{nickname}|{re.escape(name)})(?!\w)"
            text, found = re.subn(mention, "@" + name.replace("\\", r"\\"), text)
            pings += [name] * bool(found)
    return text.strip(), tuple(pings)
