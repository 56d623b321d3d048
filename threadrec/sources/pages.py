"""One page of wikitext, from a file, standard input or a wiki."""

from __future__ import annotations

import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from threadrec.errors import ThreadrecError
from threadrec.sources.files import Encoding, decode, is_packed, named_errors, open_binary, wide_codec
from threadrec.wikitext.limits import MAX_PAGE_CHARACTERS

if TYPE_CHECKING:
    from threadrec.discussion import Thread
    from threadrec.wikitext.language import Language

STDIN = "-"
STDIN_NAME = "<stdin>"
TOO_LONG = f"longer than the limit of {MAX_PAGE_CHARACTERS:,} characters for a page"
_START = 4096
_WIDEST_CHARACTER = 4
_URL = re.compile(r"https?://", re.IGNORECASE)
_PROLOGUE = r"\s*+(?:<\?xml[^>]*+>\s*+)?(?:<!--.*?-->\s*+)*+"
_HTML = re.compile(
    _PROLOGUE + r"<(?:!doctype\s+html|(?:html|head|body)[\s>]|div class=\"[\w -]*mw-parser-output)"
    r"|From: <Saved by |MIME-Version: 1\.0",
    re.IGNORECASE | re.DOTALL,
)
_DUMP = re.compile(_PROLOGUE + r"<(?:!DOCTYPE\s+)?mediawiki[\s>\[]", re.DOTALL)
_XML_NAME = re.compile(r"\.xml(?:-p\d+p\d+)?(?:\.(?:gz|bz2|7z|xz))?$", re.IGNORECASE)
TABLE_HEADER = re.compile(r'(?=[^\n]*\btext\b)"?\w+"?(?:[,;\t]"?\w+"?)+\r?\n', re.IGNORECASE)
_DISCUSSION_LINE = re.compile(r'\s*+(?:\[\s*+)?\{\s*"(?:id|group|title|turns)"\s*:')


class Kind(Enum):
    """What a file holds."""

    PAGE = auto()
    DUMP = auto()
    DISCUSSIONS = auto()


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
    section: str | None = None
    """The heading that the URL's anchor names."""

    @property
    def source(self) -> dict[str, object]:
        """The fields that rows carry to say which revision of which page they come from."""
        if self.title is None:
            return {}
        return {key: getattr(self, key) for key in ("title", "namespace", "page_id", "revision_id")}

    def threads(self, section: str | None = None) -> list[Thread]:
        from threadrec.wikitext.reader import read_threads

        with self.named_errors():
            return read_threads(self.text, self.language, self.section if section is None else section)

    @contextmanager
    def named_errors(self) -> Iterator[None]:
        """Put the page's name before errors from the stages that know only its text."""
        try:
            yield
        except ThreadrecError as error:
            error.args = (f"{self.name}: {error}",)
            raise


@dataclass(frozen=True, slots=True)
class Skipped:
    """A page that gave no result."""

    message: str
    """Its name and the reason."""
    failed: bool = True
    """False where nothing went wrong, as for a dump's page that is not wikitext."""


def is_url(target: str) -> bool:
    return _URL.match(target) is not None


def is_remote(target: str, wiki: str | None = None) -> bool:
    return is_url(target) or (wiki is not None and target != STDIN)


def page_targets(arguments: Iterable[str], wiki: str | None = None) -> list[str]:
    """The arguments, each once, with every folder replaced by its `*.wiki` files in order of name."""
    targets: list[str] = []
    for argument in arguments:
        if argument in (STDIN, "") or is_remote(argument, wiki) or not _is_folder(argument):
            targets.append(argument)
            continue
        with named_errors(argument):
            # macOS leaves a binary `._name` beside each file on other systems' disks.
            files = [
                f for f in Path(argument).iterdir() if f.suffix.lower() == ".wiki" and f.name[:2] != "._"
            ]
            pages = sorted(str(file) for file in files if not file.is_dir())
        if not pages:
            raise ThreadrecError(f"{argument}: no *.wiki files in this folder; pass other files by name")
        targets += pages
    return list(dict.fromkeys(targets))


def _is_folder(argument: str) -> bool:
    try:
        return Path(argument).is_dir()
    except OSError:  # Opening it reports the cause, and costs only this file.
        return False


def kind_of(stream: io.BufferedReader, name: str) -> Kind:
    """Judge an unpacked stream by its start, without consuming it, and failing that by its name."""
    with named_errors(name):
        data = stream.peek(_START)[:_START]
    start = data.decode(wide_codec(data) or "utf-8", errors="replace").removeprefix("\ufeff")
    if _DUMP.match(start):
        return Kind.DUMP
    if _DISCUSSION_LINE.match(start):
        return Kind.DISCUSSIONS
    if name.endswith(".wiki") or _HTML.match(start):
        return Kind.PAGE
    if TABLE_HEADER.match(start):
        return Kind.DISCUSSIONS
    if _XML_NAME.search(name) or start.startswith(("<?xml", "<!DOCTYPE")):
        return Kind.DUMP  # Its reader says what is wrong with it.
    from threadrec.sources.discussions import is_discussion_file

    return Kind.DISCUSSIONS if is_discussion_file(name) else Kind.PAGE


def open_page(target: str, *, lang: str | None = None, wiki: str | None = None) -> Page:
    """Read a file, `-` for standard input, a page's URL, or the title of a page on `wiki`."""
    if is_remote(target, wiki):
        from threadrec.sources.wiki import fetch_page

        return fetch_page(target, wiki=wiki, lang=lang)
    if target == STDIN:
        return decode_page(read_page_bytes(sys.stdin.buffer, STDIN_NAME), STDIN_NAME, lang=lang)
    with open_binary(target) as stream:
        return decode_page(read_page_bytes(stream, target), target, lang=lang, path=Path(target))


def read_page_bytes(stream: BinaryIO, name: str) -> bytes:
    """The whole stream, unless no page can be that long."""
    data = bytearray()
    with named_errors(name):
        while chunk := stream.read(1 << 16):
            data += chunk
            if len(data) > (MAX_PAGE_CHARACTERS + 1) * _WIDEST_CHARACTER:
                _refuse_packed(bytes(data[:16]), name)
                _refuse_other_formats(data[:_START].decode(errors="replace"), name)
                raise ThreadrecError(f"{name}: {TOO_LONG}")
    return bytes(data)


def decode_page(data: bytes, name: str, *, lang: str | None = None, path: Path | None = None) -> Page:
    from threadrec.wikitext.language import detect_language, load_language

    _refuse_packed(data, name)
    text, encoding = decode(data, name)
    _refuse_other_formats(text[:_START], name)
    if len(text) > MAX_PAGE_CHARACTERS:
        raise ThreadrecError(f"{name}: {TOO_LONG}")
    if "\n" not in text and "\r" in text:
        text, encoding = text.replace("\r", "\n"), replace(encoding, newline="\r")
    language = load_language(lang) if lang else detect_language(text)
    return Page(name=name, text=text, language=language, encoding=encoding, path=path)


def _refuse_packed(start: bytes, name: str) -> None:
    if is_packed(start):
        raise ThreadrecError(f"{name}: a compressed file, where one page is expected; unpack it first")


def _refuse_other_formats(start: str, name: str) -> None:
    if _HTML.match(start):
        raise ThreadrecError(
            f"{name}: a page saved as HTML; pass the page's URL, "
            "or its wikitext (add ?action=raw to the URL and save that)"
        )
    if _DUMP.match(start):
        raise ThreadrecError(
            f"{name}: a MediaWiki XML dump, where one page is expected; "
            "`export` and `fix-indent --check` read dumps"
        )
    if _DISCUSSION_LINE.match(start):
        raise ThreadrecError(
            f"{name}: JSON, where wikitext is expected; `export --format wikitext` indents a flat discussion"
        )
