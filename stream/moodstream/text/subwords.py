"""A pretrained transformer's tokenizer, preceded by a text cleaner."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import orjson

from moodstream.text.cleaning import normalize_text
from moodstream.text.codemixed import KeepingCleaner, apply_cleaning_rules
from moodstream.text.placeholders import PlaceholderCleaner
from moodstream.text.prose import ProseCleaner
from moodstream.text.subword_encoder import ID_DTYPE, SubwordEncoder

SUBWORDS_FILE, CLEANING_FILE = "tokenizer.json", "cleaning.json"

_MAX_CHARACTERS = 4000  # far more than any model's sequence length; bounds the tokenizer's work


class SubwordTokenizer:
    dtype = ID_DTYPE
    first_content_id = 1
    min_texts_per_process = 64

    def __init__(
        self,
        definition: str,
        cleaning: str,
        emoji_names: Mapping[str, str],
        placeholders: Sequence[str] = (),
        max_sequence_length: int | None = None,
    ) -> None:
        """With `max_sequence_length`, a row that is later truncated to that length still ends with its end token."""
        cleaners: dict[str, Callable[[], Callable[[str], str]]] = {
            "prose": lambda: ProseCleaner(emoji_names),
            "none": lambda: normalize_text,
            "rules": lambda: apply_cleaning_rules,
            "keeping": lambda: KeepingCleaner(emoji_names),
            "placeholders": lambda: PlaceholderCleaner(*placeholders),
        }
        self.clean_text = cleaners[cleaning]()
        self._encoder = SubwordEncoder(definition)
        self._max_row_bytes = max_sequence_length and max_sequence_length * ID_DTYPE.itemsize
        self._options: dict[str, Any] = {
            "cleaning": cleaning,
            "emoji_names": emoji_names,
            "placeholders": placeholders,
            "max_sequence_length": max_sequence_length,
        }

    @classmethod
    def read(cls, directory: Path) -> Self:
        options = orjson.loads((directory / CLEANING_FILE).read_bytes())
        return cls((directory / SUBWORDS_FILE).read_text("utf-8"), **options)

    def write(self, directory: Path) -> None:
        self._encoder.reference.save(str(directory / SUBWORDS_FILE), pretty=False)
        (directory / CLEANING_FILE).write_bytes(orjson.dumps(self._options))

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        clean_text = self.clean_text
        rows = self._encoder.encode([clean_text(text[:_MAX_CHARACTERS]) for text in texts])
        if max_bytes := self._max_row_bytes:
            suffix = self._encoder.suffix
            for index, row in enumerate(rows):
                if len(row) > max_bytes:
                    rows[index] = row[: max_bytes - len(suffix)] + suffix + row[max_bytes:]
        return rows
