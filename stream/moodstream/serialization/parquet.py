"""Records as a Parquet file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

import orjson

from moodstream.extras import require_extra
from moodstream.inference.scores import OutputSchema, Scores
from moodstream.posts.post import Post
from moodstream.serialization.base import Sources
from moodstream.serialization.tables import TARGETS_COLUMN, compute_indices, list_columns, list_targets

with require_extra("parquet"):
    import pyarrow as pa
    import pyarrow.parquet as pq

ROW_GROUP_BYTES = 16 * 1024 * 1024
"""Uncompressed: about 75,000 records."""

_ARROW_TYPES = {str: pa.string(), float: pa.float64(), int: pa.int8(), bool: pa.bool_()}
_TIME_TYPE = pa.timestamp("ms", "UTC")


class ParquetSerializer:
    """The schema depends on the bundle and the flags, never on the input."""

    def __init__(self, schema: OutputSchema, kept_names: Sequence[str]) -> None:
        self._schema = schema
        self._columns = list_columns(schema)
        self._values = [pa.array(column.values, _ARROW_TYPES[column.value_type]) for column in self._columns]
        status, language, *others = [(c.name, _ARROW_TYPES[c.value_type]) for c in self._columns]
        fields = [("id", pa.string()), status, language, ("created_at", _TIME_TYPE), *others, ("reason", pa.string())]
        if schema.terms:
            probabilities = [(label, pa.float64()) for label in schema.heads["sentiment"].labels]
            sentiment = pa.struct([("label", pa.string()), *probabilities])
            fields.append((TARGETS_COLUMN, pa.list_(pa.struct([("term", pa.string()), ("sentiment", sentiment)]))))
        self._kept_columns = {name: f"kept.{name}" if name in dict(fields) else name for name in kept_names}
        self._arrow_schema = pa.schema(fields + [(column, pa.string()) for column in self._kept_columns.values()])

    def serialize(self, posts: Sequence[Post], scores: Scores, sources: Sources | None) -> list[bytes]:
        """A record in a columnar file has no bytes of its own; `build_table` converts the whole batch."""
        return [b""] * len(posts)

    def build_table(self, posts: Sequence[Post], batches: Sequence[Scores], rejection_reasons: Sequence[str]) -> Any:
        """A row for each post, followed by a row for each rejection."""
        indices = compute_indices(self._schema, self._columns, batches)
        arrays = {
            column.name: values.take(row)
            for column, values, row in zip(self._columns, self._values, indices, strict=True)
        }
        arrays["id"] = [post.id for post in posts]
        arrays["created_at"] = pa.array([post.created_at for post in posts], pa.string()).cast(_TIME_TYPE)
        if self._schema.terms:
            arrays[TARGETS_COLUMN] = list_targets(self._schema, batches)
        if self._kept_columns:
            kept = [orjson.loads(post.kept or b"{}") for post in posts]
            for name, column in self._kept_columns.items():
                arrays[column] = [_format_kept(values.get(name)) for values in kept]
        rejections = {"status": ["rejected"] * len(rejection_reasons), "reason": rejection_reasons}
        return pa.concat_tables(
            [self._create_table(arrays, len(posts)), self._create_table(rejections, len(rejection_reasons))]
        )

    @contextmanager
    def open_writer(self, stream: BinaryIO) -> Iterator[Callable[[Any], None]]:
        """Gives a function that writes a table. After an error, the file is valid and has the rows so far."""
        pending_tables: list[Any] = []
        pending_bytes = 0

        def write_row_group() -> None:
            nonlocal pending_tables, pending_bytes
            tables, pending_tables, pending_bytes = pending_tables, [], 0
            if any(map(len, tables)):
                writer.write_table(pa.concat_tables(tables))

        def write_table(table: Any) -> None:
            nonlocal pending_bytes
            pending_tables.append(table.combine_chunks())
            # A live pipe gives many small tables, whose buffers cost more than their data.
            pending_bytes += max(table.nbytes, ROW_GROUP_BYTES // 1000)
            if pending_bytes >= ROW_GROUP_BYTES:
                write_row_group()

        with pq.ParquetWriter(stream, self._arrow_schema, compression="zstd") as writer:
            try:
                yield write_table
            finally:
                write_row_group()

    def _create_table(self, arrays: dict[str, Any], row_count: int) -> Any:
        """A column that `arrays` lacks is null."""
        columns = [arrays.get(field.name, pa.nulls(row_count, field.type)) for field in self._arrow_schema]
        return pa.table(dict(zip(self._arrow_schema.names, columns, strict=True)), self._arrow_schema)


def _format_kept(value: object) -> str | None:
    """A kept field can have any type, so a value that is not a string is stored as JSON."""
    return value if value is None or isinstance(value, str) else orjson.dumps(value).decode()
