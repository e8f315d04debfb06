"""Replaces words and phrases with other tokens, so that no score depends on the group, person or location named."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MAX_PHRASE_LENGTH = 3
DELETED_ID = 0xFFFE

_ENTRY_BITS = 20
_PAIR_FILTER_SIZE = 1 << 17
_PHRASE_OFFSETS = np.arange(MAX_PHRASE_LENGTH)[:, None]
_THIRD_WORD_FACTORS = np.array([[1], [0]])  # with and without the third word


@dataclass(frozen=True)
class Aliases:
    """The lookup table's entries are the vocabulary's tokens followed by `words`."""

    words: Sequence[str]
    token_ids: Sequence[int]
    """For each of `words`; 0 if it only occurs in phrases."""
    phrases: Sequence[int]
    """For each phrase: MAX_PHRASE_LENGTH entry indices, then as many token ids, both padded with 0."""


class AliasTable:
    def __init__(self, aliases: Aliases, vocabulary_size: int) -> None:
        self.token_ids: NDArray[np.uint16] = np.concatenate([np.arange(vocabulary_size), aliases.token_ids]).astype(
            "<u2"
        )
        phrases = np.array(aliases.phrases, np.int64).reshape(-1, 2, MAX_PHRASE_LENGTH)
        keys = _pack_entries(*phrases[:, 0].T)
        order = keys.argsort()
        self._keys = np.append(keys[order], np.iinfo(np.int64).max)
        self._replacements = np.where(phrases[order, 1], phrases[order, 1], DELETED_ID).astype("<u2")
        self._is_first = np.zeros(len(self.token_ids), bool)
        self._is_first[phrases[:, 0, 0]] = True
        self._pair_filter = np.zeros(_PAIR_FILTER_SIZE, bool)
        self._pair_filter[_hash_pairs(phrases[:, 0, 0], phrases[:, 0, 1])] = True

    def replace_phrases(self, entries: NDArray[np.intp], token_ids: NDArray[np.uint16]) -> None:
        """Changes `token_ids` in place, leftmost-longest. The last entry is a line end, which is in no phrase."""
        starts = self._is_first.take(entries).nonzero()[0]
        starts = starts[self._pair_filter.take(_hash_pairs(entries.take(starts), entries[1:].take(starts)))]
        if not len(starts):
            return
        first, second, third = entries.take(starts + _PHRASE_OFFSETS, mode="clip")
        keys = _pack_entries(first, second, third * _THIRD_WORD_FACTORS)
        indices = self._keys.searchsorted(keys)
        is_long, is_short = self._keys.take(indices) == keys
        matches = (is_long | is_short).nonzero()[0]
        is_long &= third != 0
        end = 0
        for start, length, replacement in zip(
            starts[matches].tolist(),
            (is_long[matches] + 2).tolist(),
            self._replacements[np.where(is_long, *indices)[matches]],
            strict=True,
        ):
            if start >= end:
                end = start + length
                token_ids[start:end] = replacement[:length]


def _hash_pairs(first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray[np.intp]:
    return (first * 40503 + second) & (_PAIR_FILTER_SIZE - 1)


def _pack_entries(first: NDArray[np.int64], second: NDArray[np.int64], third: NDArray[np.int64]) -> NDArray[np.int64]:
    return (first << _ENTRY_BITS | second) << _ENTRY_BITS | third
