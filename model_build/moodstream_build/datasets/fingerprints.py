"""The normalized form in which texts of different splits are compared."""

import re
import unicodedata
import zlib

from moodstream.text.cleaning import LINKS, MENTION, normalize_text

# Applied one at a time: a pattern that starts with a literal is several times as fast as an alternation.
_LINKS_AND_MENTIONS = [re.compile(pattern) for pattern in (*LINKS, r"http\b(?<!\whttp)", MENTION)]
_RETWEET_PREFIX = re.compile(r"\s*rt\b")
_NON_ALPHANUMERIC = re.compile(r"[\W_]+")
_NON_ALPHANUMERIC_ASCII = bytes(code for code in range(128) if not chr(code).isalnum())
_WORD = re.compile(r"[^\W_]\S*")


def compute_fingerprint(text: str) -> str:
    """Equal for texts that differ only in case, mentions, links, accents, punctuation, emoji and spaces."""
    wording = _extract_wording(text).encode().translate(None, _NON_ALPHANUMERIC_ASCII).decode()
    return wording if wording.isascii() else _NON_ALPHANUMERIC.sub("", unicodedata.normalize("NFD", wording))


def hash_fingerprint(text: str) -> int:
    """A sort key that is the same in every process, and for every copy of `text`."""
    return zlib.crc32((compute_fingerprint(text) or text).encode())


def count_words(text: str) -> int:
    """Mentions, links, emoji and punctuation are not words."""
    return len(_WORD.findall(_extract_wording(text)))


def _extract_wording(text: str) -> str:
    text = normalize_text(text).lower()
    if prefix := _RETWEET_PREFIX.match(text):
        text = text[prefix.end() :]
    for pattern in _LINKS_AND_MENTIONS:
        text = pattern.sub("", text)
    return text
