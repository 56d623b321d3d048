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


@dataclass(frozen=True, slots=True)
class Discussion:
    """One thread from a file of flat discussions."""

    name: str
    labelled: LabelledThread

    @property
    def thread(self) -> Thread:
        return self.labelled.thread


Item = PageBytes | Page | Discussion | Skipped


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
