"""What an input format provides, and what its reader yields."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from threadrec.discussion import LabelledThread, Thread
from threadrec.sources.pages import Page, PageBytes, Skipped


class InputKind(Enum):
    """What an input holds."""

    PAGE = auto()
    DUMP = auto()
    DISCUSSIONS = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadOptions:
    """The options that say how to read."""

    lang: str | None = None
    wiki: str | None = None
    namespaces: frozenset[str] | None = None
    columns: tuple[tuple[str, str], ...] = ()
    """For a table, pairs of a field and the heading of its column."""
    encoding: str | None = None


@dataclass(frozen=True, slots=True)
class Discussion:
    """One thread from a file of flat discussions."""

    name: str
    labelled: LabelledThread

    @property
    def thread(self) -> Thread:
        return self.labelled.thread


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that the user should know about an input that was read all the same."""

    message: str


Item = PageBytes | Page | Discussion | Skipped | Notice


@dataclass(frozen=True, slots=True, kw_only=True)
class Format:
    """An input format: how to know it, and how to read it."""

    kind: InputKind
    start: re.Pattern[str]
    """Matches at the start of its text."""
    name: re.Pattern[str]
    """Is found in its file's name. This counts only where no format knows the text."""
    read: Callable[[io.BufferedReader, str, ReadOptions], Iterator[Item]]
    """Takes the unpacked stream and its name."""
