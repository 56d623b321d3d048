"""The pages of a MediaWiki XML dump or Special:Export file, each at its latest revision."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import cached_property

from threadrec.errors import ThreadrecError, named
from threadrec.io.decoding import wide_codec
from threadrec.sources.dumps.parser import DumpParser, Record, integer
from threadrec.sources.dumps.wikimedia import settings_of
from threadrec.sources.formats import Format, InputKind, Notice, ReadOptions
from threadrec.sources.pages import PROLOGUE, TOO_LONG, Page, Skipped
from threadrec.text import title_key
from threadrec.wikitext.language import Language, load_language, site_language
from threadrec.wikitext.users import user_links

PROJECT_NAMESPACE = 4
"""Village pumps, noticeboards and deletion debates are here. The talk namespaces are the odd ones."""

_CHUNK = 1 << 16
_OTHER_ARCHIVES = (b"7z\xbc\xaf", b"\xfd7zXZ", b"PK\x03\x04")
_SIGNATURE = 300  # characters before a time in which to look for its user link
_LINK_THEN_ZONE = re.compile(r"\]\][^\[\]\n]{0,80}\d\d[^\[\]\n(]{0,12}\([^\[\]\n()]{1,20}\)")
_REDIRECT = re.compile(r"\A#[^\[\n]*\[\[[^\]\n]*\]\]")


def read_dump(
    stream: io.BufferedReader, name: str, options: ReadOptions
) -> Iterator[Page | Skipped | Notice]:
    """Stream the pages of unpacked XML. Namespaces are chosen by number, by name, or as `all`."""
    start = stream.peek(8)
    if not start:
        raise ThreadrecError(f"{name}: empty, where a dump is expected")
    if start.startswith(_OTHER_ARCHIVES):
        raise ThreadrecError(f"{name}: only gzip, bzip2 and zstd are unpacked; pipe the XML in, and pass -")
    codec = wide_codec(start)
    chunks: Iterator[bytes] = iter(lambda: stream.read1(_CHUNK), b"")
    if codec:  # As PowerShell saves what it downloads.
        chunks = (text.encode() for text in codecs.iterdecode(chunks, codec, errors="replace"))
    dump = _Dump(options.namespaces, options.lang, "utf-8" if codec else None)
    with named(name):
        for record in _once_each(dump.wanted_among(dump.parser.records(chunks))):
            yield dump.page(record, name)
    if dump.left_out:
        yield dump.notice(name)


def _once_each(records: Iterator[Record]) -> Iterator[Record]:
    """The records with each run of one page as its latest. History dumps cut a long page into several."""
    held = None
    try:
        for record in records:
            if held and held.latest and record.latest and held.page == record.page:
                held = record if record.latest.age >= held.latest.age else held
                continue
            if held:
                yield held
            held = record
    except (ThreadrecError, OSError):
        if held:  # a whole page, although what follows it is damaged
            yield held
        raise
    if held:
        yield held


class _Dump:
    """What `<siteinfo>` settles. It precedes the first page, so each part is worked out on first use."""

    def __init__(self, namespaces: frozenset[str] | None, lang: str | None, encoding: str | None) -> None:
        self.choice, self.lang = namespaces, lang
        self.left_out: set[int] = set()
        """The namespaces not chosen in which a signature was seen."""
        self.parser = DumpParser(self.is_read, encoding)
        self.site = self.parser.site

    @cached_property
    def language(self) -> Language:
        settings = settings_of(self.site.base)
        names = {number: [name] for number, name in self.site.namespaces.items()}
        names.setdefault(2, []).extend(settings.user_aliases)
        code = load_language(self.lang).code if self.lang else self.site.language
        return site_language(code, names, zone=settings.zone, wikipedia=settings.is_wikipedia)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {"main": 0} | {
            title_key(name): number for number, name in self.site.namespaces.items() if name
        }

    @cached_property
    def chosen(self) -> frozenset[int]:
        chosen = set()
        for name in sorted(self.choice or ()):
            number = self.numbers.get(title_key(name), integer(name))
            if number is None:
                known = ", ".join(
                    f"{n} {each or 'Main'}" for n, each in self.site.namespaces.items() if n >= 0
                )
                raise ThreadrecError(f"no namespace is called {name!r}; this dump has: {known or 'no names'}")
            chosen.add(number)
        return frozenset(chosen)

    def namespace(self, record: Record) -> int:
        number = integer(record.fields.get("ns"))
        if number is None:  # Dumps from before 2012 have only the title to go by.
            prefix, colon, _ = record.fields.get("title", "").partition(":")
            return self.numbers.get(title_key(prefix), 0) if colon else 0
        return number

    def wanted(self, record: Record) -> bool:
        number = self.namespace(record)
        if self.choice is None:
            return number == PROJECT_NAMESPACE or (number > 0 and number % 2 == 1)
        return "all" in self.choice or number in self.chosen

    def is_read(self, record: Record) -> bool:
        return self.wanted(record) or self.namespace(record) not in self.left_out

    def wanted_among(self, records: Iterator[Record]) -> Iterator[Record]:
        """The records in the chosen namespaces. The others are only looked through for a signature."""
        for record in records:
            if self.wanted(record) or (record.damage and "title" not in record.fields):
                yield record
            elif record.latest and self.is_signed(record.latest.fields.get("text", "")):
                self.left_out.add(self.namespace(record))

    def is_signed(self, text: str) -> bool:
        # Articles make up most of a dump, and this first test is several times quicker than reading times.
        return bool(_LINK_THEN_ZONE.search(text)) and any(
            stamp.zoned and user_links(text, self.language, max(0, stamp.start - _SIGNATURE), stamp.start)
            for stamp in self.language.stamps(text)
        )

    def notice(self, dump_name: str) -> Notice:
        numbers = sorted(self.left_out)
        names = (f"{n} {self.site.namespaces.get(n, '') if n else 'Main'}".rstrip() for n in numbers)
        return Notice(
            f"{dump_name}: left out namespaces with signatures: {', '.join(names)}; "
            f"read them with --namespace {','.join(map(str, numbers))}"
        )

    def page(self, record: Record, dump_name: str) -> Page | Skipped:
        title = record.fields.get("title") or "(no title)"
        place, revision = f"{dump_name}: {title}", record.latest
        if record.damage:
            return Skipped(f"{place}: {record.damage}")
        if revision is None:
            return Skipped(f"{place}: has no revision", failed=False)
        text, model = revision.fields.get("text", ""), revision.fields.get("model") or "wikitext"
        if model != "wikitext":
            return Skipped(f"{place}: holds {model}, not wikitext", failed=False)
        if revision.too_long:
            return Skipped(f"{place}: {TOO_LONG}")
        if "deleted" in revision.text_attributes:
            return Skipped(f"{place}: the text of its latest revision is hidden", failed=False)
        if not text and integer(revision.text_attributes.get("bytes")):
            return Skipped(f"{place}: its text is left out, as in a stub dump", failed=False)
        # `#REDIRECT` has a word of its own in each language, and is no comment.
        if "redirect" in record.fields:
            text = _REDIRECT.sub("", text)
        return Page(
            name=title,
            text=text,
            language=self.language,
            title=title,
            namespace=self.namespace(record),
            page_id=integer(record.fields.get("id")),
            revision_id=integer(revision.fields.get("id")),
        )


FORMAT = Format(
    kind=InputKind.DUMP,
    # Of other XML, the reader says what is wrong with it.
    start=re.compile(PROLOGUE + r"<(?:!DOCTYPE\s+)?mediawiki[\s>\[]|<\?xml|<!DOCTYPE", re.DOTALL),
    name=re.compile(r"\.xml(?:-p\d+p\d+)?(?:\.(?:gz|bz2|zst|7z|xz))?$", re.IGNORECASE),
    read=read_dump,
)
