"""Which column of a table holds which field."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from threadrec.errors import ThreadrecError
from threadrec.text import shown

# Headings without case, spaces or punctuation. Of several that fit one field, the earliest here wins.
# After the usual ones come phpBB's and Discourse's.
_HEADINGS = {
    "text": "text message body content comment messagetext commenttext post posttext raw cooked",
    "id": "id messageid commentid postid turnid postnumber",
    "thread": "thread threadid conversation conversationid discussion discussionid topicid",
    "author": "author user username speaker sender from authorname name userid posterid",
    "timestamp": "timestamp datetime createdat createdutc created posted sent posttime",
    "date": "date",
    "time": "time",
    "parent": "parents parent parentid replyto inreplyto replytopostnumber",
    "group": "group article",
    "title": "title subject postsubject topictitle",
    "page": "page",
}
_THREAD_WORDS = re.compile(
    "thread|topic|conversation|discussion|channel|room|subject|title|issue|ticket|page$"
)
_TIME_WORDS = re.compile(
    "time(?!s$)|^date|(?<!candi)date$|^(when|ts)$|^(created|posted|published|sent)(at|on)?$"
)
_NOT_THREADS = re.compile("user|author|poster|sender|speaker|parent|reply|count")


@lru_cache(maxsize=4096)
def heading_key(heading: str) -> str:
    """A heading without case, spaces or notes: `Time stamp (UTC)` is `timestamp`."""
    return re.sub(r"\([^()]*\)|[\W_]", "", heading.lower())


def chosen_headings(columns: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The heading that the user named for each field."""
    chosen = {"parent" if field == "parents" else field: heading for field, heading in columns}
    if field := next((field for field in chosen if field not in _HEADINGS), None):
        raise ThreadrecError(f"no field is called {shown(field)}; the fields are {', '.join(_HEADINGS)}")
    return chosen


def find_columns(header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, int]:
    """The index of each field's column. A column that the user named is guessed for no other field."""
    keys = [heading_key(heading) for heading in header]
    named = {
        field: header.index(heading) if heading in header else keys.index(heading_key(heading))
        for field, heading in chosen.items()
        if heading in header or heading_key(heading) in filter(None, keys)
    }
    free = {key: index for index, key in reversed(list(enumerate(keys))) if index not in named.values()}
    columns = {
        field: free[fitting[0]]
        for field, headings in _HEADINGS.items()
        if field not in chosen and (fitting := [key for key in headings.split() if key in free])
    }
    # phpBB's `post_time` is a whole time, but beside a date it is only the clock's.
    if chosen.keys() & {"date", "time"} or (
        "date" in columns and columns.get("timestamp") == free.get("posttime")
    ):
        columns.pop("timestamp", None)
    parent = (columns | named).get("parent")
    if parent is not None and keys[parent] == "replytopostnumber" and "postnumber" in free:
        columns["id"] = free["postnumber"]  # Discourse's links go by this number, not by `id`.
    return columns | named


def may_name_threads(heading: str, values: Sequence[object]) -> bool:
    """Whether a column that is not used for threads looks as if it should be."""
    key, distinct = heading_key(heading), {str(value) for value in values if value not in (None, "")}
    if len(distinct) < 2 or _NOT_THREADS.search(key):
        return False
    return bool(_THREAD_WORDS.search(key)) or (key.endswith(("id", "root")) and len(distinct) < len(values))


def may_hold_times(heading: str) -> bool:
    return bool(_TIME_WORDS.search(heading_key(heading)))
