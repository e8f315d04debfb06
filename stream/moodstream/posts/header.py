"""Finds a table's header row."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from moodstream.posts.options import Columns

type Row = Sequence[str]

MAX_HEADER_SEARCH_ROWS = 30
TEXT_NAMES = (
    *("text", "fulltext", "tweet", "tweets", "tweettext", "content", "rawcontent", "body", "message", "post", "texto"),
    "embeddedtext",
)
SECONDARY_TEXT_NAMES = (
    *("hitsentence", "originaltweet", "tweetcontent", "posttext", "sentimenttext", "sentence", "caption"),
    *("comment", "commenttext", "review", "reviewtext"),
)
"""Used only if no column has one of TEXT_NAMES."""

_NAME = re.compile(r"[\w .:()/#%?@$&'\[\]-]{0,40}")
_NUMBER = re.compile(r"\s*[+-]?\d[\d.]*(?:[eE][+-]?\d+)?\s*")
_LONG_NUMBER = re.compile(r"\s*\d{6,}\s*")
_TIME = re.compile(r"\d{4}[-/]\d\d?[-/]\d|\d[-/.]\d\d?[-/.]\d\d|\d:\d\d")
_MAX_TIME_CHARACTERS = 40
_MIN_PROSE_WORDS = 4


@dataclass(frozen=True)
class Header:
    row_index: int
    """-1 if the table has no header."""
    names: Row

    def find_indices(self, names: Iterable[str]) -> list[int]:
        keys = [normalize_name(name) for name in self.names]
        return [index for name in map(normalize_name, names) for index, key in enumerate(keys) if key == name]


def normalize_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold()) or name.strip()


def is_name(cell: str) -> bool:
    return bool(_NAME.fullmatch(cell))


def is_structured(cell: str) -> bool:
    """A number or a time."""
    return bool(_NUMBER.fullmatch(cell)) or _is_time(cell)


def is_prose(cell: str) -> bool:
    return len(cell.split(maxsplit=_MIN_PROSE_WORDS)) >= _MIN_PROSE_WORDS and not _is_time(cell)


def is_filler(row: Row, header_row: Row, text_index: int) -> bool:
    """True for a row that is no post: a blank row, a repeated header, or a spreadsheet's total."""
    if text_index < len(row) and row[text_index].strip():
        return row == header_row
    return not "".join(row).strip() or normalize_name(row[0]) in ("total", "grandtotal")


def find_named_header(rows: Sequence[Row], columns: Columns) -> Header | None:
    """The first row that names the text column, unless it is a one-word title above a wider header."""
    is_chosen_by_name = columns.text and not columns.text.isdecimal()
    names = [columns.text or ""] if is_chosen_by_name else TEXT_NAMES + SECONDARY_TEXT_NAMES
    headers = [Header(index, row) for index, row in enumerate(rows[:MAX_HEADER_SEARCH_ROWS])]
    candidates = [
        header
        for header in headers
        if (indices := header.find_indices(names))
        and not _is_data(header.names)
        and not _is_category(header, indices, rows)
    ]
    wide_candidates = (header for header in candidates if _count_values(header.names) > 1 and _has_only_names(header))
    return next(wide_candidates, None) or next(iter(candidates), None)


def find_header(rows: Sequence[Row], columns: Columns) -> Header | None:
    """None if the first row of the table is data."""
    if not columns.has_header:
        return Header(-1, [""] * get_typical_width(rows))
    if header := find_named_header(rows, columns):
        return header
    min_value_count = min(get_typical_width(rows), 2)
    for index, row in enumerate(rows[:MAX_HEADER_SEARCH_ROWS]):
        if _count_values(row) >= min_value_count and len(row) >= get_typical_width(rows):
            # A column is chosen by number mostly where there is no header, so less evidence suffices there.
            is_numbered = bool(columns.text and columns.text.isdecimal())
            has_phrase = any(len(cell.split()) > 2 and not cell.istitle() for cell in row)
            return (
                Header(index, row) if _is_header(row, rows[index + 1 :]) and not (is_numbered and has_phrase) else None
            )
    return None


def get_typical_width(rows: Sequence[Row]) -> int:
    widths = [len(row) for row in rows if any(row)]
    return max(dict.fromkeys(widths), key=widths.count, default=0)


def _is_time(cell: str) -> bool:
    return (
        len(cell) <= _MAX_TIME_CHARACTERS and bool(_TIME.search(cell)) and sum(map(str.isdigit, cell)) * 4 > len(cell)
    )


def _count_values(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _has_only_names(header: Header) -> bool:
    return all(map(is_name, header.names))


def _is_data(row: Row) -> bool:
    if any(_is_time(cell) or _LONG_NUMBER.fullmatch(cell) for cell in row):
        return True
    return bool(row and _NUMBER.fullmatch(row[0])) and any(map(is_prose, row))


def _is_category(header: Header, indices: list[int], rows: Sequence[Row]) -> bool:
    """True if the name at `indices` is a value, as in a column of post types with `text`, `photo` and `comment`."""
    follows_header = any(
        len(row) == _count_values(row) == len(header.names) > 1 and all(map(is_name, row))
        for row in rows[: header.row_index]
    )
    if not (follows_header or any(map(_NUMBER.fullmatch, header.names))):
        return False
    later_rows = rows[header.row_index + 1 :]
    return not any(len(row[index].split()) > 1 for row in later_rows for index in indices if index < len(row))


def _is_header(row: Row, later_rows: Sequence[Row]) -> bool:
    """For a row with no known name. Taking data for a header would drop a post, so any doubt counts against it."""
    values = [cell.strip() for cell in row if cell.strip()]
    if len(values) > 1 and values == [str(number) for number in range(len(values))]:
        return True  # pandas' default column names
    repeats_below = any(cell and cell == other for later in later_rows for cell, other in zip(row, later, strict=False))
    return not repeats_below and not any(is_structured(cell) or (is_prose(cell) and cell[-1] != "?") for cell in values)
