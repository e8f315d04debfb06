"""Loads the tokenizer in a model's directory."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import orjson

from moodstream.bundle.files import ALIASES_FILE, CHARACTERS_FILE, VOCABULARY_FILE
from moodstream.errors import BundleError
from moodstream.extras import require_extra
from moodstream.text.aliases import Aliases
from moodstream.text.vocabulary import WordTokenizer


class Tokenizer(Protocol):
    @property
    def dtype(self) -> np.dtype[Any]: ...

    @property
    def first_content_id(self) -> int:
        """A post whose ids are all lower has nothing to score."""

    @property
    def min_texts_per_process(self) -> int:
        """Fewer texts take less time to encode than to send to another process."""

    def encode(self, texts: Sequence[str]) -> list[bytes]: ...


def load_tokenizer(directory: Path, kind: str) -> Tokenizer:
    if kind in ("words", "aliased_words"):
        tokens = (directory / VOCABULARY_FILE).read_bytes().decode().split("\n")
        aliases = None if kind == "words" else Aliases(**orjson.loads((directory / ALIASES_FILE).read_bytes()))
        return WordTokenizer(tokens, np.load(directory / CHARACTERS_FILE), aliases)
    if kind == "subwords":
        with require_extra("transformer"):
            from moodstream.text.subwords import SubwordTokenizer
        return SubwordTokenizer.read(directory)
    if kind == "asc":
        with require_extra("asc"):
            from moodstream.text.asc.encoder import AscTokenizer
        return AscTokenizer(directory)
    raise BundleError(f"{directory} needs the {kind!r} tokenizer, which this release lacks; upgrade moodstream")
