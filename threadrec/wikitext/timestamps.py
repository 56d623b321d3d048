"""The times in signatures, read by date formats in MediaWiki's notation, such as `H:i, j F Y`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from unicodedata import normalize
from zoneinfo import ZoneInfo

from threadrec.errors import ThreadrecError
from threadrec.wikitext.entities import INVISIBLE, SeenText, as_seen

_GAP = r"[ \t]{0,4}"
_LONGEST_DATE = 64
_BUDDHIST_ERA = 543
_CODE = re.compile(r'"[^"]*"|\\.|xkY|x[gn]|.', re.DOTALL)
_HOURS = ("H", "G")
_ANY_WEEKDAY = r"[^\d\s()\[\]{}<>|]{1,20}?"
_FIELDS = {
    "j": r"(?<!\d)(?P<day>\d\d?)",
    "d": r"(?<!\d)(?P<day>\d\d?)",
    "n": r"(?<!\d)(?P<number>\d\d?)",
    "m": r"(?<!\d)(?P<number>\d\d?)",
    "Y": r"(?<!\d)(?P<year>\d{4})(?!\d)",
    "xkY": r"(?<!\d)(?P<buddhist>\d{4})(?!\d)",
}
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+−-]) ?(\d\d?)(?:[:.]?(\d\d))?")
# Hours east of UTC. Names that two countries share count only in a wiki's own zone or its language's file.
_ABBREVIATIONS = {
    "UTC": 0, "GMT": 0, "UT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2,
    "EEST": 3, "FET": 3, "MSK": 3, "IDT": 3, "IRST": 3.5, "IRDT": 4.5, "PKT": 5, "NPT": 5.75, "ALMT": 6,
    "ICT": 7, "WIB": 7, "WITA": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
    "WAT": 1, "SAST": 2, "EST": -5, "EDT": -4, "MDT": -6, "PDT": -7,
}  # fmt: skip
_SHARED_ABBREVIATIONS = ("AST", "BST", "CDT", "CST", "IST", "MST", "PST")
# How nearly all English signatures end. It is matched along with the clock, which spares work.
_USUAL_DATE = r"(?<=(\d\d):..), (\d\d?) (\w+) (\d{4}) \(UTC\)"
# What names a zone, known or not. A time in an unknown zone must not be read in the wiki's.
_ANY_ZONE = r"[A-Z][A-Za-z]{0,3}[TZKCBA]|[\w ]{2,24} [Tt]ime|[А-Я]{3,4}|\w{2,6}(?:时间|時間)"
_HALF_A_YEAR = timedelta(days=182)


class Stamp(NamedTuple):
    """A time in a page. The offsets include the zone."""

    start: int
    end: int
    time: datetime | None
    """In UTC. None where no such time exists, or its zone is unknown."""
    zoned: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class DateStyle:
    """How a wiki writes times."""

    formats: tuple[str, ...]
    months: tuple[tuple[str, ...], ...]
    """Every name of each month, from January."""
    weekdays: tuple[str, ...] = ()
    """Needed only where nothing else tells two languages' dates apart."""
    zone: str = "UTC"
    zone_names: tuple[tuple[str, str], ...] = ()
    """Pairs of a zone's local name and its usual abbreviation or its offset, such as `+08`."""


class _Layout(NamedTuple):
    """A format cut at its clock, which is the only part that is quick to search for."""

    separator: str
    before: re.Pattern[str] | None
    after: re.Pattern[str]


class StampReader:
    """Finds the times of one style."""

    def __init__(self, style: DateStyle) -> None:
        self._zone = UTC if style.zone == "UTC" else ZoneInfo(style.zone)
        self._zone_names = {as_seen(name): usual for name, usual in style.zone_names}
        self._months = {
            form: number
            for number, names in enumerate(style.months, 1)
            for name in filter(None, map(as_seen, names))
            for form in spellings(name, name[0].upper() + name[1:])
        }
        offset = r" ?[+−-] ?\d\d?(?:[:.]?\d\d)?"
        known = _either([*_ABBREVIATIONS, *_SHARED_ABBREVIATIONS])
        bracketed = rf"(?:UTC|GMT)?{offset}|{_either(self._zone_names)}|{_ANY_ZONE}|(?i:{known})"
        bare = rf"(?:UTC|GMT){offset}|{known}"
        ending = rf"(?:{_GAP}[(（] ?(?P<zone>UTC|{bracketed}) ?[)）]| (?P<bare>{bare})\b)?"
        month = rf"(?P<month>{_either(self._months)})\.?"
        weekday = f"(?:{_either(map(as_seen, style.weekdays))})" if style.weekdays else _ANY_WEEKDAY
        fields = _FIELDS | {"F": month, "M": month, "xg": month, "D": weekday, "l": weekday}
        self._layouts = [_layout(form, fields, ending) for form in style.formats]
        separators = _either({layout.separator for layout in self._layouts})
        self._clock = re.compile(rf"({separators})(\d\d)(?!\d)(?:{_USUAL_DATE})?")

    def stamps(self, page: str) -> list[Stamp]:
        seen = SeenText(page)
        text, found, floor = seen.text, [], 0
        for clock in self._clock.finditer(text):
            usual = clock[3] and clock.start(3) >= floor and self._usual(clock)
            if reading := usual or (clock.start() > floor and self._around(text, clock, floor)):
                found.append(reading)
                floor = reading[0].end
        stamps = [stamp for stamp, _ in found]
        if not all(stamp.zoned for stamp in stamps) and self._is_signed_elsewhere(found):
            stamps = [stamp if stamp.zoned else stamp._replace(time=None) for stamp in stamps]
        if len(text) == len(page):
            return stamps
        return [Stamp(seen.in_page(a), seen.in_page(b), time, zoned) for a, b, time, zoned in stamps]

    def _is_signed_elsewhere(self, found: list[tuple[Stamp, datetime | None]]) -> bool:
        """Whether the page names only other zones than the wiki's. A time without one may then be in any."""
        zoned = [(stamp.time, local) for stamp, local in found if stamp.zoned and stamp.time and local]
        return bool(zoned) and not any(
            local - time == self._zone.utcoffset(local.replace(tzinfo=None)) for time, local in zoned
        )

    def _usual(self, clock: re.Match[str]) -> tuple[Stamp, datetime] | None:
        _, minute, hour, day, month, year = clock.groups()
        try:
            time = datetime(int(year), self._months[month], int(day), int(hour), int(minute), 0, 0, UTC)
        except (KeyError, ValueError):
            return None
        return Stamp(clock.start(3), clock.end(), time, True), time

    def _around(self, text: str, clock: re.Match[str], floor: int) -> tuple[Stamp, datetime | None] | None:
        """The stamp that a clock is part of, and its time as written."""
        hour_end = clock.start()
        if not text[hour_end - 1].isdecimal():
            return None
        hour = hour_end - 1
        # Only two digits are the hour: people sign with an IP address and no space after it.
        if hour > floor and text[hour - 1].isdecimal():
            hour -= 1
        best = None
        for separator, before, after in self._layouts:
            if separator != clock[1] or not (tail := after.match(text, clock.end(2))):
                continue
            start, parts = hour, tail.groupdict()
            if before:
                if not (head := before.search(text, max(floor, hour - _LONGEST_DATE), hour)):
                    continue
                start, parts = head.start(), parts | head.groupdict()
            zone = parts["zone"] or parts["bare"]
            local: datetime | None
            try:
                local = self._as_written(parts, int(text[hour:hour_end]), int(clock[2]))
                time = local if zone == "UTC" else self._in_utc(local, zone)
            except (ValueError, OverflowError):
                local = time = None
            if zone:
                return Stamp(start, tail.end(), time, True), local
            best = best or (Stamp(start, tail.end(), time, False), local)
        return best

    def _as_written(self, parts: dict[str, str], hour: int, minute: int) -> datetime:
        year = int(parts["year"]) if "year" in parts else int(parts["buddhist"]) - _BUDDHIST_ERA
        month = self._months[parts["month"]] if "month" in parts else int(parts["number"])
        if parts["half"] and hour <= 12:
            hour = hour % 12 + 12 * (parts["half"] in "pP")
        return datetime(year, month, int(parts["day"]), hour, minute, 0, 0, UTC)

    def _in_utc(self, local: datetime, name: str | None) -> datetime | None:
        usual = self._zone_names.get(name, name.upper()) if name else ""
        # The hour that summer time repeats has two readings, and people name the other season's zone.
        own = local.replace(tzinfo=self._zone)
        for reading in (own, own.replace(fold=1), own + _HALF_A_YEAR):
            if name is None or reading.tzname() in (name, usual):
                return local - (reading.utcoffset() or timedelta())
        if usual in _ABBREVIATIONS:
            return local - timedelta(hours=_ABBREVIATIONS[usual])
        if offset := _OFFSET.fullmatch(usual):
            size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
            return local - size if offset[1] == "+" else local + size
        return None


def spellings(*words: str) -> tuple[str, ...]:
    """The words, and their forms with accents apart from letters, which some editors save."""
    return tuple(dict.fromkeys((*words, *(normalize("NFD", word) for word in words))))


def _either(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word)))) or "(?!)"


def _layout(form: str, fields: dict[str, str], ending: str) -> _Layout:
    codes = [code for code in _CODE.findall(form) if code != "xn" and code not in INVISIBLE]
    try:
        hour = next(index for index, code in enumerate(codes) if code in _HOURS)
        minute = codes.index("i", hour)
        before, after = ("".join(_patterns(part, fields)) for part in (codes[:hour], codes[minute + 1 :]))
        groups = re.compile(before + after).groupindex
    except (StopIteration, ValueError, re.error):
        groups = {}
    if len(groups) != 3 or "day" not in groups:
        raise ThreadrecError(f"the date format {form!r} needs one hour, minute, day, month and year")
    return _Layout(
        "".join(map(_literal, codes[hour + 1 : minute])),
        re.compile(before + r"\Z") if before else None,
        re.compile(r"(?::\d\d)?(?: ?(?P<half>[apAP])\.?[mM]\b\.?)?" + after + ending),
    )


def _literal(code: str) -> str:
    return as_seen(code[1:-1] if code[0] == '"' and len(code) > 1 else code[-1])


def _patterns(codes: list[str], fields: dict[str, str]) -> Iterator[str]:
    """Patterns for a format. Spaces, commas and stops are optional, since people retype times."""
    for code in codes:
        if code in fields:
            yield fields[code]
        else:
            for character in _literal(code):
                optional = "?" if character in ",.،" else ""
                yield _GAP if character.isspace() else f"(?:{_either(spellings(character))}){optional}"
