"""Mail: mbox files, Maildirs, and pipermail's monthly archives."""

import io
import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from threadrec.errors import ThreadrecError, named
from threadrec.io.reading import MAX_FILE_BYTES, TOO_LARGE, open_binary, read_lines
from threadrec.sources.discussions.letters import Letter, parse_letter
from threadrec.sources.discussions.messages import Message, ThreadBuilder
from threadrec.sources.formats import FolderFormat, Format, InputKind, Item, ReadOptions
from threadrec.sources.pages import Skipped

# Pipermail leaves a text's own "From " lines as they are, so the `mailbox` module would split there.
_ENVELOPE = r"From .{0,300}? (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .{6,12} \d\d?:\d\d.{0,24}"
# Bytes of mail. More wait on disk, and no upload to a hosted app is that large.
_IN_MEMORY = 2**26
_SEPARATOR = re.compile(rf"{_ENVELOPE}\s*$".encode())
_HEADER = re.compile(rb"[!-9;-~]+:")
_ARCHIVE = re.compile(r"(\.(mbox|mbx|eml)|^\d{4}(-\w+|q\d)?\.txt|^Week-of-.*\.txt)(\.(gz|bz2|zst))?$", re.I)
_PREFIXES = re.compile(r"(?:\s*(?:((?:re|aw|sv|antw)(?:\[\d+\])?\s?:)|\[[^\[\]]{1,40}\]))*", re.IGNORECASE)
_Mails = Iterator[tuple[str, bytes]]
_DAY = 86_400
_DAYS_FOR_REPLY = 60
_DAYS_FOR_SAME_SUBJECT = 5  # Pipermail drops the "Re:". A weekly report is no reply to the last.


@dataclass(frozen=True, slots=True)
class _Heading:
    """What is kept in memory of a mail until its thread is known."""

    id: str
    references: tuple[str, ...]
    subject: str
    is_reply: bool
    time: float


def read_mbox(stream: io.BufferedReader, name: str, options: ReadOptions) -> Iterator[Item]:
    return _read([_mails(stream, name)], name, options)


def read_folder(files: list[Path], name: str, options: ReadOptions) -> Iterator[Item]:
    """The files as one archive, so that a thread goes on from month to month."""

    def mails(file: Path) -> _Mails:
        with open_binary(file) as stream:
            yield from _mails(stream, str(file))

    return _read(map(mails, files), name, options)


def _files(folder: Path) -> list[Path]:
    """The mails of a Maildir and of its subfolders, such as `.Sent`; else the folder's archives."""
    boxes = [box for root in ("", ".*/") for part in ("cur", "new") for box in folder.glob(root + part)]
    files = [file for box in boxes if box.is_dir() for file in box.iterdir()]
    files = files or [file for file in folder.iterdir() if _ARCHIVE.search(file.name)]
    return sorted(file for file in files if file.is_file() and not file.name.startswith("."))


FORMAT = Format(
    kind=InputKind.DISCUSSIONS,
    start=re.compile(rf"\s*{_ENVELOPE}[\r\n]+[\w-]+:|(?:Return-Path|Delivered-To|Received|Message-I[Dd]): "),
    name=re.compile(r"\.(mbox|mbx|eml)(\.(gz|bz2|zst))?$", re.IGNORECASE),
    read=read_mbox,
)
FOLDER = FolderFormat(files=_files, read=read_folder)


def _mails(stream: io.BufferedReader, name: str) -> _Mails:
    """The place and bytes of each mail of an mbox. A file that starts with a header is one mail."""
    mail, start, is_mbox = bytearray(), 1, True
    lines = chain(read_lines(stream, name), [b""])
    line = next(lines).removeprefix(b"\xef\xbb\xbf")
    for number, following in enumerate(lines, 1):
        opens = line.startswith(b"From ") and bool(_HEADER.match(following))
        if not mail and line.strip():
            start, is_mbox = number, opens
            if not (opens or _HEADER.match(line)):
                raise ThreadrecError(
                    f'{name}:{number}: not a mail archive, which starts with a "From " line and a header, '
                    "in an encoding such as UTF-8 and with a line feed after each line"
                )
        elif opens and is_mbox and _separates(line, mail):
            yield f"{name}:{start}", bytes(mail)
            mail, start = bytearray(), number
        if mail or line.strip():
            mail += line[1:] if is_mbox and line.startswith(b">From ") else line
        if len(mail) > MAX_FILE_BYTES:
            raise ThreadrecError(f"{name}:{start}: {TOO_LARGE}")
        line = following
    if mail:
        yield f"{name}:{start}", bytes(mail)


def _separates(line: bytes, above: bytearray) -> bool:
    """Whether a "From " line starts a mail: it has a date, or only a sender and a blank line above."""
    return bool(_SEPARATOR.match(line)) or (len(line.split()) <= 2 and above.endswith((b"\n\n", b"\n\r\n")))


def _read(files: Iterable[_Mails], name: str, options: ReadOptions) -> Iterator[Item]:
    """The threads of the files' mails. A damaged file costs only the rest of itself."""
    builder = ThreadBuilder(name, options, "mail")
    headings: list[_Heading] = []
    failures: list[ThreadrecError] = []
    with named(name, OSError), tempfile.SpooledTemporaryFile(_IN_MEMORY) as spool:
        for mails in files:
            try:
                for place, data in mails:
                    letter = parse_letter(data, place, options.encoding, builder.warnings)
                    headings.append(_heading(letter, headings[-1].time if headings else 0))
                    pickle.dump(letter, spool)
            except ThreadrecError as error:
                failures.append(error)
        spool.seek(0)
        yield from builder.read(_message(pickle.load(spool), thread) for thread in _threads(headings))
    yield from (Skipped(str(failure)) for failure in failures[1:])
    if failures:
        raise failures[0]


def _message(letter: Letter, thread: str) -> Message:
    title = _without_prefixes(letter.subject)[0]
    return Message(thread=thread, turn=letter.turn, place=letter.place, parents=letter.parents, title=title)


def _without_prefixes(subject: str) -> tuple[str, bool]:
    """The subject without "Re:" and a list's tag, and whether it had a "Re:"."""
    prefixes = _PREFIXES.match(subject)
    assert prefixes
    return subject[prefixes.end() :].strip(), bool(prefixes[1])


def _heading(letter: Letter, time_before: float) -> _Heading:
    subject, is_reply = _without_prefixes(letter.subject)
    time = letter.turn.timestamp.timestamp() if letter.turn.timestamp else time_before
    key = "" if subject.lower() == "(no subject)" else "".join(subject.casefold().split())
    return _Heading(letter.turn.id, letter.references, key, is_reply or bool(letter.references), time)


def _threads(headings: list[_Heading]) -> list[str]:
    """Each mail's thread, named by its earliest mail.

    Mails that share a reference belong together. One that refers to no mail in the archive joins the last
    with its subject, if that is recent.
    """
    leaders: dict[str, str] = {}

    def leader(id_: str) -> str:
        while (above := leaders.setdefault(id_, id_)) != id_:
            leaders[id_] = id_ = leaders[above]
        return id_

    known = {heading.id for heading in headings}
    by_time = sorted(headings, key=lambda heading: heading.time)
    latest: dict[str, _Heading] = {}
    for heading in by_time:
        related = list(heading.references)
        last = latest.get(heading.subject)
        days = _DAYS_FOR_REPLY if heading.is_reply else _DAYS_FOR_SAME_SUBJECT
        if heading.subject and last and known.isdisjoint(related) and heading.time - last.time <= days * _DAY:
            related.append(last.id)
        for other in related:
            leaders[leader(heading.id)] = leader(other)
        latest[heading.subject] = heading
    names: dict[str, str] = {}
    for heading in by_time:
        names.setdefault(leader(heading.id), heading.id)
    return [names[leader(heading.id)] for heading in headings]
