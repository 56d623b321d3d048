"""The one place that says what a path, a URL or standard input is, and opens it."""

import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from threadrec.errors import ThreadrecError, named
from threadrec.io.decoding import wide_codec
from threadrec.io.reading import open_binary, unpacked
from threadrec.sources.discussions import jsonl, table
from threadrec.sources.dumps import pages as dumps
from threadrec.sources.formats import Format, InputKind, Item, ReadOptions
from threadrec.sources.pages import HTML, Page, PageBytes, read_page_bytes
from threadrec.sources.wiki.address import is_url

FORMATS = (
    dumps.FORMAT,
    jsonl.FORMAT,
    table.FORMAT,
)
"""The first that knows an input reads it. What none knows is a page of wikitext."""

STDIN = "-"
STDIN_NAME = "<stdin>"
_START = 4096
_NOT_A_PAGE = {
    InputKind.DUMP: "a MediaWiki XML dump, where one page is expected; "
    "`export` and `fix-indent --check` read dumps",
    InputKind.DISCUSSIONS: "flat discussions have no indentation to review or repair; "
    "`export --format wikitext` writes them indented",
}


@dataclass(frozen=True, slots=True)
class Source:
    """One file, stream or page on a wiki."""

    name: str
    format: Format | None = None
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
            found = [_source(target, wiki) for target in _targets(argument, wiki)]
        except ThreadrecError as error:
            found = [Source(argument, problem=str(error))]
        for source in found:
            sources.setdefault(source.path or source.name, source)
    return list(sources.values())


def read_items(source: Source, options: ReadOptions) -> Iterator[tuple[Item, int]]:
    """Each page or thread of a source, with the number of its bytes read so far."""
    if source.remote:  # One after another and from one process, as wikis ask.
        from threadrec.sources.wiki.site import fetch_page  # noqa: PLC0415 - slow to import

        yield fetch_page(source.name, wiki=options.wiki, lang=options.lang), 0
        return
    with source.open() as stream:
        if source.format is None:
            yield PageBytes(source.name, read_page_bytes(stream, source.name), source.path), source.size
            return
        for item in source.format.read(unpacked(stream, source.name), source.name, options):
            yield item, stream.tell() if source.path else 0


def open_page(source: Source, options: ReadOptions) -> Page:
    """Read a source that must be one page."""
    if source.kind is not InputKind.PAGE:
        raise ThreadrecError(f"{source.name}: {_NOT_A_PAGE[source.kind]}")
    ((page, _),) = read_items(source, options)
    return page.decoded(options.lang) if isinstance(page, PageBytes) else cast(Page, page)


def is_remote(target: str, wiki: str | None = None) -> bool:
    return is_url(target) or (wiki is not None and target != STDIN)


def _targets(argument: str, wiki: str | None) -> list[str]:
    """The argument, or for a folder its `*.wiki` files in order of name."""
    # Unlike Path.is_dir, this leaves a locked file for `open` to explain.
    if argument == STDIN or is_remote(argument, wiki) or not os.path.isdir(argument):  # noqa: PTH112
        return [argument]
    with named(argument):
        # macOS leaves a binary `._name` beside each file on other systems' disks.
        files = [f for f in Path(argument).iterdir() if f.suffix.lower() == ".wiki" and f.name[:2] != "._"]
        if pages := sorted(str(file) for file in files if not file.is_dir()):
            return pages
        raise ThreadrecError("no *.wiki files in this folder; pass other files by name")


def _source(target: str, wiki: str | None) -> Source:
    if is_remote(target, wiki):
        return Source(target, remote=True)
    name = STDIN_NAME if target == STDIN else target
    try:
        stream = _standard_input() if target == STDIN else open_binary(target)
        status = None if target == STDIN else os.fstat(stream.fileno())
        if status is None or not stat.S_ISREG(status.st_mode):
            stream = unpacked(stream, name)
            return Source(name, _format_of(stream, name), stream=stream)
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
    start = data.decode(wide_codec(data) or "utf-8", errors="replace").removeprefix("\ufeff")
    if HTML.match(start):  # The reader of pages says what to pass instead.
        return None
    known = [each for each in FORMATS if each.start.match(start)]
    return next(iter(known or [each for each in FORMATS if each.name.search(name)]), None)
