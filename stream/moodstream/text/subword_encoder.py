"""Encodes text to the ids of Hugging Face `tokenizers`, with the faster `tokie` wherever the two agree.

They differ on added tokens in a text, on characters newer than the Unicode tables of `tokenizers`, and on
definitions that `tokie` does not implement. Each of these cases is detected, and uses `tokenizers`.
"""

import re
import string
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import tokie
from tokenizers import Tokenizer

ID_DTYPE = np.dtype("<i4")

_PROBE_TEXTS = (
    *("", " ", " a  b ", "a\n\nb\t"),
    "I can't BELIEVE it's 12345.60% true!!! :) https://example.com/a_b @user #SoGood",
    "¿Qué tal, señor? Ça va; STRAßE İz ΟΔΟΣ e\u0301 ﬁn… صباح الخير 早上好 😍👍🏽",
    "antidisestablishmentarianism noooooooo " + "x" * 101,
)


class SubwordEncoder:
    """Ids are incremented by one, so that 0 is padding as it is for every model."""

    def __init__(self, definition: str) -> None:
        self.reference = reference = Tokenizer.from_str(definition)
        reference.no_truncation()
        reference.no_padding()
        reference.encode_special_tokens = True  # "[SEP]" in a post is text
        template = reference.encode("a")
        prefix_length = template.special_tokens_mask.index(0)
        suffix_start = len(template) - template.special_tokens_mask[::-1].index(0)
        self._prefix, self.suffix = _pack_ids(template.ids[:prefix_length]), _pack_ids(template.ids[suffix_start:])
        added_tokens = [token.content for token in reference.get_added_tokens_decoder().values()]
        self._added_token_pattern = re.compile("|".join(map(re.escape, added_tokens)) or "(?!)", re.IGNORECASE)
        self._checked_characters = set(map(chr, range(128)))
        self._divergent_characters: set[str] = set()
        try:
            self._accelerated = tokie.Tokenizer.json(definition)
            self._accelerated.threads(1)
            probes = [*_PROBE_TEXTS, *map(_create_probe, self._checked_characters), string.printable]
            self.is_accelerated = self._encode_accelerated(probes) == self._encode_reference(probes)
        except tokie.TokieError:
            self.is_accelerated = False

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        if not self.is_accelerated:
            return self._encode_reference(texts)
        self._check_characters(set("".join([text for text in texts if not text.isascii()])))
        rows = self._encode_accelerated(texts)
        has_added_token, divergent_characters = self._added_token_pattern.search, self._divergent_characters
        for index, text in enumerate(texts):
            if has_added_token(text) or (divergent_characters and not divergent_characters.isdisjoint(text)):
                (rows[index],) = self._encode_reference([text])
        return rows

    def _check_characters(self, characters: set[str]) -> None:
        """Compares the two libraries on each character, the first time that it occurs."""
        if new_characters := list(characters - self._checked_characters):
            probes = list(map(_create_probe, new_characters))
            results = zip(new_characters, self._encode_accelerated(probes), self._encode_reference(probes), strict=True)
            self._divergent_characters.update(
                character for character, actual, expected in results if actual != expected
            )
            self._checked_characters.update(new_characters)

    def _encode_accelerated(self, texts: Sequence[str]) -> list[bytes]:
        ids, ends = self._accelerated.batch(texts)
        packed, prefix, suffix = (ids + 1).astype(ID_DTYPE).tobytes(), self._prefix, self.suffix
        offsets = [0, *(ends * ID_DTYPE.itemsize).tolist()]
        return [prefix + packed[start:end] + suffix for start, end in pairwise(offsets)]

    def _encode_reference(self, texts: Sequence[str]) -> list[bytes]:
        return [_pack_ids(encoding.ids) for encoding in self.reference.encode_batch_fast(texts)]


def _create_probe(character: str) -> str:
    return f"ab{character}cd {character} E{character}1{character}!"


def _pack_ids(ids: Sequence[int]) -> bytes:
    return (np.array(ids, ID_DTYPE) + 1).tobytes()
