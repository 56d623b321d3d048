"""One page of wikitext, and reading it from a file."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

from threadrec.discussion import Thread
from threadrec.errors import ThreadrecError, named
from threadrec.io.decoding import Encoding, decode
from threadrec.io.reading import is_packed
from threadrec.wikitext.detection import detect_language
from threadrec.wikitext.language import Language, load_language
from threadrec.wikitext.limits import MAX_PAGE_CHARACTERS
from threadrec.wikitext.reader import read_threads

TOO_LONG = f"longer than the limit of {MAX_PAGE_CHARACTERS:,} characters for a page"
_START = 4096
_WIDEST_CHARACTER = 4
PROLOGUE = r"\s*+(?:<\?xml[^>]*+>\s*+)?(?>(?:<!--.*?-->\s*+)*)"
HTML = re.compile(
    PROLOGUE + r"<(?:!doctype\s+html|(?:html|head|body)[\s>]|div class=\"[\w -]*mw-parser-output)"
    r"|From: <Saved by |MIME-Version: 1\.0",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    """A page's text and where it came from."""

    name: str
    """What messages and rows call it: its path or URL as given, or its title."""
    text: str
    language: Language
    encoding: Encoding = field(default_factory=Encoding)
    path: Path | None = None
    """Set only for a page that is a file of its own."""
    title: str | None = None
    """This and the fields below are known for a page from a wiki or a dump."""
    namespace: int | None = None
    page_id: int | None = None
    revision_id: int | None = None
    revised: str | None = None
    """For a page from a wiki, the time of its revision, as in `2024-05-01T09:00:00Z`."""
    script_url: str | None = None
    """For a page from a wiki, the URL of that wiki's `index.php`."""
    section: str | None = None
    """The heading that the URL's anchor names."""

    @property
    def source(self) -> dict[str, object]:
        """The fields that rows carry to say which revision of which page they come from."""
        if self.title is None:
            return {}
        return {key: getattr(self, key) for key in ("title", "namespace", "page_id", "revision_id")}

    def threads(self, section: str | None = None) -> list[Thread]:
        with named(self.name):
            return read_threads(self.text, self.language, self.section if section is None else section)


@dataclass(frozen=True, slots=True)
class Skipped:
    """A page that gave no result."""

    message: str
    """Its name and the reason."""
    failed: bool = True
    """False where nothing went wrong, as for a dump's page that is not wikitext."""


@dataclass(frozen=True, slots=True)
class PageBytes:
    """A page's file, for a worker to decode."""

    name: str
    data: bytes
    path: Path | None
    encoding: str | None = None

    def decoded(self, lang: str | None) -> Page:
        return decode_page(self.data, self.name, lang=lang, path=self.path, encoding=self.encoding)


def read_page_bytes(stream: BinaryIO, name: str) -> bytes:
    """The whole stream, unless no page can be that long."""
    data = bytearray()
    with named(name):
        while chunk := stream.read(1 << 16):
            data += chunk
            if len(data) > (MAX_PAGE_CHARACTERS + 1) * _WIDEST_CHARACTER:
                _refuse_packed(bytes(data[:16]), name)
                _refuse_html(data[:_START].decode(errors="replace"), name)
                raise ThreadrecError(f"{name}: {TOO_LONG}")
    return bytes(data)


def decode_page(
    data: bytes, name: str, *, lang: str | None = None, path: Path | None = None, encoding: str | None = None
) -> Page:
    """The page in a file's bytes. It remembers how they were stored, so that a repair is stored alike."""
    _refuse_packed(data, name)
    text, stored = decode(data, name, encoding)
    _refuse_html(text[:_START], name)
    if len(text) > MAX_PAGE_CHARACTERS:
        raise ThreadrecError(f"{name}: {TOO_LONG}")
    if "\n" not in text and "\r" in text:
        text, stored = text.replace("\r", "\n"), replace(stored, newline="\r")
    language = load_language(lang) if lang else detect_language(text)
    return Page(name=name, text=text, language=language, encoding=stored, path=path)


def _refuse_packed(start: bytes, name: str) -> None:
    if is_packed(start):
        raise ThreadrecError(f"{name}: a compressed file, where one page is expected; unpack it first")


def _refuse_html(start: str, name: str) -> None:
    if HTML.match(start):
        raise ThreadrecError(
            f"{name}: a page saved as HTML; pass the page's URL, "
            "or its wikitext (add ?action=raw to the URL and save that)"
        )
