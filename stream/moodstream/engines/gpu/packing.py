"""Sequence packing: several posts share each row of a batch, so that almost no token is padding.

A packed token has its id in the low `SEGMENT_SHIFT` bits, and above them its segment: its post's index in the row.
"""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from moodstream.engines.base import Engine, Outputs, Tokens
from moodstream.engines.gpu.buckets import Shape

PACKED_ARCHITECTURES = ("teacher", "codemixed", "classifier")
SEGMENT_SHIFT = 24
SEGMENTS_PER_ROW = 16

_MIN_ROW_LENGTH = 128  # shorter rows leave more padding, and attention costs more in longer ones
_ROW_COUNTS = (1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 80, 96, 112, 128)


def get_packed_shapes(max_sequence_length: int) -> list[Shape]:
    return [Shape(row_count, max(_MIN_ROW_LENGTH, max_sequence_length)) for row_count in _ROW_COUNTS]


def pack_posts(batches: Sequence[Tokens], row_length: int) -> tuple[Tokens, NDArray[np.intp]]:
    """Returns the packed rows and, for each post of `batches`, `row * SEGMENTS_PER_ROW + segment`."""
    lengths = np.concatenate([np.count_nonzero(batch, axis=1) for batch in batches])
    token_ids = np.concatenate([batch[batch != 0] for batch in batches])
    rows, segments, columns = _assign_rows(lengths, row_length)
    displacements = rows * row_length + columns - (lengths.cumsum() - lengths)
    packed = np.zeros((rows.max() + 1, row_length), np.int32)
    destinations = np.arange(len(token_ids)) + displacements.repeat(lengths)
    packed.reshape(-1)[destinations] = token_ids + (segments << SEGMENT_SHIFT).repeat(lengths)
    return packed, rows * SEGMENTS_PER_ROW + segments


def _assign_rows(lengths: NDArray[np.intp], row_length: int) -> NDArray[np.intp]:
    """Returns the posts' rows, segments and first columns. Each row repeatedly takes the longest post that fits."""
    order = lengths.argsort()
    pending_indices, pending_lengths = order.tolist(), lengths[order].tolist()
    assignments = [(0, 0, 0)] * len(lengths)
    row = segment = column = 0
    while pending_indices:
        longest = bisect_right(pending_lengths, row_length - column) - 1
        if longest < 0 or segment == SEGMENTS_PER_ROW:
            row, segment, column, longest = row + 1, 0, 0, -1
        assignments[pending_indices.pop(longest)] = row, segment, column
        segment, column = segment + 1, column + pending_lengths.pop(longest)
    return np.array(assignments, np.intp).T


class PackingEngine:
    """Adapts an engine whose network takes packed rows, and returns each row's segments' outputs side by side."""

    max_batch_tokens = max_padding_tokens = 1 << 20  # the wrapped engine splits the packed rows

    def __init__(self, engine: Engine, row_length: int) -> None:
        self.name, self.kind = engine.name, engine.kind
        self._engine, self._row_length = engine, row_length

    def run(self, batches: Sequence[Tokens]) -> list[Outputs]:
        packed, output_indices = pack_posts(batches, self._row_length)
        (row_outputs,) = self._engine.run([packed])
        outputs = row_outputs.reshape(len(packed) * SEGMENTS_PER_ROW, -1)[output_indices]
        return np.split(outputs, np.cumsum([len(batch) for batch in batches[:-1]], dtype=np.intp))
