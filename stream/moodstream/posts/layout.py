"""Selects a table's text, id, time and kept columns."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from moodstream.errors import InputError
from moodstream.posts.header import SECONDARY_TEXT_NAMES, TEXT_NAMES, Header, Row, is_prose, is_structured
from moodstream.posts.options import Columns

log = logging.getLogger(__name__)

ID_NAMES = ("idstr", "tweetid", "statusid", "postid", "id")
_TIME_NAMES = (
    *("createdat", "tweetcreated", "tweetcreatedat", "timestamp", "datetime", "date", "created", "createdutc"),
    *("datecreated", "createdtime", "publishedat", "published", "postedat", "tweetat", "tweetdate", "time"),
)
_MAX_LISTED_NAME_CHARACTERS = 80
_SPREADSHEET_DIGITS = re.compile(r"\d{15}0{3,}")  # a spreadsheet stores 15 significant digits
_UTC_OFFSET = re.compile(r"[+-]\d\d:?\d\d")


@dataclass(frozen=True)
class Layout:
    """Column indices."""

    width: int
    text_index: int
    short_text_index: int | None
    """The column to read where the full text is blank."""
    id_index: int | None
    time_indices: tuple[int, ...]
    """One column, or those of the date, the time and optionally the zone."""
    kept_indices: dict[str, int]

    @property
    def used_indices(self) -> list[int]:
        indices = {self.text_index, self.short_text_index, self.id_index, *self.time_indices}
        return sorted(index for index in indices | {*self.kept_indices.values()} if index is not None)


def select_layout(header: Header | None, sample: Sequence[Row], name: str, columns: Columns) -> Layout:
    """`sample` has the first data rows. Raises InputError if a column is missing or ambiguous."""
    if header is None:
        raise InputError(
            f"{name} has no header row; use --no-header, with --text-column NUMBER if needed. "
            "If it has one, give --text-column NAME; if each line is a post, use --plain-text"
        )

    def select_column(choice: str, flag: str) -> int:
        return _require_one(_find_chosen(header, choice), header, name, flag)

    short_text_index = None
    if columns.text:
        text_index = select_column(columns.text, "--text-column")
    else:
        text_indices = find_text_columns(header, sample)
        if len(text_indices) == 2 and text_indices == header.find_indices(["text", "fulltext"]):
            short_text_index = text_indices.pop(0)
        text_index = _require_one(text_indices, header, name, "--text-column")
    id_index = select_column(columns.id, "--id-column") if columns.id else _get_first(header.find_indices(ID_NAMES))
    ids = _get_values(sample, id_index)
    if len(ids) > 2 and all(map(_SPREADSHEET_DIGITS.fullmatch, ids)):
        warn_of_rounded_ids(name)
        id_index = None
    time_indices = (select_column(columns.time, "--time-column"),) if columns.time else _find_time(header, sample)
    kept_indices = {choice: indices[0] for choice in columns.keep if (indices := _find_chosen(header, choice))}
    return Layout(len(header.names), text_index, short_text_index, id_index, time_indices, kept_indices)


def warn_of_rounded_ids(name: str) -> None:
    log.warning(
        "%s: ids were rounded by a spreadsheet such as Excel, or stored as floats, so line numbers replace them; "
        "export the id column as text to keep them",
        name,
    )


def _find_chosen(header: Header, choice: str) -> list[int]:
    if choice.isdecimal() and len(choice) < 10 and 1 <= int(choice) <= len(header.names):
        return [int(choice) - 1]
    exact_matches = [index for index, name in enumerate(header.names) if name == choice]
    return exact_matches or header.find_indices([choice])


def find_text_columns(header: Header, sample: Sequence[Row]) -> list[int]:
    if header.row_index < 0:
        return [0] if len(header.names) == 1 else _find_prose_columns(header, sample)
    for names in (TEXT_NAMES, SECONDARY_TEXT_NAMES):
        indices = [index for index in header.find_indices(names) if _may_be_text(header, sample, index)]
        if indices:
            return indices
    return []


def _find_prose_columns(header: Header, sample: Sequence[Row]) -> list[int]:
    columns = [_get_values(sample, index) for index in range(len(header.names))]
    return [index for index, values in enumerate(columns) if sum(map(is_prose, values)) * 4 > len(values)]


def _may_be_text(header: Header, sample: Sequence[Row], index: int) -> bool:
    """A column named `tweets` may be a count, `post` a link, and `content` a media type."""
    values = _get_values(sample, index)
    if index in header.find_indices(["text", "fulltext"]):
        return True
    if values and all(map(is_structured, values)):
        return False
    return any(len(value.split()) > 1 for value in values) or not _find_prose_columns(header, sample)


def _find_time(header: Header, sample: Sequence[Row]) -> tuple[int, ...]:
    indices = header.find_indices(_TIME_NAMES)
    date, time, zone = (_get_first(header.find_indices([name])) for name in ("date", "time", "timezone"))
    if date is not None and time is not None:
        # twint's created_at has only a zone abbreviation, which may be ambiguous.
        if zone is not None and (indices[0] == date or any(map(_UTC_OFFSET.fullmatch, _get_values(sample, zone)))):
            return date, time, zone
        if indices[0] == date:
            return date, time
    return tuple(indices[:1])


def _get_values(sample: Sequence[Row], index: int | None) -> list[str]:
    return [value for row in sample if index is not None and index < len(row) and (value := row[index].strip())]


def _get_first(indices: list[int]) -> int | None:
    return indices[0] if indices else None


def _require_one(indices: list[int], header: Header, name: str, flag: str) -> int:
    if len(indices) == 1:
        return indices[0]
    problem = "more than one column could be meant" if indices else "the column was not found"
    if header.row_index < 0:
        raise InputError(f"{name}: {problem}; give {flag} a number from 1 to {len(header.names)}")
    names = ", ".join(repr(column[:_MAX_LISTED_NAME_CHARACTERS]) for column in header.names)
    has_known_name = header.find_indices(TEXT_NAMES + SECONDARY_TEXT_NAMES + ID_NAMES)
    hint = "" if has_known_name else ". If that row is data, add --no-header"
    raise InputError(f"{name}: {problem}; choose one with {flag}. The columns are: {names}{hint}")
