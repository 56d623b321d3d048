"""The times in signatures, read by date formats in MediaWiki's notation, such as `H:i, j F Y`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from unicodedata import normalize
from zoneinfo import ZoneInfo

from threadrec.errors import ThreadrecError

DIRECTION_MARKS = "\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069\u061c"
_GAP = rf"(?:[ \t\xa0\u202f\u3000{DIRECTION_MARKS}]|&nbsp;|&lrm;|&rlm;){{0,4}}"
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
_OFFSET = re.compile(r"(?:UTC|GMT)?([+−-])(\d\d?):?(\d\d)?")
# Hours east of UTC. The wiki's own zone is asked first, so IST is right in both Israel and India.
_ABBREVIATIONS = {
    "UTC": 0, "GMT": 0, "UT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2,
    "EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip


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
    """Pairs of a zone's local name and its usual abbreviation."""


class _Layout(NamedTuple):
    """A format cut at its clock, which is the only part that is quick to search for."""

    separator: str
    before: re.Pattern[str] | None
    after: re.Pattern[str]


class StampReader:
    """Finds the times of one style."""

    def __init__(self, style: DateStyle) -> None:
        self._zone = None if style.zone == "UTC" else ZoneInfo(style.zone)
        self._zone_names = dict(style.zone_names)
        self._months = {
            form: number
            for number, names in enumerate(style.months, 1)
            for name in names
            for form in spellings(name, name[0].upper() + name[1:])
        }
        zones = _either(self._zone_names) + r"|(?:UTC|GMT)?[+−-]\d\d?(?::?\d\d)?|[A-Z][A-Za-z]{0,3}[TZKCBA]"
        ending = rf"(?:{_GAP}[(（](?P<zone>{zones})[)）]| (?P<bare>UTC|GMT)\b)?"
        month = rf"(?P<month>{_either(self._months)})\.?"
        weekday = f"(?:{_either(style.weekdays)})" if style.weekdays else _ANY_WEEKDAY
        fields = _FIELDS | {"F": month, "M": month, "xg": month, "D": weekday, "l": weekday}
        self._layouts = [_layout(form, fields, ending) for form in style.formats]
        separators = _either({layout.separator for layout in self._layouts})
        self._clock = re.compile(rf"({separators})(\d\d)(?!\d)")

    def stamps(self, text: str) -> list[Stamp]:
        found = []
        floor = 0
        for clock in self._clock.finditer(text):
            if clock.start() > floor and (stamp := self._around(text, clock, floor)):
                found.append(stamp)
                floor = stamp.end
        return found

    def _around(self, text: str, clock: re.Match[str], floor: int) -> Stamp | None:
        hour_end = clock.start()
        if not text[hour_end - 1].isdecimal():
            return None
        hour = hour_end - 1
        # Only two digits are the hour: people sign with an IP address and no space after it.
        if hour > floor and text[hour - 1].isdecimal():
            hour -= 1
        best = None
        for separator, before, after in self._layouts:
            if separator != clock[1] or not (tail := after.match(text, clock.end())):
                continue
            start, parts = hour, tail.groupdict()
            if before:
                if not (head := before.search(text, max(floor, hour - _LONGEST_DATE), hour)):
                    continue
                start, parts = head.start(), parts | head.groupdict()
            zone = parts["zone"] or parts["bare"]
            time = self._time(parts, int(text[hour:hour_end]), int(clock[2]), zone)
            stamp = Stamp(start, tail.end(), time, bool(zone))
            if zone:
                return stamp
            best = best or stamp
        return best

    def _time(self, parts: dict[str, str], hour: int, minute: int, zone: str | None) -> datetime | None:
        year = int(parts["year"]) if "year" in parts else int(parts["buddhist"]) - _BUDDHIST_ERA
        month = self._months[parts["month"]] if "month" in parts else int(parts["number"])
        try:
            local = datetime(year, month, int(parts["day"]), hour, minute, tzinfo=UTC)
            if zone == "UTC":
                return local
            offset = self._offset(local, zone and self._zone_names.get(zone, zone))
            return None if offset is None else local - offset
        except (ValueError, OverflowError):
            return None

    def _offset(self, local: datetime, name: str | None) -> timedelta | None:
        # The hour that summer time repeats has two readings, and the abbreviation tells them apart.
        for fold in (0, 1):
            reading = local.replace(tzinfo=self._zone or UTC, fold=fold)
            if name is None or name == reading.tzname():
                return reading.utcoffset()
        assert name is not None
        if name in _ABBREVIATIONS:
            return timedelta(hours=_ABBREVIATIONS[name])
        if offset := _OFFSET.fullmatch(name):
            size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
            return size if offset[1] == "+" else -size
        return None


def spellings(*words: str) -> tuple[str, ...]:
    """The words, and their forms with accents apart from letters, which some editors save."""
    return tuple(dict.fromkeys((*words, *(normalize("NFD", word) for word in words))))


def _either(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word)))) or "(?!)"


def _layout(form: str, fields: dict[str, str], ending: str) -> _Layout:
    codes = [code for code in _CODE.findall(form) if code != "xn" and code not in DIRECTION_MARKS]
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
        re.compile(r"(?::\d\d)?" + after + ending),
    )


def _literal(code: str) -> str:
    return code[1:-1] if code[0] == '"' and len(code) > 1 else code[-1]


def _patterns(codes: list[str], fields: dict[str, str]) -> Iterator[str]:
    """Patterns for a format. Spaces, commas and stops are optional, since people retype times."""
    for code in codes:
        if code in fields:
            yield fields[code]
        else:
            for character in _literal(code):
                optional = "?" if character in ",.،" else ""
                yield _GAP if character.isspace() else f"(?:{_either(spellings(character))}){optional}"
