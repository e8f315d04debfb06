"""The paper's simple and complex cleanings, of a post's tagged tokens."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from moodstream.text.asc.tables import Tables
from moodstream.text.asc.words import is_link, is_mention
from moodstream.text.cleaning import split_camel_case

MENTION_KEYWORD, LINK_KEYWORD = "twitter-entity", "url"

_ELONGATION = re.compile(r"([^\W\d])\1{2,}")
_REPEATED_SYMBOL = re.compile(r"(\W)\1+")
_CLITIC = re.compile(r"(.+?)(n't|'s|'m|'re|'ve|'ll|'d)")
_TIME = re.compile(r"\d\d?(?::\d\d(?:[ap]m)?|[ap]m)")
_DATE = re.compile(r"(?:19|20)\d\d|\d\d?/\d\d?(?:/\d+)?")
_NUMBER = re.compile(r"[$£€]?\d[\d.,:/-]*(?:%|k|st|nd|rd|th)?")
_NOUN_TAGS, _INFLECTED_TAGS = "N^$", "NVA#L"

type TaggedWord = tuple[str, str]


class Cleaner:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._dates = frozenset(tables.dates)
        self._get_words = lru_cache(1 << 15)(self._split_token)

    def clean_simple(self, tokens: Sequence[str], tags: Sequence[str]) -> list[TaggedWord]:
        """The words of a hashtag or a contraction share its tag."""
        return _drop_consecutive_duplicates(
            (word, tag) for token, tag in zip(tokens, tags, strict=True) for word in self._get_words(token)
        )

    def clean_complex(self, simple_words: Sequence[TaggedWord]) -> list[TaggedWord]:
        return _drop_consecutive_duplicates(self._generalize_words(simple_words))

    def _split_token(self, token: str) -> list[str]:
        if is_link(token):
            return [LINK_KEYWORD]
        if is_mention(token):
            return [MENTION_KEYWORD]
        if token[0] == "#" and token.strip("#_"):
            return [word for part in split_camel_case(token.lstrip("#")) for word in self._split_token(part)]
        word = collapse_repeats(token)
        if group := self._tables.emoji_groups.get(word):
            return [group]
        return list(parts.groups()) if (parts := _CLITIC.fullmatch(word)) else [word]

    def _generalize_words(self, simple_words: Sequence[TaggedWord]) -> Iterator[TaggedWord]:
        tables, index = self._tables, 0
        while index < len(simple_words):
            word, tag = simple_words[index]
            index += 1
            if index < len(simple_words) and (entity_type := tables.names.get(f"{word} {simple_words[index][0]}")):
                index += 1
                yield entity_type, "^"
            elif entity_type := self._find_entity_type(word, tag):
                yield entity_type, tag
            else:
                lemma = tables.lemmas.get(word, word) if tag in _INFLECTED_TAGS else word
                yield tables.synonyms.get(lemma, lemma), tag

    def _find_entity_type(self, word: str, tag: str) -> str | None:
        if tag in _NOUN_TAGS and word in self._dates:  # not the verbs "may" and "march"
            return "date"
        for entity_type, pattern in (
            (("time", _TIME), ("date", _DATE), ("number", _NUMBER)) if not word.isalpha() else ()
        ):
            if pattern.fullmatch(word):
                return entity_type
        return self._tables.names.get(word) if tag in "^Z#" else None


def collapse_repeats(token: str) -> str:
    """Lower-cases `token`, and limits runs to two of a letter or one of a symbol. An ellipsis becomes three dots."""
    word = _ELONGATION.sub(r"\1\1", token.lower())
    return "..." if word.startswith("..") else _REPEATED_SYMBOL.sub(r"\1", word)


def _drop_consecutive_duplicates(words: Iterable[TaggedWord]) -> list[TaggedWord]:
    return [next(duplicates) for _, duplicates in groupby(words, lambda tagged: tagged[0])]
