"""Parquet input. Only the selected columns are read, one row group at a time."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from io import BufferedReader
from typing import IO, Any

from moodstream.errors import InputError
from moodstream.extras import require_extra
from moodstream.posts.batches import MAX_BATCH_MESSAGES, MessageBatch
from moodstream.posts.header import MAX_HEADER_SEARCH_ROWS, Header
from moodstream.posts.layout import select_layout
from moodstream.posts.options import Columns, FileOptions
from moodstream.posts.rows import RowConverter

with require_extra("parquet"):
    import pyarrow as pa
    import pyarrow.parquet as pq

_BUFFER_BYTES = 1 << 20


def read_parquet(
    stream: BufferedReader, chunks: Iterable[bytes], name: str, columns: Columns, options: FileOptions
) -> Iterator[MessageBatch]:
    """`chunks` is the decompressed content of `stream`. A row's origin is its number from 1."""
    with ExitStack() as stack:
        source: IO[bytes] = stream
        if not _is_seekable_parquet(stream):  # the metadata is at the end of the file
            source = stack.enter_context(tempfile.TemporaryFile())
            source.writelines(chunks)
        try:
            file = pq.ParquetFile(source, buffer_size=_BUFFER_BYTES, pre_buffer=False)
            yield from _read_row_groups(file, name, columns, options)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            # Only the type, since Arrow's message can quote a value.
            raise InputError(f"{name} is a damaged or unsupported Parquet file ({type(error).__name__})") from None


def _is_seekable_parquet(stream: BufferedReader) -> bool:
    if not stream.seekable():
        return False
    position = stream.tell()
    stream.seek(0)
    signature = stream.read(4)
    stream.seek(position)
    return signature == b"PAR1"


def _read_row_groups(file: Any, name: str, columns: Columns, options: FileOptions) -> Iterator[MessageBatch]:
    names = file.schema_arrow.names
    first_rows = next(file.iter_batches(MAX_HEADER_SEARCH_ROWS, use_threads=False), None)
    sample = list(zip(*map(_format_column, first_rows.columns), strict=True)) if first_rows else []
    layout = select_layout(Header(0, names), sample, name, columns)
    if pa.types.is_nested(text_type := file.schema_arrow.types[layout.text_index]):
        raise InputError(f"{name}: column {names[layout.text_index]!r} has type {text_type}, not string")
    converter = RowConverter(layout, name, columns.day_first, options.id_prefix)
    used_names = [names[index] for index in layout.used_indices]
    if len(set(used_names)) < sum(map(names.count, set(used_names))):
        raise InputError(f"{name} has several columns with the same name")
    first_number = 1
    for group in range(file.num_row_groups):
        for batch in file.iter_batches(MAX_BATCH_MESSAGES, [group], used_names, use_threads=False):
            numbers = range(first_number, first_number + len(batch))
            first_number += len(batch)
            strings = {index: _format_column(batch[names[index]]) for index in layout.used_indices}
            kept = {index: _convert_column(batch[names[index]]) for index in layout.kept_indices.values()}
            yield MessageBatch(numbers, converter.convert_columns(numbers, strings, kept))


def _format_column(column: Any) -> list[str]:
    """Nulls and nested values become empty strings."""
    if pa.types.is_nested(column.type):
        return [""] * len(column)
    try:
        strings = column.cast(pa.large_string()).to_pylist()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # such as bytes that are not UTF-8
        values = column.to_pylist()
        strings = [value.decode(errors="surrogateescape") if type(value) is bytes else value for value in values]
        return ["" if value is None else str(value) for value in strings]
    return [value or "" for value in strings]


def _convert_column(column: Any) -> list[Any]:
    values: list[Any] = _format_column(column) if pa.types.is_temporal(column.type) else column.to_pylist()
    return values
