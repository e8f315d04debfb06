"""Normalizes a post toward the prose that transformers are pretrained on."""

import re
from collections.abc import Mapping

from moodstream.text.cleaning import MENTIONS, URL, normalize_text, split_camel_case

_RETWEET_PREFIX = re.compile(r"\s*RT @\w+:?")
_URL = re.compile(URL)
_MENTIONS = re.compile(MENTIONS)
_HASHTAG = re.compile(r"#(\w+)")
_REPEATED_CHARACTER = re.compile(r"(\D)\1\1\1+")  # faster than the equivalent {3,}
_REPEATED_SYMBOL = re.compile(r"([^\x00-\xff\w])(?: ?\1){2,}")


class ProseCleaner:
    def __init__(self, emoji_names: Mapping[str, str]) -> None:
        self._emoji_replacements = {ord(symbol): f" ({name}) " for symbol, name in emoji_names.items()}

    def __call__(self, text: str) -> str:
        """Each condition skips a substitution that can't match, and is several times as fast as that substitution."""
        text = normalize_text(text)
        if prefix := _RETWEET_PREFIX.match(text):
            text = text[prefix.end() :]
        if "/" in text or "www." in text:
            text = _URL.sub(" http ", text)
        if "@" in text:
            text = _MENTIONS.sub("@user", text)
        if "#" in text:
            text = _HASHTAG.sub(_split_hashtag, text)
        text = _REPEATED_CHARACTER.sub(r"\1\1\1", text)
        if not text.isascii():
            text = _REPEATED_SYMBOL.sub(r"\1\1", text).translate(self._emoji_replacements)
        return " ".join(text.split())


def _split_hashtag(match: re.Match[str]) -> str:
    return " # " + " ".join(split_camel_case(match[1]))
