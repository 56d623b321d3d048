"""Times as programs and spreadsheets write them. What could be read in two ways is never passed over."""

import re
from collections.abc import Callable, Sequence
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

Warn = Callable[[str, str], object]
"""Takes a place and a message."""


class TimeColumn:
    """The times of one column. Note all, then `settle`: one date such as 25/06/2019 explains the rest."""

    def __init__(self) -> None:
        self._dates: dict[str, tuple[re.Match[str], str]] = {}
        self._order = "dmy"

    def note(self, value: str | None, place: str) -> None:
        if date := _DAY_AND_MONTH.search(_cleaned(value)):
            self._dates.setdefault(date[0], (date, place))

    def parse(self, value: str | None, place: str) -> datetime | None:
        """The time in UTC. One without a zone is taken to be in UTC."""
        value = _cleaned(value)
        try:
            return None if value.lower() in _MISSING else _parse(value, self._order)
        except (ValueError, ArithmeticError):
            raise ThreadrecError(f"{place}: cannot read the time {shown(value)}; {_ADVICE}") from None

    def settle(self, warn: Warn | None = None) -> None:
        """Decide whether 04/06/2019 is in June, or refuse to. Without `warn`, 19/06/04 is refused too."""
        dates = list(self._dates.values())
        if clear := next((date for date, _ in dates if max(int(date[1]), int(date[3])) > 12), None):
            self._order = "dmy" if int(clear[1]) > 12 else "mdy"
            self._settle_year(warn)
            return
        for date, place in dates:
            if date[2] != "." and int(date[1]) != int(date[3]):  # only the day leads a dotted date
                raise ThreadrecError(f"{place}: {date[0]} could be day/month or month/day; {_ADVICE}")

    def _settle_year(self, warn: Warn | None) -> None:
        """Where 19/06/04 may be in 2019, take the reading that puts the dates closest together."""
        dates, places = zip(*self._dates.values(), strict=True)
        leading, ending = (_span(dates, order) for order in ("ymd", self._order))
        if leading is None or (ending is not None and ending < leading):
            return
        if leading != ending:
            self._order = "ymd"
        doubt = "could start with the year or end with it"
        if warn is None:
            raise ThreadrecError(f"{places[0]}: {dates[0][0]} {doubt}; {_ADVICE}")
        reading = "year/month/day" if self._order == "ymd" else "day/month/year"
        warn(places[0], f"the date {doubt}, and is read as {reading}; if that is wrong, {_ADVICE}")


def parse_times(
    values: Sequence[str | None], places: Sequence[str], warn: Warn | None = None
) -> list[datetime | None]:
    """One column of times, in UTC."""
    column = TimeColumn()
    for value, place in zip(values, places, strict=True):
        column.note(value, place)
    column.settle(warn)
    return [column.parse(value, place) for value, place in zip(values, places, strict=True)]


def parse_time(value: str | None, place: str) -> datetime | None:
    return parse_times([value], [place])[0]


def _cleaned(value: str | None) -> str:
    return " ".join((value or "").split())


def _day(date: re.Match[str], order: str) -> datetime:
    """The date, with its numbers in an order such as `dmy`."""
    parts = dict(zip(order, date.group(1, 3, 4), strict=True))
    year = int(parts["y"]) if len(parts["y"]) == 4 else datetime.strptime(parts["y"], "%y").year
    return datetime(year, int(parts["m"]), int(parts["d"]))


def _span(dates: Sequence[re.Match[str]], order: str) -> timedelta | None:
    """From the earliest date to the latest. None if one of them cannot be in this order."""
    if order == "ymd" and any(date[2] == "." for date in dates):
        return None
    try:
        days = [_day(date, order) for date in dates]
    except ValueError:
        return None
    return max(days) - min(days)


def _parse(value: str, order: str) -> datetime:
    if len(value) > _LONGEST:
        raise ValueError(value)
    if _NUMBER.fullmatch(value):
        return _from_number(value)
    try:
        time = datetime.fromisoformat(value)
    except ValueError:
        time = _from_words(value, order)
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


def _from_words(value: str, order: str) -> datetime:
    from dateutil import parser  # noqa: PLC0415 - slow to import

    def offset(zone: str | None, seconds: int | None) -> int | None:
        if zone and seconds is None:  # CST, IST and BST each name several zones
            raise ValueError(zone)
        return seconds

    value = _DAY_AND_MONTH.sub(lambda date: f"{_day(date, order):%Y-%m-%d}", value).replace("(UTC)", "UTC")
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
