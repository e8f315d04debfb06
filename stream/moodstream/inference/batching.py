"""Splits tokenized posts into micro-batches of similar length."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import compress, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class MicroBatches(NamedTuple):
    tokens: list[NDArray[np.int32]]
    ranks: NDArray[np.intp]
    """Each input row's index in the concatenated batches."""
    truncated: NDArray[np.bool_]
    """In input order."""

    def restore_order[Scalar: np.generic](self, results: Sequence[NDArray[Scalar]]) -> NDArray[Scalar]:
        """Concatenates one result for each batch, and returns the rows in input order."""
        return (np.concatenate(results) if len(results) > 1 else results[0]).take(self.ranks, 0)

    def compute_max_ids(self) -> NDArray[np.int32]:
        """Each row's largest token id, in input order. `reduceat` is faster than `max` along short rows."""
        return self.restore_order(
            [np.maximum.reduceat(tokens.ravel(), np.arange(0, tokens.size, tokens.shape[1])) for tokens in self.tokens]
        )


def pad_tokens(rows: Iterable[bytes], dtype: np.dtype[Any], length: int) -> NDArray[np.int32]:
    """Packed rows as a matrix. NumPy's fixed-width strings do the padding and the truncation."""
    return np.fromiter(rows, f"S{length * dtype.itemsize}").view(dtype).reshape(-1, length).astype(np.int32)


def split_micro_batches(
    rows: Sequence[bytes],
    dtype: np.dtype[Any],
    max_length: int,
    max_batch_tokens: int,
    max_padding_tokens: int = sys.maxsize,
) -> MicroBatches:
    """A batch has one row, or at most `max_batch_tokens` tokens, of which at most `max_padding_tokens` are padding."""
    full_lengths = np.fromiter(map(len, rows), np.intp, len(rows)) // dtype.itemsize
    lengths = _build_length_table(max_length).take(full_lengths, mode="clip")
    order = lengths.argsort(kind="stable")
    sorted_rows = map(rows.__getitem__, order.tolist())
    shapes = _plan_shapes(np.bincount(lengths).tolist(), max_batch_tokens, max_padding_tokens)
    tokens = [pad_tokens(islice(sorted_rows, row_count), dtype, length) for row_count, length in shapes]
    ranks = np.empty(len(rows), np.intp)
    ranks[order] = np.arange(len(rows))
    return MicroBatches(tokens, ranks, full_lengths > max_length)


@cache
def _build_length_table(max_length: int) -> NDArray[np.unsignedinteger]:
    """Clamps a length to the range from 1 to `max_length`, in a type so small that a stable sort is a radix sort."""
    return np.maximum(np.arange(max_length + 1), 1).astype(np.min_scalar_type(max_length))


def _plan_shapes(counts_by_length: list[int], max_tokens: int, max_padding_tokens: int) -> Iterator[tuple[int, int]]:
    """Yields the row count and length of each batch, shortest rows first."""
    row_count = token_count = batch_length = 0
    for length, remaining_count in compress(enumerate(counts_by_length), counts_by_length):
        while remaining_count:
            padded_count = row_count * length
            if row_count and (padded_count + length > max_tokens or padded_count - token_count > max_padding_tokens):
                yield row_count, batch_length
                row_count = token_count = 0
            added_count = min(remaining_count, max(max_tokens // length - row_count, 1))
            row_count, token_count, batch_length = row_count + added_count, token_count + added_count * length, length
            remaining_count -= added_count
    if row_count:
        yield row_count, batch_length
