"""The one place that says what a path, a URL or standard input is, and opens it."""

import io
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import cast

from threadrec.errors import ThreadrecError, named
from threadrec.io.decoding import wide_codec
from threadrec.io.reading import open_binary, unpacked
from threadrec.sources.discussions import convokit, discord, discourse, jsonl, mail, reddit, slack, table
from threadrec.sources.dumps import pages as dumps
from threadrec.sources.formats import FolderFormat, Format, InputKind, Item, Notice, ReadOptions
from threadrec.sources.pages import HTML, Page, PageBytes, read_page_bytes
from threadrec.sources.records import Record, read_records
from threadrec.sources.wiki.address import is_url

JSON = Format(
    kind=InputKind.DISCUSSIONS,
    start=re.compile(r'\s*(\[\s*)?\{\s*"'),
    name=re.compile(r"\.(jsonl|ndjson|json)(\.(gz|bz2|zst))?$", re.IGNORECASE),
    read=lambda stream, name, options: read_json(read_records(stream, name, options.encoding), name, options),
)
FORMATS = (
    dumps.FORMAT,
    JSON,
    mail.FORMAT,
    table.FORMAT,
)
"""The first that knows an input reads it. What none knows is a page of wikitext."""
JSON_FORMATS = (
    jsonl.FORMAT,
    reddit.FORMAT,
    discourse.FORMAT,
    discord.FORMAT,
    slack.FORMAT,
    convokit.FORMAT,
)
"""What none of these knows is a table with an object a row."""
FOLDER_FORMATS = (
    convokit.FOLDER,
    slack.FOLDER,
    mail.FOLDER,
)
"""For a folder without `*.wiki` files."""

STDIN = "-"
STDIN_NAME = "<stdin>"
_START = 4096
# A link, a heading, an indented line, or a time with its zone.
_WIKITEXT = re.compile(
    rb"\[\[[^\[\]\n]{1,200}\]\]|^==.*==\s*$|^:|\d\d[:.]\d\d[^\n(]{0,60}\([A-Z+\d]{3,5}\)", re.M
)
_NOT_A_PAGE = {
    InputKind.DUMP: "a MediaWiki XML dump, where one page is expected; "
    "`export` and `fix-indent --check` read dumps",
    InputKind.DISCUSSIONS: "flat discussions have no indentation to review or repair; "
    "`export --format wikitext` writes them indented",
}


@dataclass(frozen=True, slots=True)
class Source:
    """One file, stream, folder of discussions or page on a wiki."""

    name: str
    format: Format | FolderFormat | None = None
    """None for a page of wikitext."""
    path: Path | None = None
    """Absolute, so that a worker with another working directory finds it. None for what is no plain file."""
    size: int = 0
    modified: int = 0
    stream: io.BufferedReader | None = None
    """A pipe can be opened only once."""
    remote: bool = False
    problem: str | None = None

    @property
    def kind(self) -> InputKind:
        if isinstance(self.format, FolderFormat):
            return InputKind.DISCUSSIONS
        return self.format.kind if self.format else InputKind.PAGE

    def open(self) -> io.BufferedReader:
        if self.problem:
            raise ThreadrecError(self.problem)
        return self.stream or open_binary(self.path or self.name)


def find_sources(arguments: Iterable[str], wiki: str | None = None) -> list[Source]:
    """What each argument stands for, each once. One that cannot be read has a `problem`."""
    sources: dict[object, Source] = {}
    for argument in dict.fromkeys(arguments):
        try:
            found = _sources(argument, wiki)
        except ThreadrecError as error:
            found = [Source(argument, problem=str(error))]
        for source in found:
            sources.setdefault(_identity(source), source)
    return list(sources.values())


def stream_source(name: str, stream: io.BufferedReader) -> Source:
    """A source for an open stream. Its name is not looked up as a path or URL."""
    stream = unpacked(stream, name)
    return Source(name, _format_of(stream, name), stream=stream)


def read_items(source: Source, options: ReadOptions) -> Iterator[tuple[Item, int]]:
    """Each page or thread of a source, with the number of its bytes read so far."""
    if source.remote:  # One after another and from one process, as wikis ask.
        from threadrec.sources.wiki.site import fetch_page  # noqa: PLC0415 - slow to import

        yield fetch_page(source.name, wiki=options.wiki, lang=options.lang), 0
        return
    if isinstance(source.format, FolderFormat):
        with named(source.name, OSError):
            files = source.format.files(source.path or Path(source.name))
        yield from ((item, 0) for item in source.format.read(files, source.name, options))
        return
    with source.open() as stream:
        if source.format is None:
            yield from ((item, source.size) for item in page_items(source, stream, options))
            return
        for item in source.format.read(unpacked(stream, source.name), source.name, options):
            yield item, stream.tell() if source.path else 0


def page_items(
    source: Source, stream: io.BufferedReader, options: ReadOptions
) -> Iterator[PageBytes | Notice]:
    """The page, after a notice if it seems to be something else."""
    data = read_page_bytes(stream, source.name)
    if not source.name.lower().endswith(".wiki") and (options.columns or _is_other_text(data)):
        yield Notice(
            f"{source.name}: in no format that is known, so read as a page of wikitext; "
            "a table's name must end in .csv or .tsv"
        )
    yield PageBytes(source.name, data, source.path, options.encoding)


def read_json(lines: Iterator[tuple[str, Record]], name: str, options: ReadOptions) -> Iterator[Item]:
    """Read the objects in the format of the first. Naming one of its keys as a column makes it a table."""
    if first := next(lines, None):
        record = first[1]
        is_table = "turns" not in record and any(heading in record for _, heading in options.columns)
        known = (each.read for each in JSON_FORMATS if not is_table and each.knows(record))
        yield from next(known, table.read_objects)(chain([first], lines), name, options)


def open_page(source: Source, options: ReadOptions) -> Page:
    """Read a source that must be one page."""
    if source.kind is not InputKind.PAGE:
        raise ThreadrecError(f"{source.name}: {_NOT_A_PAGE[source.kind]}")
    *_, (page, _) = read_items(source, options)
    return page.decoded(options.lang) if isinstance(page, PageBytes) else cast(Page, page)


def is_remote(target: str, wiki: str | None = None) -> bool:
    return is_url(target) or (wiki is not None and target != STDIN)


def _is_other_text(data: bytes) -> bool:
    """Whether these are several lines of text without a sign of wikitext."""
    return (
        b"\0" not in data
        and not _WIKITEXT.search(data)
        and b"\n" in data.strip()
        and not HTML.match(data[:_START].decode(errors="replace"))
    )


def _identity(source: Source) -> object:
    """What two names of one file have in common, whatever links lead to it."""
    if source.path is None:
        return source.name
    with suppress(OSError):
        status = source.path.stat()
        if status.st_ino:  # Some of Windows' file systems number no files.
            return status.st_dev, status.st_ino
    return os.path.realpath(source.path)


def _sources(argument: str, wiki: str | None) -> list[Source]:
    """The argument's source. A folder gives its `*.wiki` files in order of name, or else its discussions."""
    # Unlike Path.is_dir, this leaves a locked file for `open` to explain.
    if argument == STDIN or is_remote(argument, wiki) or not os.path.isdir(argument):  # noqa: PTH112
        return [_source(argument, wiki)]
    folder = Path(argument)
    with named(argument):
        # macOS leaves a binary `._name` beside each file on other systems' disks.
        files = [f for f in folder.iterdir() if f.suffix.lower() == ".wiki" and f.name[:2] != "._"]
        if pages := sorted(str(file) for file in files if not file.is_dir()):
            return [_source(page, wiki) for page in pages]
        for each in FOLDER_FORMATS:
            if found := [file.stat() for file in each.files(folder)]:
                size, modified = sum(f.st_size for f in found), max(f.st_mtime_ns for f in found)
                return [Source(argument, each, folder.absolute(), size, modified)]
        raise ThreadrecError(
            "no *.wiki files in this folder, and no mail, Slack export or ConvoKit corpus; "
            "pass other files by name"
        )


def _source(target: str, wiki: str | None) -> Source:
    if is_remote(target, wiki):
        return Source(target, remote=True)
    name = STDIN_NAME if target == STDIN else target
    try:
        stream = _standard_input() if target == STDIN else open_binary(target)
        status = None if target == STDIN else os.fstat(stream.fileno())
        if status is None or not stat.S_ISREG(status.st_mode):
            return stream_source(name, stream)
        with stream:
            found = _format_of(unpacked(stream, name), name)
        return Source(name, found, Path(target).absolute(), status.st_size, status.st_mtime_ns)
    except ThreadrecError as error:
        return Source(name, problem=str(error))


def _standard_input() -> io.BufferedReader:
    stream = sys.stdin.buffer
    return stream if isinstance(stream, io.BufferedReader) else io.BufferedReader(cast(io.RawIOBase, stream))


def _format_of(stream: io.BufferedReader, name: str) -> Format | None:
    """Judge an unpacked stream by its start, without consuming it, and failing that by its name."""
    with named(name):
        data = stream.peek(_START)[:_START]
    if name.lower().endswith(".zip"):
        raise ThreadrecError(f"{name}: a zip archive; unpack it, and pass the folder")
    start = data.decode(wide_codec(data) or "utf-8", errors="replace").removeprefix("\ufeff")
    if HTML.match(start) and not name.lower().endswith(".eml"):  # The reader of pages says what to pass.
        return None
    known = [each for each in FORMATS if each.start.match(start)]
    return next(iter(known or [each for each in FORMATS if each.name.search(name)]), None)
