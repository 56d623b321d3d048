"""Reddit: dumps with a comment or submission a line, and the JSON of a thread's page."""

from collections.abc import Iterator
from dataclasses import replace

from threadrec.discussion import Turn
from threadrec.sources import records
from threadrec.sources.discussions.markup import mentions, unescaped
from threadrec.sources.discussions.messages import Message, ThreadBuilder, Warnings, person
from threadrec.sources.discussions.spool import grouped
from threadrec.sources.discussions.times import parse_time
from threadrec.sources.formats import Item, JsonFormat, ReadOptions
from threadrec.sources.records import Record

_EXTRA = ("subreddit", "score")


def read_reddit(lines: Iterator[tuple[str, Record]], name: str, options: ReadOptions) -> Iterator[Item]:
    builder = ThreadBuilder(name, options, "forum")
    messages = (
        _message(post, f"{name}:{line}")
        for line, record in lines
        for post in _posts(record, f"{name}:{line}", builder.warnings)
    )
    groups = grouped(messages, lambda message: message.thread, name)
    return builder.threads((_rooted(group, builder.warnings) for group in groups), builder.thread)


FORMAT = JsonFormat(
    knows=lambda record: (
        record.get("kind") == "Listing"
        or record.keys() >= {"link_id", "parent_id", "body"}
        or record.keys() >= {"selftext", "title", "id"}
    ),
    read=read_reddit,
)


def _posts(record: Record, place: str, warnings: Warnings) -> Iterator[Record]:
    """The record of a dump, or every submission and comment under a listing."""
    waiting = [record]
    while waiting:
        thing = waiting.pop()
        data = records.inner(thing, "data", place) if "kind" in thing else thing
        if thing.get("kind") == "Listing":
            waiting += reversed(records.objects(data, "children", place))
        elif thing.get("kind") == "more":
            warnings.add(place, 'the comments behind a "load more" link are not in the file')
        else:
            yield data
            if isinstance(data.get("replies"), dict):  # An empty string, where there are none.
                waiting.append(data["replies"])


def _message(post: Record, place: str) -> Message:
    id_, title = records.required(post, "id", place), ""
    if "title" in post and "link_id" not in post:
        # Comments and submissions are numbered apart, so a submission keeps its prefix.
        thread = id_ = f"t3_{id_}"
        title = unescaped(records.text(post, "title", place))
        text = f"{title}\n\n{unescaped(records.text(post, 'selftext', place))}"
        parents: tuple[str | None, ...] = (None,)
    else:
        thread, text = records.required(post, "link_id", place), unescaped(records.text(post, "body", place))
        parent = records.name(post, "parent_id", place)
        parents = (parent.removeprefix("t1_"),) if parent else ()
    turn = Turn(
        id=id_,
        text=text.strip(),
        author=person(records.name(post, "author", place)),
        timestamp=parse_time(records.name(post, "created_utc", place), place),
        pings=mentions(text),
        extra=tuple((key, post[key]) for key in _EXTRA if key in post),
    )
    return Message(thread=thread, turn=turn, place=place, parents=parents, title=title)


def _rooted(messages: list[Message], warnings: Warnings) -> list[Message]:
    """Where the submission is not in the file, a comment on it answers no turn."""
    if any(message.turn.id == message.thread for message in messages):
        return messages
    warnings.add(messages[0].place, "its submission is not in the file; join both dumps, as with `cat`")
    return [replace(m, parents=(None,)) if m.parents == (m.thread,) else m for m in messages]
