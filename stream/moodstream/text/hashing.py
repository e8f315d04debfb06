"""Looks spans of characters up in a vocabulary, thousands at a time, without making strings of them."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

LINE_END = "\n"
MAX_LINE_LENGTH = 1 << 14

_CHUNK_SIZE = 1 << 16  # characters; a trade between the fixed cost of NumPy calls and cache misses
_BASE = 0x9E3779B97F4A7C15
_POWERS, _INVERSE_POWERS = (
    np.full(_CHUNK_SIZE + MAX_LINE_LENGTH + 1, base, np.uint64).cumprod() for base in (_BASE, pow(_BASE, -1, 1 << 64))
)

type Characters = NDArray[np.uint32]
type Indices = NDArray[np.intp]
type Hashes = NDArray[np.uint64]


def split_chunks(text: str) -> Iterator[Characters]:
    """Whole lines, as code points. The text, like each chunk, opens and closes with a LINE_END."""
    start = 0
    while start < len(text) - 1:
        end = text.find(LINE_END, min(start + _CHUNK_SIZE, len(text) - 1))
        yield np.frombuffer(text[start : end + 1].encode("utf-32-le", "surrogatepass"), "<u4")
        start = end


class SpanHasher:
    """A polynomial hash, which running sums give for any span of a chunk at the same small cost."""

    def __init__(self, characters: Characters) -> None:
        self._sums = sums = np.empty(len(characters) + 1, np.uint64)
        sums[0], sums[1:] = 0, characters
        sums *= _POWERS[: len(sums)]
        np.add.accumulate(sums, out=sums)

    def __call__(self, starts: Indices, ends: Indices) -> Hashes:
        hashes: Hashes = self._sums.take(ends) - self._sums.take(starts)
        hashes *= _INVERSE_POWERS.take(starts)
        return hashes


def hash_lines(text: str) -> Hashes:
    parts = []
    for characters in split_chunks(LINE_END + text + LINE_END):
        line_ends = (characters == ord(LINE_END)).nonzero()[0]
        parts.append(SpanHasher(characters)(line_ends[:-1] + 1, line_ends[1:]))
    return np.concatenate(parts)


class WordTable:
    """A hash table that resolves most lookups with one memory access. Index 0 stands for a miss.

    A hash's high bits select a slot, which holds the remaining bits, a collision flag and the word's index. The
    earliest, and so most frequent, word takes a contested slot. The other words are in a sorted array.
    """

    def __init__(self, hashes: Hashes) -> None:
        index_bits = len(hashes).bit_length()
        # NumPy converts a scalar operand on each call, which doubles the cost for one post. A 0-d array avoids that.
        self._slot_bits, self._slot_shift, self._collision_flag, self._index_mask, self._max_hit = (
            np.array(value, np.uint64)
            for value in (
                index_bits + 1,
                63 - index_bits,
                1 << index_bits,
                (1 << index_bits) - 1,
                (2 << index_bits) - 1,
            )
        )
        slots, indices = self._compute_slots(hashes), np.arange(len(hashes))
        owners = np.full(2 << index_bits, len(hashes), np.int32)
        np.minimum.at(owners, slots[1:], indices[1:].astype(np.int32))
        is_owner = owners[slots] == indices
        self._entries = np.zeros(len(owners), np.uint64)
        self._entries[slots[is_owner]] = (hashes << self._slot_bits | indices.view(np.uint64))[is_owner]
        displaced = indices[~is_owner]
        self._entries[slots[displaced]] |= self._collision_flag
        self._displaced_indices = displaced[hashes[displaced].argsort(kind="stable")]
        self._displaced_hashes = hashes[self._displaced_indices]

    def find(self, hashes: Hashes) -> Indices:
        """`hashes` has one dimension."""
        entries = self._entries.take(self._compute_slots(hashes))
        entries ^= hashes << self._slot_bits
        is_hit = entries <= self._max_hit
        collisions = ((entries & self._collision_flag).astype(bool) > is_hit).nonzero()[0]
        entries &= self._index_mask
        entries *= is_hit
        indices = entries.view(np.intp)
        if len(collisions):
            hashes = hashes[collisions]
            ranks = self._displaced_hashes[:-1].searchsorted(hashes)
            indices[collisions] = self._displaced_indices[ranks] * (self._displaced_hashes[ranks] == hashes)
        return indices

    def _compute_slots(self, hashes: Hashes) -> Indices:
        return (hashes >> self._slot_shift).view(np.intp)
