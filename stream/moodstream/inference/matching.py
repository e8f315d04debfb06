"""Finds the mentions of tracked terms in a batch of texts."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from ahocorasick_rs import BytesAhoCorasick, Implementation

from moodstream.inference.folding import FoldedText, WordClass, fold_texts, get_word_class
from moodstream.inference.terms import TermError, Terms
from moodstream.text.cleaning import LINKS, decode_entities

_CHUNK_LENGTH = 1 << 16  # characters folded at a time, which keeps the arrays in the CPU cache
_MAX_DFA_PATTERN_LENGTH = 20_000  # in total; a DFA takes up to 1 KB for each character
_MAX_SPAN_COUNT = 256  # for one term in one text; it bounds memory for a post that repeats an alias
_SIGILS = "@#$"
_ARABIC_PROCLITICS = ("و", "ف", "ب", "ل", "ك", "ال", "وال", "بال", "لل", "وب", "ول")
_HEBREW_PROCLITICS = ("ו", "ה", "ב", "ל", "מ", "ש", "כ")
_HOST = r"(?:[\w-]++\.)+(?:com|org|net|edu|gov|info|app|dev|news|social|example|[a-z]{2})"
_LINK = re.compile(
    "|".join(
        (
            *LINKS,
            # Without a scheme, only a path marks a link: "booking.com" can be a brand's name.
            rf"(?<![\w.-]){_HOST}/\S*",
            rf"(?<![\w.+-])[\w.+-]++(?<=\w)@{_HOST}\b",  # an email address or a Mastodon account
        )
    ),
    re.ASCII,
)
_WHITESPACE = re.compile(r"[ \n]")


class Mention(NamedTuple):
    """All occurrences of one term in one text."""

    text_index: int
    term_index: int
    text: str
    """The text in NFC, with HTML entities decoded."""
    spans: list[tuple[int, int]]
    """Sorted, disjoint ranges of `text`. Each includes a leading @, # or $."""


class _Pattern(NamedTuple):
    term_indices: list[int]
    requires_word_end: bool


class TermMatcher:
    """Matches aliases as whole words, in any case, outside links."""

    def __init__(self, terms: Terms) -> None:
        spellings = [
            (term_index, spelling)
            for term_index, aliases in enumerate(terms.values())
            for alias in aliases
            for spelling in _expand_spellings(decode_entities(alias))
        ]
        texts = [spelling for _, spelling in spellings]
        folded = fold_texts(texts, np.cumsum([len(text) + 1 for text in texts]) - 1)
        haystack, start = _encode_haystack(folded), 0
        self._patterns: dict[str, _Pattern] = {}
        needles = set()
        for (term_index, spelling), key in zip(spellings, folded.text.split("\n"), strict=False):
            if not key.strip() or _LINK.match(key):
                raise TermError(f"alias {spelling!r} can never match: it is invisible, a link or an email address")
            # Korean particles attach to the end of a noun.
            pattern = self._patterns.setdefault(key, _Pattern([], get_word_class(key[-1]) != WordClass.HANGUL))
            if term_index not in pattern.term_indices[-1:]:
                pattern.term_indices.append(term_index)
            needles.add(haystack[start : start + len(key)])
            start += len(key) + 1
        is_small = sum(map(len, needles)) <= _MAX_DFA_PATTERN_LENGTH
        implementation = Implementation.DFA if is_small else Implementation.ContiguousNFA
        self._automaton = BytesAhoCorasick(list(needles), implementation=implementation)

    def find_mentions(self, texts: Sequence[str]) -> list[Mention]:
        """Returns mentions ordered by text, then by first occurrence, then by term."""
        texts = [normalize("NFC", decode_entities(text) if "&" in text else text) for text in texts]
        offsets = np.zeros(len(texts) + 1, np.intp)
        (np.fromiter(map(len, texts), np.intp, len(texts)) + 1).cumsum(out=offsets[1:])
        mentions: dict[tuple[int, int], Mention] = {}
        first_index = 0
        while first_index < len(texts):
            end_index = min(int(offsets.searchsorted(offsets[first_index] + _CHUNK_LENGTH)), len(texts))
            base_offset = offsets[first_index]
            folded = fold_texts(
                texts[first_index:end_index], offsets[first_index + 1 : end_index + 1] - base_offset - 1
            )
            first_index = end_index
            if not (matches := sorted(self._find_matches(folded))):
                continue
            starts, term_indices, ends = np.array(matches, np.intp).T
            starts = folded.to_source_offsets(starts) + base_offset
            ends = folded.to_source_offsets(ends - 1) + base_offset + 1
            text_indices = offsets.searchsorted(starts, "right") - 1
            rows = (text_indices, term_indices, starts - offsets[text_indices], ends - offsets[text_indices])
            for text_index, term_index, start, end in zip(*(row.tolist() for row in rows), strict=True):
                if (mention := mentions.get((text_index, term_index))) is None:
                    mentions[text_index, term_index] = Mention(
                        text_index, term_index, texts[text_index], [(start, end)]
                    )
                elif start < (previous_span := mention.spans[-1])[1]:
                    mention.spans[-1] = previous_span[0], max(previous_span[1], end)
                elif len(mention.spans) < _MAX_SPAN_COUNT:
                    mention.spans.append((start, end))
        return list(mentions.values())

    def _find_matches(self, folded: FoldedText) -> Iterator[tuple[int, int, int]]:
        """Yields each occurrence's start, term index and end."""
        text, haystack = folded.text, _encode_haystack(folded)
        links = _LinkIndex(text)
        for _, start, end in self._automaton.find_matches_as_indexes(haystack, overlapping=True):
            pattern = self._patterns.get(text[start:end])
            if pattern is None or (haystack[end] < 0x80 and pattern.requires_word_end) or links.contains(start):
                continue
            if text[start] not in _SIGILS:
                start -= text[start - 1] in _SIGILS  # index -1 is a newline
            elif text[end] == "_":  # @acme_fans is another account than @acme
                continue
            for term_index in pattern.term_indices:
                yield start, term_index, end


class _LinkIndex:
    """Searches for links only in the tokens that contain a match, and once in each."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._token_start = self._token_end = 0
        self._link_bounds: list[int] = []

    def contains(self, index: int) -> bool:
        if not self._token_start <= index < self._token_end:
            text = self._text
            lower_bound = self._token_end if index >= self._token_end else 0
            start = text.rfind(" ", lower_bound, index) + 1 or lower_bound
            self._token_start = start = text.rfind("\n", start, index) + 1 or start
            self._token_end = end = whitespace.start() if (whitespace := _WHITESPACE.search(text, index)) else len(text)
            has_link = text.find(".", start, end) >= 0 or text.find("/", start, end) >= 0
            links = _LINK.finditer(text, start, end) if has_link else ()
            self._link_bounds = [bound for link in links for bound in link.span()]
        return bisect_right(self._link_bounds, index) % 2 == 1


def _encode_haystack(folded: FoldedText) -> bytes:
    """One byte for each character, so that offsets need no conversion: 7 bits of it, below a word-start bit.

    Characters can collide, so a match is only a candidate.
    """
    low_bits = folded.code_points.astype(np.uint8) & 0x7F
    return (low_bits | folded.is_word_start.view(np.uint8) * np.uint8(0x80)).tobytes()


def _expand_spellings(alias: str) -> list[str]:
    spellings = [alias]
    if len(upper_case := alias.upper()) != len(alias):  # "ß" becomes "SS"
        spellings.append(normalize("NFC", upper_case))
    if get_word_class(alias[0]) == WordClass.SEMITIC:
        proclitics = _HEBREW_PROCLITICS if alias[0] < "\u0600" else _ARABIC_PROCLITICS
        spellings += [proclitic + alias for proclitic in proclitics]
        if alias.startswith("ال"):  # the article contracts after "ل"
            spellings.append("ل" + alias[1:])
    return spellings
