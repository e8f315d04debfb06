"""Splits a batch of posts into runs: words, numbers, stretches of punctuation, and single symbols.

It works on arrays of characters. Making a Python string of each word and looking it up costs more than the network.
"""

import re
from codecs import utf_32_le_decode
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from moodstream.text.cleaning import LINKS, MENTIONS, decode_entities
from moodstream.text.hashing import LINE_END, MAX_LINE_LENGTH, Characters, Indices, split_chunks

USER, LINK, OVERFLOW, TARGET = "\ue000", "\ue001", "\ue002", "\ue003"  # private-use characters
MAX_POST_LENGTH = MAX_LINE_LENGTH // 4  # far past any sequence length; NFC can make a post three times as long
KIND_SHIFT = 24

_RETWEET_PREFIX = re.compile(r"\n *RT @\w+:?")
_LINKS, _MENTIONS = [re.compile(link) for link in LINKS], re.compile(MENTIONS)
_PATH = re.compile(r"/(?<=[a-z]/)\S*")
_DOMAIN = re.compile(
    r"(?<![\w-])(?:[\w-]+\.)+(?:com|org|net|edu|gov|app|dev|info|news|blog|social|online|site|xyz"
    r"|a[imrtu]|b[er]|c[ahlnoz]|d[ek]|e[su]|f[imr]|g[dglr]|i[enot]|jp|l[iy]|m[esx]|n[lz]|p[lt]|ru|s[eht]|t[ov]|u[ks]|za)\Z",
    re.ASCII,
)
_MAX_DOMAIN_LENGTH = 100


class Kind(IntEnum):
    INVISIBLE, SPACE, LOWER, UPPER, DIGIT, PUNCTUATION, OTHER_SCRIPT, SYMBOL = range(8)


# As 0-d arrays, which NumPy need not convert on each call.
_INVISIBLE, _SPACE, _LOWER, _UPPER, *_, _SYMBOL = (np.array(kind, np.uint8) for kind in Kind)
_CHARACTER_MASK, _APOSTROPHE = (np.array(value, np.uint32) for value in ((1 << KIND_SHIFT) - 1, ord("'")))
_IS_LETTER = np.array([kind in (_LOWER, _UPPER) for kind in Kind])


class Runs(NamedTuple):
    characters: Characters
    """Normalized and lower-cased, with no letter more than twice in a row."""
    starts: Indices
    ends: Indices
    kinds: NDArray[np.uint8]
    is_uppercase: NDArray[np.bool_]
    elongated: Indices
    """The indices of the runs from which repeated letters were removed."""

    def get_strings(self, selection: NDArray[np.bool_] | Indices) -> list[str]:
        characters, spans = self.characters.data, (self.starts[selection].tolist(), self.ends[selection].tolist())
        return [utf_32_le_decode(characters[start:end])[0] for start, end in zip(*spans, strict=True)]


def split_runs(texts: Sequence[str], character_table: NDArray[np.uint32], version: int) -> Iterator[Runs]:
    """Each post's runs, then a LINE_END. `character_table` holds each character's normalized form, below its kind.

    `version` is the text pipeline's. From version 2, a domain with a path is a link without its scheme too, and an
    apostrophe between letters separates words, except in "n't".
    """
    if max(map(len, texts)) > MAX_POST_LENGTH:
        texts = [text if len(text) <= MAX_POST_LENGTH else f"{text[:MAX_POST_LENGTH]} {OVERFLOW}" for text in texts]
    lines = [normalize("NFC", text).replace(LINE_END, " ") for text in texts]
    text = _RETWEET_PREFIX.sub(LINE_END, decode_entities(LINE_END.join(["", *lines, ""])))
    for link in _LINKS:
        text = link.sub(LINK, text)
    text = _replace_bare_links(text) if version > 1 else text
    for chunk in split_chunks(_MENTIONS.sub(USER, text)):
        entries = character_table.take(chunk, mode="clip")
        entries = entries[entries.astype(bool)]  # an invisible character's entry is 0
        doubled = entries[1:] == entries[:-1]
        if len(repeats := (doubled[1:] & doubled[:-1]).nonzero()[0]):
            repeats = repeats[_IS_LETTER[entries[repeats] >> KIND_SHIFT]] + 2
            entries[repeats] = _INVISIBLE
            entries = entries[entries.astype(bool)]
            repeats -= np.arange(1, len(repeats) + 1)  # where each one's last remaining letter now is
        yield _find_runs(entries, repeats, version)


def _replace_bare_links(text: str) -> str:
    """Searches for the slash first, which is many times as fast as trying a domain at every word."""
    parts, end = [], 0
    for path in _PATH.finditer(text):
        if domain := _DOMAIN.search(text, max(end, path.start() - _MAX_DOMAIN_LENGTH), path.start()):
            parts.append(text[end : domain.start()])
            end = path.end()
    return LINK.join([*parts, text[end:]])


def _find_runs(entries: NDArray[np.uint32], repeats: Indices, version: int) -> Runs:
    characters, kinds = entries & _CHARACTER_MASK, (entries >> KIND_SHIFT).astype(np.uint8)
    if len(apostrophes := (characters == _APOSTROPHE).nonzero()[0]):
        within = apostrophes[_IS_LETTER[kinds[apostrophes - 1]] & _IS_LETTER[kinds[apostrophes + 1]]]
        is_joined = version == 1 or (characters[within - 1] == ord("n")) & (characters[within + 1] == ord("t"))
        kinds[within] = np.where(is_joined, kinds[within - 1], _SPACE)
    # A capital after a small letter starts a run, which splits #CamelCase. A small letter after a capital does not.
    before, after = kinds[:-1], kinds[1:]
    is_boundary, is_visible = np.empty(len(kinds) + 1, bool), kinds != _SPACE
    is_boundary[0], is_boundary[-1], is_visible[0] = False, True, False  # the chunk opens with a LINE_END
    np.greater((before != after) | (after == _SYMBOL), (before == _UPPER) & (after == _LOWER), out=is_boundary[1:-1])
    starts, last_indices = (is_boundary[:-1] & is_visible).nonzero()[0], (is_boundary[1:] & is_visible).nonzero()[0]
    is_uppercase = (kinds.take(last_indices) == _UPPER) & (last_indices != starts)
    return Runs(
        characters, starts, last_indices + 1, kinds.take(starts), is_uppercase, last_indices.searchsorted(repeats)
    )
