"""CSV and TSV: identifies a table and its delimiter, and reads its rows as messages."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from moodstream.posts.batches import MessageBatch
from moodstream.posts.delimited import RowSplitter
from moodstream.posts.header import (
    MAX_HEADER_SEARCH_ROWS,
    Header,
    Row,
    find_header,
    find_named_header,
    get_typical_width,
    is_name,
    is_prose,
    is_structured,
)
from moodstream.posts.layout import ID_NAMES, select_layout
from moodstream.posts.options import Columns
from moodstream.posts.post import MAX_MESSAGE_BYTES
from moodstream.posts.rows import RowConverter

__all__ = ["Columns", "is_table", "may_be_header", "read_table"]

_DELIMITERS = "\t,;|"
_SAMPLE_LINES = 2 * MAX_HEADER_SEARCH_ROWS
_MAX_SAMPLE_BYTES = 1 << 18
_MIN_REGULARITY = 0.8
_IDENTIFIER = re.compile(r"\s*(?:[^\W\d]\S*(?: \S+){0,3})?\s*")
_QUOTED_CELL_EVIDENCE = re.compile(r'^"[^"]*(?:[,\n]|"")', re.MULTILINE)


@dataclass(frozen=True)
class _Sample:
    """The first lines of a file, split at one delimiter. A row's index is the index of its first line."""

    delimiter: str
    rows: list[Row]
    line_counts: list[int]

    @property
    def width(self) -> int:
        return get_typical_width(self.rows)

    @property
    def regularity(self) -> float:
        """The fraction of rows that have the typical width, or 0 for a single column."""
        widths = [len(row) for row in self.rows if any(row)]
        return widths.count(self.width) / len(widths) if self.width > 1 else 0


def may_be_header(head: bytes) -> bool:
    """True if `head` is a single line that could be a header, so that the next line decides the format."""
    lines = _decode_head(head)
    if len(lines) != 1 or head.lstrip().startswith((b"{", b"[")):
        return False
    return any(
        find_named_header(sample.rows, Columns())
        or (_has_bare_names(sample) and _has_unspaced_delimiter(lines[0], sample.delimiter))
        for sample in _parse_samples(lines)
    )


def is_table(head: bytes) -> bool:
    """For a file whose name does not say. Prose has commas too, but in varying numbers and followed by a space."""
    lines = _decode_head(head)
    sample, header = _choose_sample(lines, Columns())
    rows = [row for row in sample.rows if any(row)]
    if header and all(map(is_name, header.names)):
        is_first_row = header.names is rows[0]
        next_row = next(filter(any, sample.rows[header.row_index + 1 :]), [])
        if len(header.names) == 1:
            return is_first_row and len(rows) > 1
        if len(next_row) == len(header.names) or (is_first_row and header.find_indices(ID_NAMES)):
            return True
    if len(rows) < 2:
        return False
    if len(rows[0]) == 1 and lines[0].strip().isidentifier() and _QUOTED_CELL_EVIDENCE.search("".join(lines)):
        return _is_strict_single_column(lines)
    columns = zip(*(row for row in rows if len(row) == sample.width), strict=True)
    has_code_column = any(all(map(_is_code, column[1:])) for column in columns if len(column) > 1)
    is_unspaced = sum(_has_unspaced_delimiter(line, sample.delimiter) for line in lines) >= len(rows) * _MIN_REGULARITY
    return sample.regularity >= _MIN_REGULARITY and is_unspaced and (has_code_column or _has_bare_names(sample))


def read_table(
    line_blocks: Iterable[list[bytes]], name: str, columns: Columns, id_prefix: str = ""
) -> Iterator[MessageBatch]:
    """`line_blocks` are UTF-8 lines with their line endings. Each block gives one batch."""
    blocks = map(_decode_lines, line_blocks)
    lines: list[str] = []
    for block in blocks:
        lines += block
        if len(lines) >= _SAMPLE_LINES:
            break
    if not any(map(str.strip, lines)):
        return
    sample, header = _choose_sample(lines[:_SAMPLE_LINES], columns)
    header = header or find_header(sample.rows, columns)
    start = header.row_index + sample.line_counts[header.row_index] if header and columns.has_header else 0
    layout = select_layout(header, sample.rows[start:], name, columns)
    assert header, "select_layout raises without one"
    splitter = RowSplitter(name, sample.delimiter, header, layout)
    converter = RowConverter(layout, name, columns.day_first, id_prefix)
    for numbers, rows in splitter.split_rows(chain([lines[start:]], blocks), first_number=start + 1):
        yield converter.convert_rows(numbers, rows)


def _decode_head(head: bytes) -> list[str]:
    return _decode_lines(head[:_MAX_SAMPLE_BYTES].lstrip(b"\r\n").splitlines(keepends=True)[:_SAMPLE_LINES])


def _decode_lines(lines: list[bytes]) -> list[str]:
    """Invalid bytes become surrogates, which reject only their own row."""
    return [line.decode("utf-8", "surrogateescape") for line in lines]


def _parse_samples(lines: list[str]) -> list[_Sample]:
    csv.field_size_limit(MAX_MESSAGE_BYTES)
    lines = [line[:_MAX_SAMPLE_BYTES] for line in lines]
    samples = []
    for delimiter in _DELIMITERS:
        sample = _Sample(delimiter, [], [])
        while (index := len(sample.rows)) < len(lines):
            reader = csv.reader(lines[index:], delimiter=delimiter, skipinitialspace=True, strict=True)
            try:
                row, line_count = next(reader), reader.line_num
            except csv.Error:
                row, line_count = next(csv.reader([lines[index]], delimiter=delimiter, skipinitialspace=True)), 1
            sample.rows.extend([row] + [[]] * (line_count - 1))
            sample.line_counts.extend([line_count] * line_count)
        samples.append(sample)
    return samples


def _choose_sample(lines: list[str], columns: Columns) -> tuple[_Sample, Header | None]:
    """Chooses the delimiter: the one that gives the widest header of known names, or else the most regular rows."""
    samples = _parse_samples(lines)
    headers = [find_named_header(sample.rows, columns) if columns.has_header else None for sample in samples]
    if candidates := [(sample, header) for sample, header in zip(samples, headers, strict=True) if header]:
        return max(candidates, key=lambda pair: (_rank_header(pair[1]), pair[0].delimiter == ","))
    best = max(samples, key=lambda sample: (sample.regularity, sample.delimiter == "\t", sample.width))
    return best if best.regularity else samples[_DELIMITERS.index(",")], None


def _rank_header(header: Header) -> tuple[bool, int, int]:
    return len(header.names) > 1 and all(map(is_name, header.names)), -header.row_index, len(header.names)


def _has_bare_names(sample: _Sample) -> bool:
    row = next(filter(any, sample.rows), [])
    return len(row) > 1 and all(is_name(cell) and _IDENTIFIER.fullmatch(cell) and not is_prose(cell) for cell in row)


def _has_unspaced_delimiter(line: str, delimiter: str) -> bool:
    return line.count(delimiter) > line.count(f"{delimiter} ")


def _is_code(cell: str) -> bool:
    """An id, a time or a label."""
    return is_structured(cell) or (cell.isascii() and cell.isidentifier())


def _is_strict_single_column(lines: list[str]) -> bool:
    try:
        return all(len(row) <= 1 for row in csv.reader(lines, strict=True))
    except csv.Error as error:
        return "end of data" in str(error) and len(lines) == _SAMPLE_LINES  # the sample ends within a quoted cell
