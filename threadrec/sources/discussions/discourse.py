"""Discourse: the JSON of a topic, from `/t/ID.json`."""

from collections.abc import Iterator

from threadrec.discussion import Turn
from threadrec.sources import records
from threadrec.sources.discussions.markup import from_bbcode, from_html, mentions
from threadrec.sources.discussions.messages import Message, ThreadBuilder, Warnings, person
from threadrec.sources.discussions.times import parse_time
from threadrec.sources.formats import Item, JsonFormat, ReadOptions
from threadrec.sources.records import Record
from threadrec.text import count

_SMALL_ACTION = 3  # The `post_type` of notes such as "closed 3 days ago".


def read_discourse(lines: Iterator[tuple[str, Record]], name: str, options: ReadOptions) -> Iterator[Item]:
    builder = ThreadBuilder(name, options, "forum")
    return builder.read(_messages(lines, name, builder.warnings))


FORMAT = JsonFormat(knows=lambda record: "post_stream" in record, read=read_discourse)


def _messages(lines: Iterator[tuple[str, Record]], name: str, warnings: Warnings) -> Iterator[Message]:
    listed, seen = set[str](), set[str]()
    for line, topic in lines:
        place = f"{name}:{line}"
        stream = records.inner(topic, "post_stream", place)
        listed.update(map(str, records.field(stream, "stream", list, place, list[object]())))
        thread = records.name(topic, "id", place) or f"{records.stem(name)}-{line}"
        title = records.name(topic, "title", place) or ""
        for post in records.objects(stream, "posts", place):
            seen.add(str(post.get("id")))
            if post.get("post_type") != _SMALL_ACTION:
                yield _message(post, thread, title, place)
    if missing := len(listed - seen):
        warnings.add(name, f"lacks {count(missing, 'post')}, since a page holds 20; fetch with ?print=true")


def _message(post: Record, thread: str, title: str, place: str) -> Message:
    number = records.required(post, "post_number", place)
    cooked = records.text(post, "cooked", place)
    text, quoted = from_html(cooked) if cooked else from_bbcode(records.text(post, "raw", place))
    turn = Turn(
        id=number,
        text=text.strip(),
        author=person(records.name(post, "username", place)),
        timestamp=parse_time(records.name(post, "created_at", place), place),
        pings=quoted + mentions(text),
    )
    # The topic's own reply button records nothing, whomever the post answers.
    parent = records.name(post, "reply_to_post_number", place)
    return Message(
        thread=records.name(post, "topic_id", place) or thread,
        turn=turn,
        place=place,
        parents=(parent,) if parent or number == "1" else (),
        title=title,
    )
