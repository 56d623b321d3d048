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
from threadrec.wikitext.timestamps import DIRECTION_MARKS, DateStyle, Stamp, StampReader, spellings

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
_ZONE = re.compile(r"\((?:[A-Z]{2,5}|[+-]\d\d(?:\d\d)?|[^\x00-\u036f]{1,8}(?: [^\x00-\u036f]{1,8}){0,2})\)")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_CLOCK = re.compile(r"(?<![\d.:])\d\d ?[:.h] ?\d\d(?!\d)")
# Some dates are written in letters. The links to a user's page and talk page then give a signature away.
_TWIN_LINKS = re.compile(r":([^\[\]|:]{1,40})\|.{1,80}:\1\|")
_LINK_PREFIX = re.compile(r"\[\[:?([^\[\]|:\n]{1,40}):")
_OTHER_CODES = {"no": "nb", "simple": "en"}
_DATE_WIDTH = 48
_SIGNATURE_WIDTH = 250
_SAMPLE = 30
_LEAST_FOREIGN = 0.2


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
    """What the title of an archive's subpage holds."""
    archive_templates: tuple[str, ...]
    outdent_template: str | None
    """The one that a repair may insert. None where the wiki may not have it."""
    reply_marker: str

    def __hash__(self) -> int:
        return hash(self.code)

    def role(self, template_name: str) -> str | None:
        """What a template does in a discussion, such as `outdent` or `ping`."""
        return self._roles.get(self.template_key(template_name))

    def template_key(self, template_name: str) -> str:
        """The name in lower case, without `subst:` or its namespace."""
        name = _folded(template_name)
        while ":" in name:
            prefix, _, rest = name.partition(":")
            if prefix.rstrip() not in self._template_prefixes:
                break
            name = rest.lstrip()
        return name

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
    code = _OTHER_CODES.get(code, code)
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
        return _joined(spellings(*own.get(table, {}).get(key, ())), english[table][key])

    # Wikis copy English templates, so those names count too. One or two letters may mean anything, though.
    roles = {name: role for role, names in english["templates"].items() for name in names}
    roles = {name: role for name, role in roles.items() if len(name) > 2 or not name.isalpha()}
    roles |= {name: role for role, names in own.get("templates", {}).items() for name in names}
    return Language(
        code=known,
        dates=DateStyle(
            # Newsletters and visitors sign in English on every wiki.
            formats=_joined(own["dates"]["formats"], english["dates"]["formats"][:1]),
            months=merged_months(own["dates"].get("months", [()] * 12), english["dates"]["months"]),
            weekdays=tuple(own["dates"].get("weekdays", ())),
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
        archive_templates=_joined(own.get("archive_templates", ()), english["archive_templates"]),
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


def _signatures(text: str) -> tuple[int, list[str]]:
    """What ends as a signature does in any language: the number in today's English, and the rest's text."""
    english, others = 0, []
    months = _english_months()
    for zone in _ZONE.finditer(text):
        start, end = zone.span()
        if zone[0] == "(UTC)" and text.endswith(months, 0, max(0, start - len(" 2001 "))):
            english += 1
            continue
        signature = text[max(0, start - _SIGNATURE_WIDTH) : end].rpartition("\n")[2]
        date = signature.removesuffix(zone[0])[-_DATE_WIDTH:]
        ends_line = text[end : end + 1] in "\r\n"
        if (_CLOCK.search(date) and _YEAR.search(date)) or (ends_line and _TWIN_LINKS.search(signature)):
            others.append(signature)
    return english, others


@cache
def _english_months() -> tuple[str, ...]:
    return tuple(f" {names[0]}" for names in load_language("en").dates.months)


def _sample(signatures: list[str]) -> list[str]:
    return signatures[:: len(signatures) // _SAMPLE + 1]


def _is_dated(signature: str, language: Language) -> bool:
    stamps = language.stamps(signature[-2 * _DATE_WIDTH :])
    return bool(stamps) and stamps[-1].zoned


def _prefixes(signature: str) -> set[str]:
    return set(map(_folded, _LINK_PREFIX.findall(signature)))


def _fit(signature: str, language: Language) -> tuple[bool, bool, int, bool]:
    """Whether the date and the link are read, and then what parts the languages that read both."""
    stamps = language.stamps(signature)
    if not stamps or not stamps[-1].zoned:
        return False, False, 0, False
    prefixes = _prefixes(signature)
    linked = not prefixes or not prefixes.isdisjoint(language._user_prefixes)
    usual = prefixes & language._user_prefixes
    if language.user_namespaces[0] != "User":
        usual -= load_language("en")._user_prefixes
    commas = signature.count(",", stamps[-1].start) == language.dates.formats[0].count(",")
    return True, linked, len(usual), commas


def detect_language(text: str) -> Language:
    """The language that reads most of the page's signatures. English when nothing is signed."""
    english = load_language("en")
    plain, others = _signatures(text)
    sample = _sample(others)
    foreign = [each for each in sample if not _fit(each, english)[1]]
    # Every language reads English signatures too, so a minority decides, but not a stray quotation.
    if not foreign or len(foreign) / len(sample) * len(others) < _LEAST_FOREIGN * (plain + len(others)):
        return english

    def total_fit(language: Language) -> list[int]:
        return [sum(column) for column in zip(*(_fit(each, language) for each in foreign), strict=True)]

    prefixes = set().union(*map(_prefixes, foreign))
    languages = [english, *map(load_language, language_codes())]
    # Compiling a language's dates is the slow part, so those whose namespaces appear go first.
    likely = [each for each in languages if prefixes & (each._user_prefixes - english._user_prefixes)]
    for candidates in ([english, *likely], languages):
        best = max(candidates, key=total_fit)
        if 2 * sum(_fit(each, best)[:2] > _fit(each, english)[:2] for each in foreign) >= len(foreign):
            return best
    return english


def check_readable(
    text: str, language: Language, threads: Sequence[Thread], section: str | None = None
) -> None:
    """Refuse a page whose signatures we mostly cannot read, since it would seem to have nothing to fix."""
    dated = sum(turn.timestamp is not None for thread in threads for turn in thread.turns)
    if section and dated:  # one section's turns would fall short of the whole page's signatures
        return
    plain, others = _signatures(text)
    if 2 * dated >= plain + len(others):
        return
    # Prose has times and zones too, but seldom just after a link.
    linked = [each for each in others if _LINK_PREFIX.search(each)]
    sample = _sample(linked)
    unread = [each for each in sample if not _is_dated(each, language)]
    if not unread or 2 * len(unread) / len(sample) * len(linked) <= plain + len(linked):
        return
    example = unread[0].rpartition("]]")[2].lstrip(")） ")[-_DATE_WIDTH:]
    likely = detect_language(text)
    advice = (
        f"try --lang {likely.code}"
        if likely.code != language.code and _is_dated(unread[0], likely)
        else "for a file, pass the page's URL instead, so that the wiki can tell how it writes dates"
    )
    raise ThreadrecError(
        f"cannot read signatures such as {example!r} as language {language.code!r}; {advice}"
    )
