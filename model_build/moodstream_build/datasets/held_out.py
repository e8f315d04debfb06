"""A set of texts that must stay out of training."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from moodstream_build.datasets.fingerprints import compute_fingerprint, count_words
from moodstream_build.datasets.near_copies import NearCopyIndex

MIN_WORD_COUNT = 3  # a shorter text, or one of only emoji, is a vocabulary item, and stays trainable


class HeldOutTexts:
    """Matches exact and near copies of `texts`, and exact copies of `exact_only_texts`."""

    def __init__(self, texts: Iterable[str], exact_only_texts: Iterable[str] = ()) -> None:
        self._indexed_fingerprints = _compute_fingerprints(texts)
        self._fingerprints = self._indexed_fingerprints | _compute_fingerprints(exact_only_texts)

    def __contains__(self, text: str) -> bool:
        """Whether `text` is an exact copy, by fingerprint."""
        return compute_fingerprint(text) in self._fingerprints and count_words(text) >= MIN_WORD_COUNT

    def find_copies(self, texts: Sequence[str]) -> list[bool]:
        """For each text, whether it is an exact or a near copy."""
        fingerprints = list(map(compute_fingerprint, texts))
        return [
            (is_near_copy or fingerprint in self._fingerprints) and count_words(text) >= MIN_WORD_COUNT
            for text, fingerprint, is_near_copy in zip(
                texts, fingerprints, self._index.find_matches(fingerprints), strict=True
            )
        ]

    @cached_property
    def _index(self) -> NearCopyIndex:
        return NearCopyIndex(sorted(self._indexed_fingerprints))


def _compute_fingerprints(texts: Iterable[str]) -> set[str]:
    return {compute_fingerprint(text) for text in set(texts) if count_words(text) >= MIN_WORD_COUNT}
