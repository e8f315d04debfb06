"""The word lists that the cleaning and the features use. They are part of a bundle."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import orjson

TABLES_FILE = "tables.json"
TAGGER_FILE = "tagger.crfsuite"
VOCABULARIES_FILE = "vocabularies.json"


@dataclass(frozen=True)
class Tables:
    """The field names are the keys of `TABLES_FILE`. Every word is in lower case."""

    emoji_groups: dict[str, str]
    lemmas: dict[str, str]
    synonyms: dict[str, str]
    dates: list[str]
    names: dict[str, str]
    """From one or two words to `place`, `brand` or `name`."""
    magnifiers: list[str]
    diminishers: list[str]
    emotion_words: dict[str, dict[str, float]]
    """From a word or an emoji to its score in each of its categories."""
    affect_intensities: dict[str, dict[str, float]]

    @classmethod
    def read(cls, directory: Path) -> Self:
        return cls(**orjson.loads((directory / TABLES_FILE).read_bytes()))
