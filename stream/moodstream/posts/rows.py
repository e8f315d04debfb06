"""Converts a table's rows to messages, whichever file format they came from."""

import re
from collections.abc import Sequence
from typing import Any

import orjson

from moodstream.posts.batches import MIXED_ID_PREFIX, MessageBatch
from moodstream.posts.layout import Layout, warn_of_rounded_ids
from moodstream.posts.messages import SHADOWED_COLUMNS_KEY
from moodstream.posts.post import Json, Reason, Rejected
from moodstream.posts.timestamps import join_date_and_time, parse_time

_WHOLE_FLOAT = re.compile(r"(\d{1,30})\.0+")  # as pandas writes an id column that has a gap
_ROUNDED_NUMBER = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")
_NULL_IDS = frozenset({"", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None"})
_TWEET_FIELDS = frozenset({"id", "id_str", "full_text", "fullText", "created_at", "createdAt", "facets", "truncated"})


class RowConverter:
    def __init__(self, layout: Layout, name: str, day_first: bool | None, id_prefix: str) -> None:
        self._layout = layout
        self._name = name
        self._day_first = day_first
        self._id_prefix = id_prefix or ("" if layout.id_index is None else MIXED_ID_PREFIX)
        self._has_warned = False

    def convert_rows(self, numbers: Sequence[int], rows: Sequence[Sequence[str] | Rejected]) -> MessageBatch:
        """Each row that is not rejected has a cell for every column."""
        valid_numbers, valid_rows = numbers, [row for row in rows if not isinstance(row, Rejected)]
        if len(valid_rows) < len(rows):
            valid_numbers = [number for number, row in zip(numbers, rows, strict=True) if not isinstance(row, Rejected)]
        columns = {index: [row[index] for row in valid_rows] for index in self._layout.used_indices}
        messages = self.convert_columns(valid_numbers, columns, columns)
        if len(valid_rows) < len(rows):
            valid_messages = iter(messages)
            messages = [row if isinstance(row, Rejected) else next(valid_messages) for row in rows]
        return MessageBatch(numbers, messages)

    def convert_columns(
        self, numbers: Sequence[int], columns: dict[int, list[str]], kept_columns: dict[int, list[Any]]
    ) -> Sequence[Json | Rejected]:
        """Both mappings are keyed by column index. `kept_columns` may have values of any type."""
        layout = self._layout
        texts = columns[layout.text_index]
        if layout.short_text_index is not None:
            texts = [full or short for full, short in zip(texts, columns[layout.short_text_index], strict=True)]
        documents: list[Json] = [
            {"id": post_id, "text": text} for post_id, text in zip(self._get_ids(numbers, columns), texts, strict=True)
        ]
        if layout.time_indices:
            for document, time in zip(documents, self._get_times(columns), strict=True):
                document["created_at"] = time
        for name, index in layout.kept_indices.items():
            if name != "text":
                for document, value in zip(documents, kept_columns[index], strict=True):
                    (document.setdefault(SHADOWED_COLUMNS_KEY, {}) if name in _TWEET_FIELDS else document)[name] = value
        if _is_utf8(documents):
            return documents
        rejection = Rejected(Reason.NOT_UTF8, "the row is not UTF-8; name the file's encoding with --encoding")
        return [document if _is_utf8(document) else rejection for document in documents]

    def _get_ids(self, numbers: Sequence[int], columns: dict[int, list[str]]) -> list[str]:
        if self._layout.id_index is None:
            return [f"{self._id_prefix}{number}" for number in numbers]
        cells = columns[self._layout.id_index]
        if all(map(str.isdecimal, cells)):
            return cells
        return [
            self._clean_id(cell) or f"{self._id_prefix}{number}" for number, cell in zip(numbers, cells, strict=True)
        ]

    def _clean_id(self, cell: str) -> str | None:
        cell = cell.strip()
        if match := _WHOLE_FLOAT.fullmatch(cell):
            cell = match[1]
        # Past 2**53, few real ids are exactly representable as a float, and every rounded id is.
        if _ROUNDED_NUMBER.fullmatch(cell) or (match and 2**53 < int(cell) == float(cell)):
            if not self._has_warned:
                warn_of_rounded_ids(self._name)
                self._has_warned = True
            return None
        return None if cell in _NULL_IDS else cell

    def _get_times(self, columns: dict[int, list[str]]) -> Sequence[str | None]:
        times, *other_parts = (columns[index] for index in self._layout.time_indices)
        if other_parts:
            times = list(map(join_date_and_time, times, *other_parts))
        # Otherwise the message's reader parses them, which `score` does in parallel.
        return times if self._day_first is None else [parse_time(time, self._day_first) for time in times]


def _is_utf8(value: object) -> bool:
    """False if any string in `value` has a surrogate, which represents an invalid byte."""
    try:
        orjson.dumps(value, default=str)
    except orjson.JSONEncodeError:
        return False
    return True
