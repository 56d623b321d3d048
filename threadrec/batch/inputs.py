"""From the command line's arguments to batches of work. How they are cut never depends on the workers."""

import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import cast

from threadrec.discussion import Thread
from threadrec.errors import ThreadrecError
from threadrec.sources.files import open_binary, unpacked
from threadrec.sources.pages import (
    STDIN,
    STDIN_NAME,
    Kind,
    Page,
    Skipped,
    is_remote,
    kind_of,
    open_page,
    page_targets,
    read_page_bytes,
)

# Large enough to spread the cost of a call to the scorer, and small enough to share out evenly.
BATCH_CHARACTERS = 250_000
BATCH_ITEMS = 250
PAGES_IN_PART = 2_000


@dataclass(frozen=True, slots=True)
class Source:
    """One file, stream or page on a wiki."""

    name: str
    kind: Kind = Kind.PAGE
    path: Path | None = None
    """Absolute, so that a worker with another working directory finds it. None for what is no plain file."""
    size: int = 0
    modified: int = 0
    stream: io.BufferedReader | None = None
    """A pipe can be opened only once."""
    remote: bool = False
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class Part:
    """What is read in one go: a dump, a file of discussions, or a run of single pages."""

    number: int
    sources: tuple[Source, ...]

    @property
    def size(self) -> int:
        return sum(source.size for source in self.sources)


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """The options that say how to read."""

    lang: str | None = None
    wiki: str | None = None
    namespaces: frozenset[str] | None = None


@dataclass(frozen=True, slots=True)
class PageBytes:
    """A page's file, for a worker to decode."""

    name: str
    data: bytes
    path: Path | None


@dataclass(frozen=True, slots=True)
class Discussion:
    """One thread from a file of flat discussions."""

    name: str
    thread: Thread


Item = PageBytes | Page | Discussion | Skipped


@dataclass(frozen=True, slots=True, kw_only=True)
class Place:
    """Where a batch stands in the run."""

    part: int
    number: int
    last: bool = False
    size: int = 0
    """The bytes of input that it accounts for."""
    interrupted: bool = False
    """Whether a file failed while it was read, which another try might mend."""


@dataclass(frozen=True, slots=True)
class Batch:
    place: Place
    items: tuple[Item, ...]
    dump: str | None = None

    @property
    def weight(self) -> int:
        """How many ordinary batches it amounts to, which is several if it holds a huge page."""
        return max(1, sum(map(_length, self.items)) // BATCH_CHARACTERS)


def find_sources(arguments: Iterable[str], wiki: str | None = None) -> list[Source]:
    """What each argument stands for. One that cannot be read becomes a source with a `problem`."""
    sources: dict[object, Source] = {}
    for argument in arguments:
        try:
            found = [_source(target, wiki) for target in page_targets([argument], wiki)]
        except ThreadrecError as error:
            found = [Source(argument, problem=str(error))]
        for source in found:
            sources.setdefault(source.path or source.name, source)
    return list(sources.values())


def _source(target: str, wiki: str | None) -> Source:
    if is_remote(target, wiki):
        return Source(target, remote=True)
    name = STDIN_NAME if target == STDIN else target
    try:
        stream = _standard_input() if target == STDIN else open_binary(target)
        status = None if target == STDIN else os.fstat(stream.fileno())
        if status is None or not stat.S_ISREG(status.st_mode):
            stream = unpacked(stream, name)
            return Source(name, kind_of(stream, name), stream=stream)
        with stream:
            kind = kind_of(unpacked(stream, name), name)
        return Source(name, kind, Path(target).absolute(), status.st_size, status.st_mtime_ns)
    except ThreadrecError as error:
        return Source(name, problem=str(error))


def _standard_input() -> io.BufferedReader:
    stream = sys.stdin.buffer
    return stream if isinstance(stream, io.BufferedReader) else io.BufferedReader(cast(io.RawIOBase, stream))


def divide(sources: Sequence[Source]) -> list[Part]:
    runs: list[tuple[Source, ...]] = []
    for single_pages, group in groupby(sources, lambda source: source.kind is Kind.PAGE):
        run, step = tuple(group), PAGES_IN_PART if single_pages else 1
        runs += [run[start : start + step] for start in range(0, len(run), step)]
    return [Part(number, run) for number, run in enumerate(runs, 1)]


def batches(part: Part, reading: Reading) -> Iterator[Batch]:
    """At least one batch. Whatever cannot be read appears in its place as a `Skipped` item."""
    dump = part.sources[0].name if part.sources[0].kind is Kind.DUMP else None
    items: list[Item] = []
    place = Place(part=part.number, number=0)
    characters = start = reached = 0
    for item, position, failed in _part_items(part, reading):
        if characters >= BATCH_CHARACTERS or len(items) >= BATCH_ITEMS:
            yield Batch(replace(place, size=reached - start), tuple(items), dump)
            items, characters, start = [], 0, reached
            place = Place(part=part.number, number=place.number + 1)
        items.append(item)
        characters, reached = characters + _length(item), position
        if failed:
            place = replace(place, interrupted=True)
    yield Batch(replace(place, last=True, size=part.size - start), tuple(items), dump)


def _part_items(part: Part, reading: Reading) -> Iterator[tuple[Item, int, bool]]:
    """Each item, the bytes of the part read so far, and whether the item stands for a file's failure."""
    start = 0
    for source in part.sources:
        try:
            for item, position in _items(source, reading):
                yield item, start + position, False
        except ThreadrecError as error:
            yield Skipped(str(error)), start + source.size, True
        start += source.size


def _items(source: Source, reading: Reading) -> Iterator[tuple[Item, int]]:
    name = source.name
    if source.problem:
        raise ThreadrecError(source.problem)
    if source.remote:  # One after another and from one process, as wikis ask.
        yield open_page(name, lang=reading.lang, wiki=reading.wiki), 0
        return
    with source.stream or open_binary(source.path or name) as stream:
        if source.kind is Kind.PAGE:
            yield PageBytes(name, read_page_bytes(stream, name), source.path), source.size
        elif source.kind is Kind.DUMP:
            from threadrec.sources.dumps import read_dump

            for page in read_dump(
                unpacked(stream, name), name, namespaces=reading.namespaces, lang=reading.lang
            ):
                yield page, stream.tell() if source.path else 0
        else:
            from threadrec.sources.discussions import parse_discussions, read_stream

            for labelled in parse_discussions(read_stream(stream, name), name):
                yield Discussion(name, labelled.thread), 0


def _length(item: Item) -> int:
    if isinstance(item, PageBytes):
        return len(item.data)
    if isinstance(item, Discussion):
        return sum(len(turn.text) + 200 for turn in item.thread.turns)  # Short turns cost as much to score.
    return len(item.text) if isinstance(item, Page) else 0
