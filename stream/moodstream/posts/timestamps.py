"""Converts the sources' time formats to ISO 8601 in UTC."""

import logging
import re
from datetime import UTC, datetime, timedelta, timezone
from functools import cache, lru_cache

log = logging.getLogger(__name__)

_MAX_TIME_CHARACTERS = 80
_MIN_EPOCH_SECONDS = 1e8  # 1973; a smaller number is a count or a spreadsheet's serial date
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_TWITTER_TIME = re.compile(rf"\w{{3}} ({'|'.join(_MONTHS)}) (\d\d) (\S{{8}}) ([+-]\d{{4}}) (\d{{4}})")
_EPOCH = re.compile(r"\d{9,}(?:\.\d*)?")
_SERIAL_DATE = re.compile(r"\d{5}(?:[.,]\d+)?")
_UTC_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[T ]((?!24)\d\d:\d\d:\d\d)(?:\.000|(\.\d{3}))?(?:Z|\+00:00)?")
_ISO_TIME = re.compile(r"\d{4}-?\d\d-?\d\d(?:[T ][\d:.,]+(?:Z|[+-][\d:]+)?)?")
_YEAR_LAST_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([/.-])(\d\d?)\2\d\d")
# The only other colon may be an offset's.
_MINUTES_AND_SECONDS = re.compile(r"(?:[^:]*[\sT])?\d\d?:([0-5]\d)(?::([0-5]\d))?(?!\d)(?=[^:]*(?:[+-]\d+:[^:]*)?\Z)")
_DATE_PART = re.compile(r"\d+|[A-Za-z]{3,}")
# dateutil rejects X's separators and a zone name after an offset, and reads GMT+2 as two hours behind UTC.
_DECORATION = re.compile(r"·| - |\(.*\)|(?:GMT|UTC)(?=[+-]\d)|(?<=[+-]\d{4}) [A-Z]{3,4}$")
# CST, IST and BST are absent because each names several zones.
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
NULL_VALUES = frozenset({"", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-"})


class _AmbiguousTimeError(Exception):
    """The argument explains the ambiguity, and never quotes the value."""


def parse_time(value: object, day_first: bool | None = None) -> str | None:
    """A time with no zone is UTC. An ambiguous or invalid time gives None, and one warning for each cause."""
    try:
        if type(value) is str and len(value) <= _MAX_TIME_CHARACTERS:
            return _parse_text(value, day_first)
        if value is None:
            return None
        if isinstance(value, datetime):
            return _format_time(value)
        if type(value) is int or type(value) is float:
            return _parse_epoch(value)
    except _AmbiguousTimeError as error:
        _warn_once(str(error))
        return None
    except (ValueError, ArithmeticError, OSError):
        pass
    _warn_once("a time is in an unknown format; ISO 8601 is always read")
    return None


def join_date_and_time(date: str, time: str, zone: str = "") -> str:
    """For sources that store the parts separately. `date` may already include a time."""
    time, zone = time.strip(), zone.strip()
    if not time or ":" in date.replace("00:00:00", ""):
        return date
    date = re.sub(r"[T ]00:00:00\S*", "", date).strip()
    return date and f"{date} {time}{zone if zone.startswith(('+', '-')) else f' {zone}'}".rstrip()


@cache
def _warn_once(cause: str) -> None:
    log.warning("some records have no created_at: %s", cause)


@lru_cache(maxsize=1024)  # a live stream repeats each second many times
def _parse_text(text: str, day_first: bool | None) -> str | None:
    text = text.strip().removesuffix(" UTC")
    if match := _UTC_TIME.fullmatch(text):
        datetime.fromisoformat(text)  # validates the ranges; formatting its result would take ten times as long
        return f"{match[1]}T{match[2]}{match[3] or ''}Z"
    if _ISO_TIME.fullmatch(text):
        return _format_time(datetime.fromisoformat(text))
    if match := _TWITTER_TIME.fullmatch(text):
        month, day, clock, offset, year = match.groups()
        return _format_time(datetime.fromisoformat(f"{year}-{_MONTHS.index(month) + 1:02}-{day}T{clock}{offset}"))
    if _EPOCH.fullmatch(text):
        return _parse_epoch(float(text))
    if _SERIAL_DATE.fullmatch(text):
        raise _AmbiguousTimeError("a time is a spreadsheet's serial number, whose epoch varies; format it as a date")
    if text.casefold() in NULL_VALUES:
        return None
    # dateutil takes as long as scoring two posts, so it parses each hour once, with the minutes and seconds zeroed.
    text, elapsed_seconds = _DECORATION.sub(" ", text), 0
    if clock := _MINUTES_AND_SECONDS.match(text):
        elapsed_seconds = int(clock[1]) * 60 + int(clock[2] or 0)
        text = f"{text[: clock.start(1)]}{'00:00' if clock[2] else '00'}{text[clock.end() :]}"
    return _format_time(_parse_free_form(text, day_first) + timedelta(0, elapsed_seconds))


@lru_cache(maxsize=1 << 14)
def _parse_free_form(text: str, day_first: bool | None) -> datetime:
    from dateutil import parser

    if match := _YEAR_LAST_DATE.search(text):
        first, separator, second = int(match[1]), match[2], int(match[3])
        if day_first is None and separator == ".":
            day_first = True  # no locale writes month.day.year
        if day_first is None and first != second and max(first, second) <= 12:
            raise _AmbiguousTimeError("a date such as 01/02/2024 has two readings; for a table, set --date-order")
    parsed = parser.parse(text, default=datetime.min, dayfirst=bool(match and day_first), tzinfos=_get_zone)
    if parsed.year == datetime.min.year or len(_DATE_PART.findall(text)) < 3:
        raise _AmbiguousTimeError("a time lacks its year or its day")
    return parsed


def _get_zone(name: str | None, offset_seconds: int | None) -> timezone:
    if offset_seconds is not None:
        return timezone(timedelta(seconds=offset_seconds))
    if name and name not in _ZONE_HOURS:
        raise _AmbiguousTimeError("a time zone abbreviation is unknown or names several zones; use a numeric offset")
    return timezone(timedelta(hours=_ZONE_HOURS[name])) if name else UTC


def _parse_epoch(count: float) -> str:
    """Seconds, milliseconds, microseconds or nanoseconds: their ranges do not overlap for the time of any post."""
    if count < _MIN_EPOCH_SECONDS:
        raise ValueError("not an epoch time")
    units_per_second = 1 if count < 1e11 else 1e3 if count < 1e14 else 1e6 if count < 1e17 else 1e9
    return _format_time(datetime.fromtimestamp(count / units_per_second, UTC))


def _format_time(time: datetime) -> str:
    if time.tzinfo:
        time = time.astimezone(UTC)
    return time.isoformat(timespec="milliseconds" if time.microsecond else "seconds").removesuffix("+00:00") + "Z"
