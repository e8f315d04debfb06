"""Seeded sampling and batching of training rows."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

_BATCHES_PER_POOL = 50

type Rows = NDArray[np.int64]


def sample_rows(sets: Sequence[tuple[int, float]], random: np.random.Generator) -> list[Rows]:
    """Row indices into concatenated sets. Each set is (size, passes); fractional passes take a sample."""
    offsets = accumulate((size for size, _ in sets), initial=0)
    return [
        offset + np.resize(random.permutation(size), round(size * passes))
        for offset, (size, passes) in zip(offsets, sets, strict=False)
    ]


def sample_evenly[Item](items: Sequence[Item], max_count: int) -> Sequence[Item]:
    return items[:: len(items) // max_count + 1]


def batch_by_length(rows: Rows, lengths: Rows, size: int, random: np.random.Generator) -> list[Rows]:
    """Shuffle `rows` into batches that need little padding."""
    rows = random.permutation(rows)
    batches = []
    for start in range(0, len(rows), size * _BATCHES_PER_POOL):
        pool = rows[start : start + size * _BATCHES_PER_POOL]
        pool = pool[np.argsort(lengths[pool], kind="stable")]
        batches += [pool[first : first + size] for first in range(0, len(pool), size)]
    return [batches[index] for index in random.permutation(len(batches))]
