"""What differs between wikis: namespaces, dates and templates. Each language is a file in `languages/`."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from threadrec.discussion import Thread
from threadrec.errors import ThreadrecError
from threadrec.wikitext.timestamps import DIRECTION_MARKS, DateStyle, Stamp, StampReader

__all__ = [
    "Language",
    "Stamp",
    "check_readable",
    "detect_language",
    "language_codes",
    "load_language",
    "site_language",
]

_DATA = files(__package__) / "languages"
# What ends a signature in any language: a year and a clock, in either order, and then a zone in brackets.
_ZONE = re.compile(
    r"[(（](?:[A-Z]{2,5}|[+-]\d\d(?:\d\d)?|[^\x00-\u036f]{1,8}(?: [^\x00-\u036f]{1,8}){0,2})[)）]"
)
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_CLOCK = re.compile(r"(?<![\d.:])\d\d ?[:.h] ?\d\d(?!\d)")
_LINK_PREFIX = re.compile(r"\[\[:?([^\[\]|:\n]{1,40}):")
_DATE_WIDTH = 48
_SIGNATURE_WIDTH = 250
_SAMPLE = 30


@dataclass(frozen=True, kw_only=True)
class Language:
    """The conventions of one wiki. Phrases are in lower case."""

    code: str
    dates: DateStyle
    user_namespaces: tuple[str, ...]
    """User and user talk, with their aliases and the English names, which work on every wiki."""
    contributions: tuple[str, ...]
    category_namespaces: tuple[str, ...]
    file_namespaces: tuple[str, ...]
    template_namespaces: tuple[str, ...]
    templates: tuple[tuple[str, str], ...]
    """Pairs of a template's name and its role."""
    typed_outdents: tuple[str, ...]
    closed_openers: tuple[str, ...]
    closed_closers: tuple[str, ...]
    unsigned_notices: tuple[str, ...]
    archive_words: tuple[str, ...]
    """How the titles of archive subpages start."""
    outdent_template: str | None
    """The one that a repair may insert. None where the wiki may not have it."""
    reply_marker: str

    def __hash__(self) -> int:
        return hash(self.code)

    def role(self, template_name: str) -> str | None:
        """What a template does in a discussion, such as `outdent` or `ping`."""
        name = _folded(template_name)
        while ":" in name:
            prefix, _, rest = name.partition(":")
            if prefix.rstrip() not in self._template_prefixes:
                break
            name = rest.lstrip()
        return self._roles.get(name)

    def stamps(self, text: str) -> list[Stamp]:
        """Every time in the text that has the form of a signature's, in order."""
        return self._reader.stamps(text)

    @cached_property
    def _reader(self) -> StampReader:
        return StampReader(self.dates)

    @cached_property
    def _roles(self) -> dict[str, str]:
        return {_folded(name): role for name, role in self.templates}

    @cached_property
    def _template_prefixes(self) -> frozenset[str]:
        return frozenset(map(_folded, ("subst", "safesubst", *self.template_namespaces)))

    @cached_property
    def _user_prefixes(self) -> frozenset[str]:
        specials = (name.partition(":")[0] for name in self.contributions)
        return frozenset(map(_folded, (*self.user_namespaces, *specials)))


def _folded(name: str) -> str:
    return " ".join(name.replace("_", " ").lower().split()).strip(DIRECTION_MARKS)


def _joined(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for group in groups for name in group if name))


@cache
def language_codes() -> tuple[str, ...]:
    return tuple(sorted(entry.name[:-5] for entry in _DATA.iterdir() if entry.name.endswith(".toml")))


def _known_code(code: str) -> str | None:
    """`pt-BR` and `de-formal` read as `pt` and `de`."""
    code = code.lower().replace("_", "-")
    return next((known for known in (code, code.partition("-")[0]) if known in language_codes()), None)


@cache
def _data(code: str) -> dict[str, Any]:
    return tomllib.loads((_DATA / f"{code}.toml").read_text(encoding="utf-8"))


@cache
def load_language(code: str) -> Language:
    """The conventions of the Wikipedia in that language."""
    known = _known_code(code)
    if known is None:
        raise ThreadrecError(
            f"no language has the code {code!r}; the codes are {', '.join(language_codes())}"
        )
    own, english = _data(known), _data("en")

    def with_english(table: str, key: str) -> tuple[str, ...]:
        return _joined(own.get(table, {}).get(key, ()), english[table][key])

    # Wikis copy English templates, so those names count too. One or two letters may mean anything, though.
    roles = {name: role for role, names in english["templates"].items() for name in names if len(name) > 2}
    roles |= {name: role for role, names in own.get("templates", {}).items() for name in names}
    return Language(
        code=known,
        dates=DateStyle(
            # Newsletters and visitors sign in English on every wiki.
            formats=_joined(own["dates"]["formats"], english["dates"]["formats"][:1]),
            months=merged_months(own["dates"]["months"], english["dates"]["months"]),
            zone=own["dates"]["zone"],
            zone_names=tuple(own["dates"].get("zone_names", {}).items()),
        ),
        user_namespaces=with_english("namespaces", "user"),
        contributions=_pages(
            with_english("namespaces", "special"), with_english("namespaces", "contributions")
        ),
        category_namespaces=with_english("namespaces", "category"),
        file_namespaces=with_english("namespaces", "file"),
        template_namespaces=with_english("namespaces", "template"),
        templates=tuple(roles.items()),
        typed_outdents=with_english("phrases", "outdent"),
        closed_openers=with_english("phrases", "close-top"),
        closed_closers=with_english("phrases", "close-bottom"),
        unsigned_notices=with_english("phrases", "unsigned"),
        archive_words=with_english("phrases", "archive"),
        outdent_template=own.get("outdent_template"),
        reply_marker=own.get("reply_marker", ":"),
    )


def merged_months(
    own: Sequence[Sequence[str]], other: Sequence[Sequence[str]]
) -> tuple[tuple[str, ...], ...]:
    """Both lists of month names. Where a name is in both, its meaning in the first holds."""
    taken = {name.lower(): number for number, names in enumerate(own) for name in names}
    return tuple(
        _joined(own[number], (name for name in names if taken.get(name.lower(), number) == number))
        for number, names in enumerate(other)
    )


def _pages(namespaces: Iterable[str], names: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"{namespace}:{name}" for namespace in namespaces for name in names)


def site_language(
    code: str,
    namespaces: Mapping[int, Iterable[str]],
    *,
    zone: str | None = None,
    contributions: Iterable[str] = (),
    wikipedia: bool = False,
) -> Language:
    """The conventions of a wiki or a dump, from its language code and the names of its namespaces by number.

    A language without a file is read with English dates, as MediaWiki writes them for many small wikis.
    Only a Wikipedia is taken to have the outdent template of its language.
    """
    known = _known_code(code)
    base = load_language(known or "en")
    specials, _, names = zip(*(page.partition(":") for page in base.contributions), strict=True)
    return replace(
        base,
        code=known or code or "en",
        dates=replace(base.dates, zone=zone or base.dates.zone),
        user_namespaces=_joined(namespaces.get(2, ()), namespaces.get(3, ()), base.user_namespaces),
        contributions=_pages(_joined(namespaces.get(-1, ()), specials), _joined(contributions, names)),
        category_namespaces=_joined(namespaces.get(14, ()), base.category_namespaces),
        file_namespaces=_joined(namespaces.get(6, ()), base.file_namespaces),
        template_namespaces=_joined(namespaces.get(10, ()), base.template_namespaces),
        outdent_template=base.outdent_template if wikipedia and known else None,
    )


def _signatures(text: str, most: int | None = None) -> list[str]:
    """The stretches of text that end as a signature does in any language, spread over the page."""
    zones = [zone.span() for zone in _ZONE.finditer(text)]
    found = []
    for start, end in zones[:: len(zones) // most + 1 if most else 1]:
        signature = text[max(0, start - _SIGNATURE_WIDTH) : end].rpartition("\n")[2]
        date = signature[-_DATE_WIDTH - (end - start) :]
        if _CLOCK.search(date) and _YEAR.search(date):
            found.append(signature)
    return found


def _is_dated(signature: str, language: Language) -> bool:
    stamps = language.stamps(signature[-2 * _DATE_WIDTH :])
    return bool(stamps) and stamps[-1].zoned


def _is_linked(signature: str, language: Language) -> bool:
    return any(_folded(prefix) in language._user_prefixes for prefix in _LINK_PREFIX.findall(signature))


def detect_language(text: str) -> Language:
    """The language that reads most of the page's signatures. English when nothing is signed."""
    signatures = _signatures(text, _SAMPLE)

    def score(language: Language) -> int:
        return sum(1 + _is_linked(each, language) for each in signatures if _is_dated(each, language))

    english = load_language("en")
    in_english = score(english)
    if in_english >= 1.5 * len(signatures):
        return english
    # Every language reads English signatures too, so a stray foreign one must not decide.
    best = max(map(load_language, language_codes()), key=score)
    return best if score(best) > 1.25 * in_english else english


def check_readable(text: str, language: Language, threads: Sequence[Thread]) -> None:
    """Refuse a page whose signatures we mostly cannot read, since it would seem to have nothing to fix."""
    signatures = _signatures(text, _SAMPLE)
    linked = [each for each in signatures if _LINK_PREFIX.search(each)]
    unread = [each for each in linked if not _is_dated(each, language)]
    signed = sum(turn.timestamp is not None for thread in threads for turn in thread.turns)
    if 2 * len(unread) <= len(linked) or signed >= len(_signatures(text)) / 2:
        return
    example = unread[0].rpartition("]]")[2].lstrip(")） ")[-_DATE_WIDTH:]
    likely = detect_language(text)
    advice = (
        f"try --lang {likely.code}"
        if likely.code != language.code and _is_dated(unread[0], likely)
        else "give the page's URL instead, or add its language (see docs/languages.md)"
    )
    raise ThreadrecError(
        f"cannot read signatures such as {example!r} as language {language.code!r}; {advice}"
    )
