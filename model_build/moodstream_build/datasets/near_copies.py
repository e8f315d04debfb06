"""Finds texts that share over 60% of a reference text's character 6-grams.

A sparse matrix product over hashed n-grams gives an upper bound on each pair's overlap. Only the pairs whose bound
exceeds the threshold are compared exactly, so hash collisions cause no false matches.
"""

from collections.abc import Sequence
from itertools import batched

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

NGRAM_LENGTH = 6
MAX_SHARED_FRACTION = 0.6
# A reference with fewer n-grams is compared as if it were as long as the query, up to this count. Otherwise a
# reference such as "thank you so much" would match every text that contains the phrase.
SHORT_REFERENCE_NGRAM_COUNT = 25

_HASH_BITS = 24
_INDEXED_FRACTION = 0.6  # of each reference's n-grams, rarest first; it affects only speed, if over 0.4
_QUERY_BATCH_SIZE = 5000


class NearCopyIndex:
    def __init__(self, references: Sequence[str]) -> None:
        self._references = references
        ngrams = _hash_ngrams(references)
        self._ngram_counts = np.diff(ngrams.indptr)
        indexed_counts = np.ceil(_INDEXED_FRACTION * self._ngram_counts).astype(np.int32)
        self._unindexed_counts = self._ngram_counts - indexed_counts
        self._postings = _select_rarest(ngrams, indexed_counts).T.tocsr()

    def find_matches(self, queries: Sequence[str]) -> list[bool]:
        """For each query, whether it is a near copy of any reference."""
        return [is_match for batch in batched(queries, _QUERY_BATCH_SIZE) for is_match in self._match_batch(batch)]

    def _match_batch(self, queries: Sequence[str]) -> list[bool]:
        ngrams = _hash_ngrams(queries)
        overlaps = (ngrams @ self._postings).tocoo()
        thresholds = _compute_threshold(self._ngram_counts[overlaps.col], np.diff(ngrams.indptr)[overlaps.row])
        is_candidate = overlaps.data + self._unindexed_counts[overlaps.col] > thresholds
        matches = [False] * len(queries)
        for row, column in zip(overlaps.row[is_candidate].tolist(), overlaps.col[is_candidate].tolist(), strict=True):
            matches[row] = matches[row] or is_near_copy(queries[row], self._references[column])
        return matches


def is_near_copy(query: str, reference: str) -> bool:
    query_ngrams, reference_ngrams = _extract_ngrams(query), _extract_ngrams(reference)
    return bool(len(query_ngrams & reference_ngrams) > _compute_threshold(len(reference_ngrams), len(query_ngrams)))


def _compute_threshold(reference_count: ArrayLike, query_count: ArrayLike) -> NDArray[np.float64]:
    return MAX_SHARED_FRACTION * np.maximum(reference_count, np.minimum(query_count, SHORT_REFERENCE_NGRAM_COUNT))


def _extract_ngrams(text: str) -> set[str]:
    return {text[start : start + NGRAM_LENGTH] for start in range(len(text) - NGRAM_LENGTH + 1)}


def _hash_ngrams(texts: Sequence[str]) -> csr_array:
    """A row for each text, with a 1 in the hash bucket of each of its n-grams."""
    codes = np.frombuffer(("".join(texts) + " " * NGRAM_LENGTH).encode("utf-32-le"), np.uint32)
    lengths = np.fromiter(map(len, texts), np.int32, len(texts))
    hashes = np.zeros(len(codes) - NGRAM_LENGTH, np.uint32)
    for offset in range(NGRAM_LENGTH):
        hashes = (hashes + codes[offset : offset + len(hashes)]) * np.uint32(0x9E3779B1)
    fits_in_text = np.arange(len(hashes)) + NGRAM_LENGTH <= np.repeat(np.cumsum(lengths), lengths)
    matrix = _build_matrix(hashes[fits_in_text] >> (32 - _HASH_BITS), np.maximum(lengths - NGRAM_LENGTH + 1, 0))
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix


def _select_rarest(ngrams: csr_array, counts: NDArray[np.int32]) -> csr_array:
    """Keeps the `counts[row]` n-grams of each row that the fewest rows have."""
    row_lengths = np.diff(ngrams.indptr)
    rows = np.repeat(np.arange(len(counts)), row_lengths)
    frequencies = np.minimum(np.bincount(ngrams.indices)[ngrams.indices], 0xFFFF)
    sort_keys = np.sort((rows << 16 | frequencies) << _HASH_BITS | ngrams.indices)
    is_selected = np.arange(len(rows)) < np.repeat(ngrams.indptr[:-1] + counts, row_lengths)
    return _build_matrix(sort_keys[is_selected] & (1 << _HASH_BITS) - 1, counts)


def _build_matrix(buckets: NDArray[np.integer], row_lengths: NDArray[np.int32]) -> csr_array:
    row_starts = np.concatenate([[0], np.cumsum(row_lengths)]).astype(np.int32)
    values = np.ones(len(buckets), np.int32)
    return csr_array((values, buckets.astype(np.int32), row_starts), shape=(len(row_lengths), 1 << _HASH_BITS))
