"""Splits delimited lines into rows. Collectors often leave a text's quotes and delimiters unescaped."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from moodstream.errors import InputError
from moodstream.posts.decoding import make_size_rejection
from moodstream.posts.header import Header, is_filler, is_structured
from moodstream.posts.layout import Layout
from moodstream.posts.post import MAX_MESSAGE_BYTES, Reason, Rejected

type Rows = list[list[str] | Rejected]

_MAX_REPAIRED_LINE_CHARACTERS = 1 << 17
_MAX_LOOKAHEAD_LINES = 200  # once a file has a misquoted line; each open quote would otherwise scan to the end
_QUOTE_ERROR = "a quote is not closed, or not doubled within a text"


class RowSplitter:
    """Standard CSV goes through the `csv` module. Any other line is accepted only if exactly one reading fits."""

    def __init__(self, name: str, delimiter: str, header: Header, layout: Layout) -> None:
        self._name = name
        self._delimiter = delimiter
        self._header_row = list(header.names)
        self._width = layout.width
        self._text_index = layout.text_index
        self._min_width = max(layout.text_index, layout.id_index or 0) + 1
        self._has_misquoted_line = False
        separator = re.escape(delimiter)
        cell = rf'(?> *"(?:[^"]|"")*+" *(?={separator}|\Z)|[^{separator}]*+)'
        self._find_cells = re.compile(rf"({cell}){separator}").findall
        self._match_line = re.compile(
            rf"((?:{cell}{separator}){{{layout.text_index}}})(.*?)"
            rf"((?:{separator}{cell}){{{layout.width - layout.text_index - 1}}})"
        ).fullmatch

    def split_rows(self, blocks: Iterable[list[str]], first_number: int) -> Iterator[tuple[list[int], Rows]]:
        """The line number and the cells of each row, for each block of lines."""
        lines: list[str] = []
        for block in chain(blocks, [None]):
            lines += block or []
            can_wait = block is not None and sum(map(len, lines[: -len(block)])) <= MAX_MESSAGE_BYTES
            numbers: list[int] = []
            rows: Rows = []
            try:
                line_count = self._split_block(lines, first_number, can_wait, numbers, rows)
            except InputError:
                yield numbers, rows  # the rows before the damage are valid
                raise
            yield numbers, rows
            first_number += line_count
            del lines[:line_count]

    def _split_block(self, lines: list[str], first_number: int, can_wait: bool, numbers: list[int], rows: Rows) -> int:
        """Appends to `numbers` and `rows`. Returns the count of lines consumed; the rest need the next block."""
        index, width, text_index = 0, self._width, self._text_index
        text_name, is_tsv = self._header_row[text_index], self._delimiter == "\t"
        while index < len(lines):
            start = index
            stop = min(start + _MAX_LOOKAHEAD_LINES, len(lines)) if self._has_misquoted_line else len(lines)
            remaining_lines = map(lines.__getitem__, range(start, stop))
            reader = csv.reader(remaining_lines, delimiter=self._delimiter, strict=True, skipinitialspace=True)
            try:
                for row in reader:
                    end = start + reader.line_num
                    if is_tsv and end - index > 1 and self._are_complete_rows(lines[index:end]):
                        break
                    if len(row) == width and (text := row[text_index]) != text_name and text.strip():
                        numbers.append(first_number + index)
                        rows.append(row)
                    elif not is_filler(row, self._header_row, text_index):
                        numbers.append(first_number + index)
                        rows.append(self._fit_row(row, lines[index] if end - index == 1 else ""))
                    index = end
                else:
                    continue
            except csv.Error:
                if start + reader.line_num == stop < len(lines) and index > start:
                    continue
                if can_wait and start + reader.line_num == len(lines):
                    break
            self._has_misquoted_line = True
            numbers.append(first_number + index)
            rows.append(self._read_misquoted_line(lines[index], lines[index + 1 : index + 2], numbers))
            index += 1
        return index

    def _are_complete_rows(self, lines: list[str]) -> bool:
        """Data sets leave tweets' quotes unescaped in TSV, so two rows can look like one quoted cell."""
        return all(line.count("\t") == self._width - 1 > 0 for line in lines)

    def _fit_row(self, row: list[str], line: str) -> list[str] | Rejected:
        if len(line) > MAX_MESSAGE_BYTES:
            return make_size_rejection()
        if len(row) >= self._min_width and not any(row[self._width :]):
            return row + [""] * (self._width - len(row))
        return self._repair_line(line) or Rejected(
            Reason.INVALID_ROW,
            f"the row has {len(row)} cells and the table {self._width} columns; quote texts that contain the delimiter",
        )

    def _read_misquoted_line(self, line: str, next_lines: list[str], numbers: list[int]) -> list[str] | Rejected:
        if len(line) > MAX_MESSAGE_BYTES:
            return make_size_rejection()
        row = self._repair_line(line)
        has_open_quote = line.count('"') % 2 and self._delimiter != "\t"
        if has_open_quote and next_lines and not self._have_same_types(line, next_lines[0]):
            raise InputError(f"{self._name}, line {numbers.pop()}: {_QUOTE_ERROR}, so the row's end is unknown")
        if row is None or (has_open_quote and row[self._text_index].lstrip().startswith('"') and line.count('"') == 1):
            return Rejected(Reason.INVALID_ROW, _QUOTE_ERROR)
        return row

    def _have_same_types(self, line: str, other_line: str) -> bool:
        """True if both lines are rows with a number or a time in the same column, so neither continues the other."""
        row, other_row = self._split_line(line), self._split_line(other_line)
        pairs = zip(row or [], other_row or [], strict=False)
        return any(is_structured(cell) and is_structured(other) for cell, other in pairs)

    def _split_line(self, line: str) -> list[str] | None:
        """Assigns every extra delimiter to the text, which keeps its quotes."""
        match = self._match_line(line.rstrip("\r\n")) if len(line) <= _MAX_REPAIRED_LINE_CHARACTERS else None
        if match is None:
            return None
        before, after = self._find_cells(match[1]), self._find_cells((match[3] + self._delimiter)[1:])
        return [*map(_unquote_cell, before), match[2], *map(_unquote_cell, after)]

    def _repair_line(self, line: str) -> list[str] | None:
        if not line or (row := self._split_line(line)) is None:
            return None
        text = row.pop(self._text_index)
        parts = text.split(self._delimiter)
        # The extra delimiters could also belong to another column, unless one of these holds.
        is_unambiguous = (
            len(parts) == 1
            or _is_quoted(text)
            or (all(part.startswith(" ") for part in parts[1:]) and not any(c.startswith(" ") for c in [text, *row]))
            or (all(is_structured(cell) or not cell for cell in row) and not any(map(is_structured, parts)))
            or self._width == 1
        )
        row.insert(self._text_index, _unquote_cell(text))
        return row if is_unambiguous else None


def _is_quoted(cell: str) -> bool:
    cell = cell.strip(" ")
    return len(cell) > 1 and cell[0] == cell[-1] == '"'


def _unquote_cell(cell: str) -> str:
    return cell.strip(" ")[1:-1].replace('""', '"').replace('\\"', '"') if _is_quoted(cell) else cell
