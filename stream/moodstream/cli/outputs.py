"""The output formats of `score`. Batches are encoded in any process, and written by the parent."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, BinaryIO, NamedTuple, Protocol

from moodstream.inference.scores import OutputSchema
from moodstream.pipeline import BatchResult
from moodstream.posts.post import PartlyRejected
from moodstream.serialization.base import FileSerializer, Serializer
from moodstream.serialization.csv_serializer import CsvSerializer
from moodstream.serialization.json_serializer import JsonSerializer


class EncodedBatch(NamedTuple):
    content: Any
    record_count: int
    rejected_count: int


class Output(Protocol):
    @property
    def serializer(self) -> Serializer: ...

    def encode_batch(self, result: BatchResult, origins: Sequence[object]) -> EncodedBatch: ...

    def open_writer(self) -> AbstractContextManager[Callable[[Any], None]]:
        """Gives a function that writes an `EncodedBatch.content`."""


def create_output(format_name: str, schema: OutputSchema, kept_names: Sequence[str], stream: BinaryIO) -> Output:
    if format_name == "parquet":
        return _ParquetOutput(schema, kept_names, stream)
    return _LineOutput(CsvSerializer(schema, kept_names) if format_name == "csv" else JsonSerializer(schema), stream)


class _Rejection(NamedTuple):
    reason: str
    line: str

    @property
    def reason_with_line(self) -> str:
        """For a table, which has no column for the line."""
        return f"{self.reason} (line {self.line})"


class _LineOutput:
    def __init__(self, serializer: FileSerializer, stream: BinaryIO) -> None:
        self.serializer = serializer
        self._stream = stream

    def encode_batch(self, result: BatchResult, origins: Sequence[object]) -> EncodedBatch:
        if not result.rejections:
            return EncodedBatch(b"".join(result.records), len(result.records), 0)
        rejections, order = _order_rejections(result, origins)
        is_table = bool(self.serializer.header)
        lines = result.records + [
            self.serializer.serialize_rejection(item.reason_with_line if is_table else item.reason, item.line)
            for item in rejections
        ]
        return EncodedBatch(b"".join(map(lines.__getitem__, order)), len(result.records), len(rejections))

    @contextmanager
    def open_writer(self) -> Iterator[Callable[[bytes], None]]:
        def write_lines(content: bytes) -> None:
            self._stream.write(content)
            self._stream.flush()

        write_lines(self.serializer.header)
        yield write_lines


class _ParquetOutput:
    def __init__(self, schema: OutputSchema, kept_names: Sequence[str], stream: BinaryIO) -> None:
        from moodstream.serialization.parquet import ParquetSerializer

        self.serializer = ParquetSerializer(schema, kept_names)
        self._stream = stream

    def encode_batch(self, result: BatchResult, origins: Sequence[object]) -> EncodedBatch:
        rejections, order = _order_rejections(result, origins) if result.rejections else ([], [])
        table = self.serializer.build_table(result.posts, result.scores, [item.reason_with_line for item in rejections])
        return EncodedBatch(table.take(order) if order else table, len(result.posts), len(rejections))

    def open_writer(self) -> AbstractContextManager[Callable[[Any], None]]:
        return self.serializer.open_writer(self._stream)


def _order_rejections(result: BatchResult, origins: Sequence[object]) -> tuple[list[_Rejection], list[int]]:
    """The rejections, and the indices that put the records followed by the rejections into input order."""
    positions = [
        (index, post.page_index or 0) for index, post in zip(result.message_indices, result.posts, strict=True)
    ]
    rejections = []
    for index, error in result.rejections.items():
        is_page = isinstance(error, PartlyRejected)
        for page_index, cause in error.rejections.items() if isinstance(error, PartlyRejected) else [(0, error)]:
            line = f"{origins[index]}:{page_index}" if is_page else str(origins[index])
            rejections.append(_Rejection(f"{cause.reason}: {cause.detail}", line))
            positions.append((index, page_index))
    return rejections, sorted(range(len(positions)), key=positions.__getitem__)
