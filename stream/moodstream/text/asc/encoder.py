"""Encodes a post's text as a row of features and ids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson
from numpy.typing import NDArray

from moodstream.text.asc import CHANNELS, CLEANINGS, FEATURE_RESOLUTION, TAGS, UNKNOWN_ID
from moodstream.text.asc.cleaning import Cleaner, TaggedWord
from moodstream.text.asc.features import FeatureExtractor
from moodstream.text.asc.tables import TAGGER_FILE, VOCABULARIES_FILE, Tables
from moodstream.text.asc.tagger import Tagger
from moodstream.text.asc.words import tokenize_text

_TAG_IDS = {tag: index for index, tag in enumerate(TAGS, 1)}


@dataclass(frozen=True)
class CleanedPost:
    text: str
    tokens: list[str]
    variants: tuple[list[TaggedWord], list[TaggedWord]]
    """In the order of CLEANINGS."""


class TextCleaner:
    def __init__(self, directory: Path) -> None:
        self.tables = Tables.read(directory)
        self._tag, self._cleaner = Tagger(directory / TAGGER_FILE), Cleaner(self.tables)

    def __call__(self, text: str) -> CleanedPost:
        text, tokens = tokenize_text(text)
        simple = self._cleaner.clean_simple(tokens, self._tag(tokens))
        return CleanedPost(text, tokens, (simple, self._cleaner.clean_complex(simple)))


class WordIdEncoder:
    def __init__(self, vocabularies: Mapping[str, Sequence[str]]) -> None:
        self._ids = [{word: index for index, word in enumerate(vocabularies[name])} for name in CLEANINGS]

    def __call__(self, variants: Sequence[Sequence[TaggedWord]]) -> NDArray[np.int32]:
        """A row for each word, and a column for each of CHANNELS."""
        channels = np.zeros((max(*map(len, variants), 1), len(CHANNELS)), np.int32)
        for index, (ids, words) in enumerate(zip(self._ids, variants, strict=True)):
            channels[: len(words), 2 * index] = [ids.get(word, UNKNOWN_ID) for word, _ in words]
            channels[: len(words), 2 * index + 1] = [_TAG_IDS[tag] for _, tag in words]
        return channels


class AscTokenizer:
    dtype = np.dtype("<i4")
    first_content_id = 1
    min_texts_per_process = 4

    def __init__(self, directory: Path) -> None:
        self._clean = TextCleaner(directory)
        self._extract_features = FeatureExtractor(self._clean.tables)
        self._encode_ids = WordIdEncoder(orjson.loads((directory / VOCABULARIES_FILE).read_bytes()))

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        return [self._encode_post(self._clean(text)) for text in texts]

    def _encode_post(self, post: CleanedPost) -> bytes:
        features = np.array(self._extract_features(post.text, post.tokens, post.variants[0])) * FEATURE_RESOLUTION
        return features.round().astype(self.dtype).tobytes() + self._encode_ids(post.variants).tobytes()
