from datetime import UTC, datetime

import pytest

from threadrec.errors import ThreadrecError
from threadrec.sources.discussions.times import parse_times


def parse(*values):
    return parse_times(values, [f"file:{line}" for line in range(1, len(values) + 1)])


@pytest.mark.parametrize(
    "value",
    [
        "2019-06-04T09:00:00Z",
        "2019-06-04 09:00",
        "2019-06-04T11:00:00+02:00",
        "2019-06-04 11:00 UTC+2",
        "2019-06-04 09:00:00 UTC",
        "2019/06/04 9:00",
        "04.06.2019 09:00",
        "4.6.19 9:00",
        "June 4, 2019 9:00\u202fAM",
        "4-Jun-19 09:00",
        "Tue, 04 Jun 2019 04:00:00 -0500",
        "09:00, 4 June 2019 (UTC)",
        "20190604090000",
        "1559638800",
        "1559638800000",
        "1559638800.000000",
        "43620.375",
        "43620,375",
    ],
)
def test_spellings_of_one_time(value):
    assert parse(value) == [datetime(2019, 6, 4, 9, tzinfo=UTC)]


def test_one_clear_date_settles_the_order_for_its_column():
    assert parse("04/06/2019 09:00", "25/06/2019 09:00")[0].month == 6
    assert parse("04/06/2019 9:00 PM", "6/25/19 09:00")[0] == datetime(2019, 4, 6, 21, tzinfo=UTC)


def test_a_short_year_is_last_where_the_first_number_varies_as_days_do():
    assert parse("24/06/19", "25/06/19")[0] == datetime(2019, 6, 24, tzinfo=UTC)


@pytest.mark.parametrize(
    ("values", "first", "reading"),
    [
        (["25/06/19 09:00", "25/06/19 10:00"], "2019-06-25", "day/month/year"),
        (["19/12/31", "20/01/01"], "2019-12-31", "year/month/day"),
    ],
)
def test_a_year_that_may_lead_is_read_with_a_warning(values, first, reading):
    said = []
    times = parse_times(values, ["a", "b"], lambda place, message: said.append(message))
    assert f"{times[0]:%Y-%m-%d}" == first
    assert f"is read as {reading}" in said[0]


def test_missing_times():
    assert parse(None, "", " ", "NaT", "N/A") == [None] * 5


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["", "04/06/2019 09:00"], "file:2: 04/06/2019 could be day/month or month/day"),
        (["19/06/04 09:00"], "file:1: 19/06/04 could start with the year or end with it"),
        (["19-06-04", "19-06-25", "20-01-02"], "file:1: 19-06-04 could start with the year"),
        (["25/06/2019", "06/25/2019"], "file:2: cannot read"),
        *[
            ([value], "file:1: cannot read the time")
            for value in [
                "12:18",
                "4 June",
                "June 2019",
                "yesterday",
                "2019-02-30",
                "2019-06-04 09:00 CST",
                "24-06-2019 25:00",
                "0001-01-01T00:00+05:00",
                "7",
                "9" * 500,
            ]
        ],
    ],
)
def test_a_time_is_never_guessed(values, message):
    with pytest.raises(ThreadrecError, match=message):
        parse(*values)
