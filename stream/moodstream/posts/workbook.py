"""Excel and OpenDocument workbooks. The library loads a whole sheet into memory."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from moodstream.errors import InputError
from moodstream.posts.batches import MAX_BATCH_MESSAGES, MessageBatch
from moodstream.posts.header import MAX_HEADER_SEARCH_ROWS, Row, find_header, find_named_header, is_filler
from moodstream.posts.layout import select_layout
from moodstream.posts.options import Columns, FileOptions
from moodstream.posts.rows import RowConverter

MAX_WORKBOOK_BYTES = 1 << 30
"""Uncompressed."""

_MAX_EXACT_INTEGER = 10**15  # a spreadsheet stores 15 significant digits


def read_workbook(chunks: Iterable[bytes], name: str, columns: Columns, options: FileOptions) -> Iterator[MessageBatch]:
    try:
        workbook = CalamineWorkbook.from_filelike(_read_within_limit(chunks, name))
        sheet = _select_sheet(workbook, name, columns, options.sheet)
        if sheet is None:
            return
        sample = _read_sample(sheet)
        header = find_header(sample, columns)
        start = header.row_index + 1 if header else 0
        layout = select_layout(header, sample[start:], name, columns)
        converter = RowConverter(layout, name, columns.day_first, options.id_prefix)
        header_row = header.names if header else []
        numbered_rows = (
            (number, row)
            for number, row in enumerate(_iterate_rows(sheet), 1)
            if number > start and not is_filler(row, header_row, layout.text_index)
        )
        for batch in batched(numbered_rows, MAX_BATCH_MESSAGES):
            yield converter.convert_rows(*zip(*batch, strict=True))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} is not a readable spreadsheet ({error}); if it is a zip archive, unpack it") from None


def _read_within_limit(chunks: Iterable[bytes], name: str) -> io.BytesIO:
    content = io.BytesIO()
    for chunk in chunks:
        if content.write(chunk) and content.tell() > MAX_WORKBOOK_BYTES:
            break
    size = content.tell()
    if zipfile.is_zipfile(content):
        size = sum(member.file_size for member in zipfile.ZipFile(content).infolist())
    if size > MAX_WORKBOOK_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_WORKBOOK_BYTES:,} uncompressed bytes; save it as CSV")
    content.seek(0)
    return content


def _select_sheet(workbook: CalamineWorkbook, name: str, columns: Columns, choice: str | None) -> CalamineSheet | None:
    """The only visible sheet that has a text column, or else the only one with data. None if all are empty."""
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if choice in workbook.sheet_names:
        names = [choice]
    elif choice:
        raise InputError(f"{name} has no sheet {choice!r}. The sheets are: {', '.join(map(repr, names))}")
    sheets = [workbook.get_sheet_by_name(sheet_name, load_merged_cells=False) for sheet_name in names]
    sheets = [sheet for sheet in sheets if sheet.start]
    sheets = [sheet for sheet in sheets if _has_posts(sheet, columns)] or sheets
    if len(sheets) > 1:
        listed_names = ", ".join(repr(sheet.name) for sheet in sheets)
        raise InputError(f"{name}: more than one sheet could be meant; choose one with --sheet: {listed_names}")
    return sheets[0] if sheets else None


def _has_posts(sheet: CalamineSheet, columns: Columns) -> bool:
    sample = _read_sample(sheet)
    header = find_named_header(sample, columns)
    return header is not None and any(map(any, sample[header.row_index + 1 :]))


def _read_sample(sheet: CalamineSheet) -> list[Row]:
    return [row for _, row in zip(range(2 * MAX_HEADER_SEARCH_ROWS), _iterate_rows(sheet), strict=False)]


def _iterate_rows(sheet: CalamineSheet) -> Iterator[Sequence[str]]:
    """From cell A1, so that row and column numbers are the ones that the spreadsheet displays."""
    width = sheet.end[1] + 1 if sheet.end else 0
    for row in sheet.iter_rows():
        yield [""] * (width - len(row)) + [cell if type(cell) is str else _format_cell(cell) for cell in row]


def _format_cell(cell: object) -> str:
    if type(cell) in (int, float) and isinstance(cell, int | float):
        if abs(cell) >= _MAX_EXACT_INTEGER:
            return f"{cell:.14e}"
        return str(int(cell) if cell.is_integer() else cell)
    return str(cell)
