"""Splits a post into the tokens that the tagger was trained on: a hashtag, an emoticon or "don't" is one token."""

import re
from itertools import islice

from moodstream.text.cleaning import MENTION, URL, normalize_text

_MAX_CHARACTERS = 4000
_MAX_TOKENS = 100  # well above MAX_WORDS; bounds the work of the tagger and of VADER

_EMOTICON = r"""(?:>?[:;=]['-]?(?:[)(\]\[/\\|*]+|[DPpOoS]+(?!\w))|(?<!\S)[)(]-?[:;](?!\S)|</?3+(?!\d)
    |(?<!\w)(?:[xX]D+|-_+-|\^_*\^|T_+T|[oO]_+[oO])(?!\w))"""
_TOKEN = re.compile(
    rf"{URL}|{MENTION}|\#\w+|{_EMOTICON}|[$£€]?\d+(?:[.,:/-]\d+)*(?:%|\w*)|\w+(?:['-]\w+)*|[.!?]+|(\S)\1*", re.VERBOSE
)
is_link, is_mention = re.compile(URL).match, re.compile(MENTION).match


def tokenize_text(text: str) -> tuple[str, list[str]]:
    """Returns the normalized text up to its last token, and the tokens."""
    text = normalize_text(text[:_MAX_CHARACTERS])
    matches = list(islice(_TOKEN.finditer(text), _MAX_TOKENS))
    return text[: matches[-1].end()] if matches else "", [match[0] for match in matches]
