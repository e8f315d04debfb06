from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodstream.posts import timestamps
from moodstream.posts.timestamps import join_date_and_time, parse_time


@pytest.mark.parametrize(
    "value",
    [
        "Fri Mar 13 11:00:00 +0100 2026",
        "Fri Mar 13 03:00:00 PDT 2026",
        "2026-03-13T10:00:00.000Z",
        "2026-03-13T05:00:00-05:00",
        "2026-03-13 10:00:00",
        "2026-03-13 10:00:00 UTC",
        "2026-03-13 11:00:00 +0100 CET",
        "2026/03/13 10:00",
        "March 13, 2026 at 10:00 AM",
        "13-Mar-2026 10:00AM",
        "10:00 AM · Mar 13, 2026",
        "Fri, 13 Mar 2026 10:00:00 GMT",
        "Fri Mar 13 2026 12:00:00 GMT+0200 (Eastern European Standard Time)",
        "13/03/2026 10:00",
        "3/13/26 10:00",
        "13.03.2026 10:00",
        1773396000,
        1773396000000,
        "1773396000.0",
        "1773396000000000",
        1773396000000000000,
    ],
)
def test_a_time_becomes_utc(value):
    assert parse_time(value) == "2026-03-13T10:00:00Z"


@pytest.mark.parametrize(
    "value",
    [
        *("01/02/2026", "10:00 1-2-26", "2026-03-01 10:00:00 IST", "Mar 5", "March 2026", "10:00", "yesterday"),
        *("0001-01-01T00:00:00+10:00", "45356.5", 45356, 1e30, True),
    ],
)
def test_an_ambiguous_or_invalid_time_is_omitted_with_one_warning(value, caplog):
    timestamps._warn_once.cache_clear()
    assert parse_time(value) is parse_time(value) is None
    assert len(caplog.messages) == 1


@pytest.mark.parametrize("value", [None, "", " ", "NaT", "N/A"])
def test_a_null_time_gives_no_warning(value, caplog):
    timestamps._warn_once.cache_clear()
    assert (parse_time(value), caplog.messages) == (None, [])


def test_the_date_order_applies_only_to_dates_with_the_year_last():
    assert (
        parse_time("01/02/2026", day_first=True) == parse_time("02/01/2026", day_first=False) == "2026-02-01T00:00:00Z"
    )
    assert parse_time("2026/02/01", day_first=True) == parse_time("01.02.2026") == "2026-02-01T00:00:00Z"


@pytest.mark.parametrize(
    "parts", [("2026-03-13", "15:30:00", "+0530"), ("2026-03-13 00:00:00", "10:00"), ("2026-03-13 10:00", "morning")]
)
def test_date_and_time_columns_are_joined(parts):
    assert parse_time(join_date_and_time(*parts)) == "2026-03-13T10:00:00Z"


@given(
    st.datetimes(datetime(2007, 1, 1), datetime(2040, 1, 1)),
    st.sampled_from(["%B %d, %Y %I:%M:%S %p", "%I:%M:%S %p · %b %d, %Y", "%a, %d %b %Y %H:%M:%S -00:00"]),
)
def test_a_free_form_time_keeps_its_minutes_and_seconds(time, time_format):
    assert parse_time(time.strftime(time_format)) == time.strftime("%Y-%m-%dT%H:%M:%SZ")
