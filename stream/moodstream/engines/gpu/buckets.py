"""CUDA graphs need fixed shapes, so each batch is padded to one of a few."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from moodstream.bundle.spec import ModelSpec

_ROW_COUNTS = (1, 8, 16, 32, 64, 128, 192, 256, 384, 512, 1024)


class Shape(NamedTuple):
    row_count: int
    length: int

    @property
    def token_count(self) -> int:
        return self.row_count * self.length


def get_shapes(spec: ModelSpec) -> list[Shape]:
    settings, max_length = spec.engines["gpu"], spec.max_sequence_length
    lengths = [*(length for length in settings.bucket_lengths if length < max_length), max_length]
    shapes = (Shape(row_count, length) for length in lengths for row_count in _ROW_COUNTS)
    return [shape for shape in shapes if shape.token_count <= settings.max_batch_tokens]


def assign_shapes(row_count: int, length: int, shapes: Collection[Shape]) -> Iterator[tuple[slice, Shape]]:
    """Yields row ranges, each with the smallest shape that holds it. The batch is split if no shape is large enough."""
    padded_length = min(shape.length for shape in shapes if shape.length >= length)
    sizes = sorted(shape.row_count for shape in shapes if shape.length == padded_length)
    for start in range(0, row_count, sizes[-1]):
        end = min(start + sizes[-1], row_count)
        yield slice(start, end), Shape(next(size for size in sizes if size >= end - start), padded_length)
