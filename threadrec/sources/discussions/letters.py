"""One mail's headers and text, as the standard library parses them."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.message import Message as MimePart
from email.utils import parseaddr, parsedate_to_datetime

from threadrec.discussion import Turn
from threadrec.errors import ThreadrecError
from threadrec.sources.discussions.markup import from_html
from threadrec.sources.discussions.messages import Warnings
from threadrec.sources.records import normalised, plain_text

_ID = re.compile(r"<([^<>]+)>")
_OBSCURED = re.compile(r"(\S+) (?:at|en|op|à) (\S+)(?: \((.*)\))?")  # pipermail: `ada at example.org (Ada)`
_SCRUBBED = re.compile(
    r"^-{14} next part -{14}\n(?:An? .*scrubbed\.\.\.\n(?:(?:Name|Type|Size|Desc|U[Rr][Ll]) ?:.*\n?)*)?", re.M
)
_LONGEST_HEADER = 2_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Letter:
    turn: Turn
    place: str
    subject: str
    parents: tuple[str, ...]
    references: tuple[str, ...]
    """The ids of its parents and of the mails before those."""


def parse_letter(data: bytes, place: str, encoding: str | None, warnings: Warnings) -> Letter:
    """Read a mail. `encoding` is for text whose own is not declared."""
    try:
        mail = message_from_bytes(data)
    except RecursionError:
        raise ThreadrecError(f"{place}: the mail's parts are nested too deeply") from None
    default = encoding or "utf-8"
    headers = {
        key.lower(): " ".join(value.encode("ascii", "surrogateescape").decode(default, "replace").split())
        for key, value in reversed(list(mail.raw_items()))
    }
    text = _SCRUBBED.sub("", plain_text(_body(mail, default))).strip("\n").rstrip()
    sender, date, subject = (headers.get(key, "")[:_LONGEST_HEADER] for key in ("from", "date", "subject"))
    if "\ufffd" in text + sender + subject:
        warnings.add(place, f"some characters could not be read; if it is not {default}, pass --encoding")
    time = _time(date) or _time((mail.get_unixfrom() or "").strip()[-24:])
    if time is None:
        warnings.add(place, "the mail has no date that can be read, so it stays behind the one before it")
    own = headers.get("message-id", "")
    fingerprint = hashlib.sha256(repr((sender, date, subject, text)).encode()).hexdigest()[:12]
    id_ = next(iter(_ids(own)), fingerprint)
    earlier = [other for other in _ids(headers.get("references", "")) if other != id_]
    in_reply_to = headers.get("in-reply-to", "")
    answered = [other for other in _ids(in_reply_to) if other != id_]
    if " " in _ID.sub("", in_reply_to).strip():  # Older mailers add words, and an address among them.
        answered = [] if earlier else answered[-1:]
    return Letter(
        turn=Turn(id=id_, text=text, author=_author(sender), timestamp=time),
        place=place,
        subject=_words(subject),
        parents=tuple(answered or earlier[-1:]),
        references=(*earlier, *answered),
    )


def _ids(header: str) -> list[str]:
    """The ids in a header. Mailers fold long ones, and a few leave out the brackets."""
    bare = [header] if header and " " not in header and "<" not in header else []
    return [id_.replace(" ", "") for id_ in _ID.findall(header) if id_.strip()] or bare


def _words(header: str) -> str:
    """The header with its `=?utf-8?…?=` words decoded."""
    if "=?" in header:
        header = str(policy.default.header_factory("subject", header))
    return normalised(plain_text(header))


def _author(sender: str) -> str | None:
    if obscured := _OBSCURED.fullmatch(sender):
        return _words(obscured[3] or f"{obscured[1]}@{obscured[2]}")
    name, bracket, _ = sender.rpartition("<")  # parseaddr splits `Lovelace, Ada <…>` at the comma.
    name = name.strip().strip('"').replace('\\"', '"') if bracket else ""
    return _words(name or next(filter(None, parseaddr(sender[:300])), "")) or None


def _time(date: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        time = parsedate_to_datetime(date)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return None


def _body(mail: MimePart, default: str) -> str:
    """The plain parts that are no attachments, or failing those the first in HTML."""
    texts: dict[str, list[str]] = {"text/plain": [], "text/html": []}
    waiting = [mail]
    while waiting:
        part = waiting.pop()
        if part.get_content_disposition() == "attachment":
            continue
        if part.get_content_maintype() == "multipart" and part.is_multipart():
            waiting += reversed([each for each in part.get_payload() if isinstance(each, MimePart)])
        elif isinstance(data := part.get_payload(decode=True), bytes) and data.strip():
            # Archivers flatten a multipart mail and keep its header.
            kind = "text/plain" if part.get_content_maintype() == "multipart" else part.get_content_type()
            if kind in texts:
                texts[kind].append(data.decode(_charset(part) or default, "replace"))
    return "\n".join(texts["text/plain"]) or from_html("".join(texts["text/html"][:1]))[0]


def _charset(part: MimePart) -> str | None:
    """The encoding that the part declares, if it is a real one. ASCII is what mailers say when unsure."""
    charset = part.get_content_charset("us-ascii")
    try:
        b"\xff".decode(charset, "replace")
    except (LookupError, ValueError):
        return None
    return None if charset == "us-ascii" else charset
