"""Case folding and word boundaries for term matching, on arrays of code points."""

import sys
import unicodedata
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class WordClass(IntEnum):
    """Adjacent characters of one class belong to one word, except in class NONE."""

    NONE = 0
    """Punctuation, symbols, spaces, and the scripts that are written without spaces."""
    ALPHABETIC = 1
    SEMITIC = 2
    HANGUL = 3
    OTHER = 4


_CLASS_BY_SCRIPT = {
    **dict.fromkeys(("LATIN", "GREEK", "CYRILLIC", "DIGIT", "COMBINING"), WordClass.ALPHABETIC),
    **dict.fromkeys(("ARABIC", "HEBREW"), WordClass.SEMITIC),
    "HANGUL": WordClass.HANGUL,
    **dict.fromkeys(
        ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"), WordClass.NONE
    ),
}
_EQUIVALENTS = {
    **dict.fromkeys("‘’ʼ´`′", "'"),
    **dict.fromkeys("‐‑–", "-"),
    "İ": "i",
    **dict(zip("άέήίόύώ", "αεηιουω", strict=True)),  # Greek capitals drop the accent
    **dict(zip("ёأإآ", "еااا", strict=True)),  # informal Russian and Arabic omit these marks
}
_IGNORED_MARK_PREFIXES = ("VARIATION SELECTOR", "ARABIC", "HEBREW")  # vowel points are optional
_ARABIC_TATWEEL = "\u0640"

_CLASS_SHIFT = 24
_IGNORED_ENTRY = 0xFF << _CLASS_SHIFT
_SPACE_ENTRY = ord(" ")
_SEPARATOR_ENTRY = ord("\n")  # no character folds to it, so no alias spans two texts
# An entry is the folded code point below its word class, or 0 until first use: computing all takes seconds.
_entries = np.zeros(sys.maxunicode + 1, np.uint32)


@dataclass(frozen=True)
class FoldedText:
    """Texts in folded form, each followed by a newline. Indices refer to `text`."""

    text: str
    code_points: NDArray[np.uint32]
    is_word_start: NDArray[np.bool_]
    removal_indices: NDArray[np.intp]
    """For each removed character, the index of the next remaining one."""

    def to_source_offsets(self, indices: NDArray[np.intp]) -> NDArray[np.intp]:
        """Maps indices to offsets in the concatenated source texts, separators included."""
        return indices + self.removal_indices.searchsorted(indices, "right")


def fold_texts(texts: list[str], separator_offsets: NDArray[np.intp]) -> FoldedText:
    """Folds case and width, removes invisible characters and collapses whitespace.

    `separator_offsets` holds each text's end in the concatenation, where one separator follows each text.
    """
    source = np.frombuffer(" ".join([*texts, ""]).encode("utf-32-le", "surrogatepass"), "<u4")
    entries = _entries.take(source, mode="clip")
    if entries.min() == 0:
        for code_point in set(source[entries == 0].tolist()):
            _entries[code_point] = _compute_entry(chr(code_point))
        entries = _entries.take(source, mode="clip")
    entries[separator_offsets] = _SEPARATOR_ENTRY
    is_removed, is_space = entries == _IGNORED_ENTRY, entries == _SPACE_ENTRY
    is_removed[1:] |= is_space[1:] & is_space[:-1]
    if len(removal_indices := is_removed.nonzero()[0]):
        entries = entries[~is_removed]
        removal_indices -= np.arange(len(removal_indices))
    classes = (entries >> _CLASS_SHIFT).astype(np.uint8)
    is_word_start = classes == 0
    is_word_start[1:] |= classes[1:] != classes[:-1]
    is_word_start[0] = True
    entries &= (1 << _CLASS_SHIFT) - 1
    return FoldedText(str(entries.data, "utf-32-le"), entries, is_word_start, removal_indices)


def get_word_class(character: str) -> WordClass:
    if unicodedata.category(character)[0] not in "LM" and not character.isdecimal():
        return WordClass.NONE
    script = unicodedata.name(character, "").replace("-", " ").partition(" ")[0]
    return _CLASS_BY_SCRIPT.get(script, WordClass.OTHER)


def _compute_entry(character: str) -> int:
    category = unicodedata.category(character)
    if character.isspace() or category in ("Cc", "Cs"):
        return _SPACE_ENTRY
    is_optional_mark = category == "Mn" and unicodedata.name(character, "").startswith(_IGNORED_MARK_PREFIXES)
    if category == "Cf" or is_optional_mark or character == _ARABIC_TATWEEL:
        return _IGNORED_ENTRY
    # A footnote mark such as "²" must not become a digit, which would extend the word before it.
    if category != "No" and len(compatibility_form := unicodedata.normalize("NFKC", character)) == 1:
        character = compatibility_form
    for convert_case in (str.upper, str.lower):  # both, which folds the final sigma and the dotless i
        if len(converted := convert_case(character)) == 1:
            character = converted
    character = _EQUIVALENTS.get(character, character)
    return ord(character) | get_word_class(character) << _CLASS_SHIFT
