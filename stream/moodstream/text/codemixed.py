"""The pre-processing of Palomino and Ochoa (2020), section 4.3."""

import re
import unicodedata
from collections.abc import Mapping

from moodstream.text.cleaning import MENTION, normalize_text, split_camel_case

_ACCENT = re.compile(r"[\u0300-\u036f]")
_REPEATED = re.compile(r"(\D)\1{2,}")  # a double letter is spelling, and a repeated digit a number
# SentiMix's Hinglish files have a space after each sign.
_MENTION = re.compile(rf"{MENTION}|(?<!\S)@ \w+")
_HASHTAG = re.compile(r"# ?(\w+)")


def apply_cleaning_rules(text: str) -> str:
    """Lower-cases `text`, and removes accents, repeated characters, mentions, hashtags and extra whitespace."""
    text = _ACCENT.sub("", unicodedata.normalize("NFD", normalize_text(text).lower()))
    return " ".join(_REPEATED.sub(r"\1", _HASHTAG.sub(" ", _MENTION.sub(" ", text))).split())


class KeepingCleaner:
    """Converts hashtags and emoji to words, then applies the same rules."""

    def __init__(self, emoji_names: Mapping[str, str]) -> None:
        self._emoji_replacements = {ord(symbol): f" {name} " for symbol, name in emoji_names.items()}

    def __call__(self, text: str) -> str:
        text = _HASHTAG.sub(lambda match: " " + " ".join(split_camel_case(match[1])), normalize_text(text))
        return apply_cleaning_rules(_REPEATED.sub(r"\1", text).translate(self._emoji_replacements))
