"""Derives new texts from corpus texts. Short texts teach a student most for their cost."""

import random
import re
from collections import Counter
from collections.abc import Sequence

import emoji

from moodstream_build.grammar import load_emoji_labels

_CLAUSE_BOUNDARY = re.compile(r"(?<=[.,;!?،؟])\s+|\s(?:but|and|because|pero|porque|mas|mais|aber|ma)\s")
_NEGATION = re.compile(
    r"(?<=do)n['’]?t\b|(?<=s|e|d)n['’]t\b|\b(?:not|never|no|nunca|não|ne|pas|nicht|nie|non|nahi|لا|ما|مش) ",
    re.IGNORECASE,
)
_AUXILIARY = re.compile(r"(?:\b(?:is|are|was|were|am|will|would|should|could|do|does|did)|['’](?:m|re))(?= )")
_MAX_CLAUSE_WORDS = 10
_WORD_NOISE_RATE = 0.2


class TextVariator:
    def __init__(self, corpus: Sequence[str], emotion_words: Sequence[str], contrast_word: str) -> None:
        self._corpus, self._emotion_words, self._contrast_word = corpus, emotion_words, contrast_word
        self._random = random.Random(0)
        counts = Counter(character for text in corpus if not text.isascii() for character in set(text))
        symbols = sorted({symbol for symbol in emoji.EMOJI_DATA if len(symbol) == 1} | load_emoji_labels().keys())
        # The square root gives rare emoji a share; the corpus has lost most emoticons.
        self._symbols = [
            symbol for symbol in symbols for _ in range(15 if symbol.isascii() else 1 + round(counts[symbol] ** 0.5))
        ]

    def vary(self, text: str) -> list[str]:
        """One variation, or a pair that differs in one negation."""
        sample = self._random.random()
        if sample < 0.25:
            return [self.sample_clause(text)]
        if sample < 0.45:
            clause = self.sample_clause(text)
            return [clause, self._toggle_negation(clause)]
        if sample < 0.57:
            return [self.sample_clause(text) + self._sample_ending()]
        if sample < 0.67:
            return [text + self._sample_ending()]
        if sample < 0.82:
            return [self.join_texts(self.sample_clause(text), self.sample_clause(self._random.choice(self._corpus)))]
        return [self._replace_words(text)]

    def sample_clause(self, text: str) -> str:
        """A clause, or a random span of a long one."""
        words = self._random.choice(_CLAUSE_BOUNDARY.split(text)).split()
        if len(words) > _MAX_CLAUSE_WORDS:
            start = self._random.choice((0, self._random.randrange(len(words) - 2)))
            words = words[start : start + self._random.randint(2, _MAX_CLAUSE_WORDS)]
        return " ".join(words).rstrip(",;")

    def join_texts(self, first: str, second: str) -> str:
        """In random order, as sentences or as a contrast."""
        separator = self._random.choice((". ", ", ", " ", f" {self._contrast_word} ", f", {self._contrast_word} "))
        first, second = self._random.sample((first, second), 2)
        return first.rstrip(". ") + separator + second

    def _toggle_negation(self, text: str) -> str:
        if _NEGATION.search(text):
            return _NEGATION.sub("", text, 1)
        return _AUXILIARY.sub(self._random.choice((r"\g<0> not", r"\g<0> not", r"\g<0> never")), text, 1)

    def _sample_ending(self) -> str:
        if self._emotion_words and self._random.random() < 0.3:
            return f" #{self._random.choice(self._emotion_words)}"
        symbol = self._random.choice(self._symbols)
        return " " + symbol * (1 if symbol.isascii() else self._random.choice((1, 1, 1, 2, 3)))

    def _replace_words(self, text: str) -> str:
        """Deletes some words, or replaces them with words of another text."""
        replacements = self._random.choice(self._corpus).split() or [""]
        words = (
            self._random.choice(("", self._random.choice(replacements)))
            if self._random.random() < _WORD_NOISE_RATE
            else word
            for word in text.split()
        )
        return " ".join(filter(None, words))


def add_noise(text: str, generator: random.Random) -> str:
    """Adds a typo, a mention or a link, or changes the case or the final punctuation. None should change a score."""
    index = generator.randrange(max(len(text) - 1, 1))
    is_inside_word = text[index : index + 2].isalpha()
    variants = (
        text[:index] + text[index : index + 2][::-1] + text[index + 2 :] if is_inside_word else text,
        text[:index] + text[index + 1 :] if is_inside_word else text,
        f"@user {text}",
        f"{text} {generator.choice(('@user', 'https://t.co/x'))}",
        f"https://t.co/x {text}",
        text.rstrip(".!") if text.endswith((".", "!")) else f"{text}.",
        text.replace("'", "").lower(),
    )
    return generator.choice(variants)
