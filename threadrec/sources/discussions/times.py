"""Times as programs and spreadsheets write them. What could be read in two ways is an error."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from threadrec.errors import ThreadrecError
from threadrec.text import shown

_ADVICE = "write it like 2019-06-04T09:00:00Z"
_MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "nat", "none", "null", "\\n", "unknown"})
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_NAMED_OFFSET = re.compile(r"(?:UTC|GMT) ?(?=[+-]\d)", re.IGNORECASE)
_LONGEST = 80
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


def parse_times(values: Sequence[str | None], places: Sequence[str]) -> list[datetime | None]:
    """One column of times, in UTC. A time without a zone is taken to be in UTC."""
    cleaned = [" ".join((value or "").split()) for value in values]
    day_first = _day_comes_first(cleaned, places)
    times: list[datetime | None] = []
    for value, place in zip(cleaned, places, strict=True):
        try:
            times.append(None if value.lower() in _MISSING else _parse(value, day_first))
        except (ValueError, ArithmeticError):
            raise ThreadrecError(f"{place}: cannot read the time {shown(value)}; {_ADVICE}") from None
    return times


def _day_comes_first(values: Sequence[str], places: Sequence[str]) -> bool:
    """Whether 04/06/2019 is in June. One date such as 25/06/2019 settles it for the column."""
    dates = [(m, p) for v, p in zip(values, places, strict=True) if (m := _DAY_AND_MONTH.search(v))]
    for date, _ in dates:
        if max(int(date[1]), int(date[3])) > 12:
            return int(date[1]) > 12
    for date, place in dates:
        if date[2] != "." and int(date[1]) != int(date[3]):  # only the day leads a dotted date
            raise ThreadrecError(f"{place}: {date[0]} could be day/month or month/day; {_ADVICE}")
    return True


def _parse(value: str, day_first: bool) -> datetime:
    if len(value) > _LONGEST:
        raise ValueError(value)
    if _NUMBER.fullmatch(value):
        return _from_number(value)
    try:
        time = datetime.fromisoformat(value)
    except ValueError:
        time = _from_words(value, day_first)
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def _from_number(value: str) -> datetime:
    """The sizes that these forms have for any date since 1974 do not overlap."""
    number = float(value.replace(",", "."))
    if len(value) in (8, 14) and value.isdigit():  # 20190604, and MediaWiki's 20190604090000
        return datetime.strptime(value.ljust(14, "0"), "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    if 25_569 <= number < 73_051:  # a spreadsheet's count of days, 1970 to 2099
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / per_second < 10**10:
            return _UNIX_EPOCH + timedelta(seconds=number / per_second)
    raise ValueError(value)


def _from_words(value: str, day_first: bool) -> datetime:
    from dateutil import parser  # noqa: PLC0415 - slow to import

    def year_first(date: re.Match[str]) -> str:
        day, month = (date[1], date[3]) if day_first else (date[3], date[1])
        year = datetime.strptime(date[4], "%y").year if len(date[4]) == 2 else int(date[4])
        return f"{datetime(year, int(month), int(day)):%Y-%m-%d}"

    def offset(zone: str | None, seconds: int | None) -> int | None:
        if zone and seconds is None:  # CST, IST and BST each name several zones
            raise ValueError(zone)
        return seconds

    value = _DAY_AND_MONTH.sub(year_first, value).replace("(UTC)", "UTC")
    value = _NAMED_OFFSET.sub("", value)  # dateutil would read UTC+2 as POSIX does, two hours west
    with suppress(ValueError):
        return datetime.fromisoformat(value)  # many times quicker, and enough for most spreadsheets
    # A part that is missing comes from the default, so two defaults expose it.
    first, second = (
        parser.parse(value, default=default, tzinfos=offset)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if first != second:
        raise ValueError(value)
    return first
