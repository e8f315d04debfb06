"""Reads the records of a file that `moodstream score` wrote: JSON Lines, CSV or Parquet."""

import csv
from codecs import BOM_UTF8
from collections.abc import Collection, Iterator
from io import BufferedReader
from itertools import chain, repeat
from typing import Any

import orjson

from moodstream.errors import InputError
from moodstream.extras import require_extra
from moodstream.posts.post import MAX_MESSAGE_BYTES
from moodstream.posts.streams import read_chunks, split_lines, transcode_chunks
from moodstream.serialization.csv_serializer import remove_formula_guard

_PARQUET_BATCH_SIZE = 1024
_PARQUET_COLUMNS = ("id", "status", "created_at", "targets", "text")
_RECORD_WITHOUT_TARGETS = {"status": "scored"}


def read_score_file(stream: BufferedReader, name: str) -> Iterator[Any]:
    """Yields each record with the fields that a report uses, or None where one is unreadable."""
    if stream.peek(4).startswith(b"PAR1"):
        return _read_parquet(stream, name)
    lines = chain.from_iterable(split_lines(transcode_chunks(read_chunks(stream, name), name, None), keep_ends=True))
    first_line = next(filter(None, (line.removeprefix(BOM_UTF8).strip() for line in lines)), None)
    if first_line is None:
        return iter(())
    if first_line.startswith(b"{"):
        return (_parse_json(line) for line in chain([first_line], lines) if not line.isspace())
    return _read_csv((line.decode(errors="replace") for line in chain([first_line], lines)), name)


def _check_columns(columns: Collection[str], name: str) -> None:
    if "id" not in columns or "status" not in columns:
        raise InputError(f"{name} is not an output of `moodstream score`: it has no `id` and `status` columns")


def _parse_json(content: bytes | str) -> Any:
    try:
        return orjson.loads(content)
    except orjson.JSONDecodeError:
        return None


def _read_csv(lines: Iterator[str], name: str) -> Iterator[Any]:
    csv.field_size_limit(MAX_MESSAGE_BYTES)
    try:
        header = next(lines)
        # A spreadsheet saves with its locale's delimiter.
        delimiter = max(",;\t", key=header.count)
        columns = next(csv.reader([header], delimiter=delimiter))
        _check_columns(columns, name)
        for row in csv.DictReader(lines, columns, delimiter=delimiter):
            if not row.get("targets"):
                yield row if row["status"] is not None else None
            elif (targets := _parse_json(row["targets"])) is None:
                yield None
            else:
                kept = {"text": remove_formula_guard(row["text"])} if row.get("text") else None
                fields = {"id": remove_formula_guard(row["id"]), "targets": targets, "kept": kept}
                yield {"status": row["status"], "created_at": row.get("created_at"), **fields}
    except csv.Error as error:
        raise InputError(f"{name} is not valid CSV: {error}") from None


def _read_parquet(stream: BufferedReader, name: str) -> Iterator[Any]:
    with require_extra("parquet"):
        import pyarrow
        import pyarrow.parquet

    if not stream.seekable():
        raise InputError(f"{name} is Parquet, which can't be read from a pipe; pass the file's path")
    try:
        parquet_file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
        columns = [column for column in _PARQUET_COLUMNS if column in parquet_file.schema_arrow.names]
        _check_columns(columns, name)
        for batch in parquet_file.iter_batches(_PARQUET_BATCH_SIZE, columns=columns, use_threads=False):
            # Converting a row costs more than reading it, so only those with targets are converted.
            mentions = batch.filter(batch["targets"].is_valid()).to_pylist() if "targets" in columns else []
            yield from repeat(_RECORD_WITHOUT_TARGETS, len(batch) - len(mentions))
            yield from (row | {"kept": {"text": row.get("text")}} for row in mentions)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{name} is a corrupt Parquet file ({type(error).__name__})") from None
