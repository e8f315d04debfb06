"""Learns the compact model's vocabulary, and builds its character table and aliases."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import emoji
import numpy as np
import orjson
from numpy.typing import NDArray

from moodstream.bundle.files import ALIASES_FILE, CHARACTERS_FILE, VOCABULARY_FILE
from moodstream.bundle.manifest import TEXT_PIPELINE_VERSION
from moodstream.text.aliases import MAX_PHRASE_LENGTH, Aliases
from moodstream.text.cleaning import normalize_text
from moodstream.text.hashing import LINE_END
from moodstream.text.pretokenizer import KIND_SHIFT, Kind, split_runs
from moodstream.text.vocabulary import ENTITY, MAX_VOCABULARY_SIZE, RESERVED_TOKENS, WordTokenizer
from moodstream_build.grammar import load_emoji_labels
from moodstream_build.identity import CLASS_TOKENS

_MAX_TOKEN_LENGTH = 20
_CODE_POINT_COUNT = 0x20000  # the last entry, which is invisible, stands for all higher code points
# Spanish and Arabic posts use these variants interchangeably. Other accents stay, since they tell the language.
_FOLDED_LETTERS = str.maketrans("áéíóúüñأإآٱىة", "aeiouunاااايه")
_ARABIC_LETTERS = range(0x621, 0x64B)  # without the Persian and Urdu additions, which mark a post as unsupported
_TATWEEL = "\u0640"
_ENTITY_CHARACTER = "\ue004"

type Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Vocabulary:
    tokens: list[str]
    aliases: Aliases

    @cached_property
    def tokenizer(self) -> WordTokenizer:
        return WordTokenizer(self.tokens, build_character_table(), self.aliases)

    def write(self, model_directory: Path) -> None:
        (model_directory / VOCABULARY_FILE).write_bytes("\n".join(self.tokens).encode())
        (model_directory / ALIASES_FILE).write_bytes(orjson.dumps(self.aliases))
        np.save(model_directory / CHARACTERS_FILE, build_character_table())


@cache
def build_character_table() -> NDArray[np.uint32]:
    """It is stored in the bundle, so that a later Unicode version changes no score."""
    table = np.array([_build_entry(chr(code)) for code in range(_CODE_POINT_COUNT)], np.uint32)
    table[-1] = Kind.INVISIBLE
    return table


def _build_entry(character: str) -> int:
    normalized = normalize_text(character)
    normalized = normalized if len(normalized) < 2 else character
    if normalized in ("", _TATWEEL) or unicodedata.category(normalized) in ("Mn", "Mc", "Me", "Cf"):
        return Kind.INVISIBLE
    folded = normalized.lower()[0].translate(_FOLDED_LETTERS)
    if normalized in (LINE_END, "#"):
        kind = Kind.SYMBOL
    elif normalized.isspace() or unicodedata.category(normalized) == "Cc":
        kind = Kind.SPACE
    elif not normalized.isalpha() or normalized in emoji.EMOJI_DATA:
        kind = Kind.DIGIT if normalized.isdecimal() else Kind.PUNCTUATION if normalized.isascii() else Kind.SYMBOL
    elif "LATIN" in unicodedata.name(normalized, "") or ord(folded) in _ARABIC_LETTERS:
        kind = Kind.UPPER if normalized.isupper() else Kind.LOWER
    else:
        kind = Kind.OTHER_SCRIPT
    return kind << KIND_SHIFT | ord(folded)


def count_words(texts: Sequence[str]) -> Counter[str]:
    counts = Counter[str]()
    for runs in split_runs(texts, build_character_table(), TEXT_PIPELINE_VERSION) if texts else ():
        # Other scripts, and numbers of over three digits, each have one token.
        mask = (runs.kinds != Kind.OTHER_SCRIPT) & ((runs.kinds != Kind.DIGIT) | (runs.ends - runs.starts <= 3))
        counts.update(runs.get_strings(mask))
    del counts[LINE_END]
    return counts


def learn_vocabulary(word_scores: Mapping[str, float], aliases: Mapping[str, str], size: int) -> Vocabulary:
    """The reserved tokens, the words of highest score, every emoji and letter, and the aliases' replacements.

    All class tokens become ENTITY, since many words are both a name and a location or a group.
    """
    replacements = _split_aliases(aliases)
    word_aliases = {key[0]: value[0] for key, value in replacements.items() if len(key) == 1 and key != value}
    # A phrase such as "nail polish" keeps an aliased word, under a token that no text matches directly.
    replacements = {
        key: tuple(f"<{token}>" if token in word_aliases else token for token in replacement)
        for key, replacement in replacements.items()
    }
    required = [token for replacement in replacements.values() for token in replacement]
    ranked = sorted(word_scores, key=lambda word: (-word_scores[word], word))
    ranked = [word for word in ranked if len(word) <= _MAX_TOKEN_LENGTH and word not in word_aliases]
    letters = sorted({letter for word in ranked[: 4 * size] for letter in word if letter.isalpha() or letter.isascii()})
    symbols = [symbol for symbol in emoji.EMOJI_DATA if len(symbol) == 1 and normalize_text(symbol) == symbol]
    emoticons = [run for runs in _split_phrases(load_emoji_labels()) for run in runs]
    candidates = [*RESERVED_TOKENS, *required, *ranked[: size // 8], *letters, *emoticons, *symbols, *ranked]
    tokens = [token for token in dict.fromkeys(candidates) if token not in word_aliases]
    tokens = tokens[: min(size, MAX_VOCABULARY_SIZE)]

    entry_indices = {token: index for index, token in enumerate(tokens)}
    token_ids = entry_indices | {word: entry_indices.get(token, 0) for word, token in word_aliases.items()}
    words = sorted({word for key in replacements for word in key} - entry_indices.keys())
    entry_indices |= {word: index for index, word in enumerate(words, len(tokens))}
    phrases = [
        value
        for key, replacement in replacements.items()
        if len(key) > 1
        for values in ([entry_indices[word] for word in key], [token_ids.get(token, 0) for token in replacement])
        for value in values + [0] * (MAX_PHRASE_LENGTH - len(values))
    ]
    return Vocabulary(tokens, Aliases(words, [token_ids.get(word, 0) for word in words], phrases))


def _split_aliases(aliases: Mapping[str, str]) -> dict[Phrase, Phrase]:
    """The aliases as the pretokenizer splits them, without those that the tokenizer can't apply."""
    values = (
        " ".join(_ENTITY_CHARACTER if word in CLASS_TOKENS else word for word in value.split())
        for value in aliases.values()
    )
    return {
        key: tuple(ENTITY if token == _ENTITY_CHARACTER else token for token in replacement)
        for key, replacement in zip(_split_phrases(aliases), _split_phrases(values), strict=True)
        if 0 < len(replacement) <= len(key) <= MAX_PHRASE_LENGTH
    }


def _split_phrases(texts: Iterable[str]) -> list[Phrase]:
    chunks = split_runs(list(texts), build_character_table(), TEXT_PIPELINE_VERSION)
    joined = " ".join(run for runs in chunks for run in runs.get_strings(np.arange(len(runs.starts))))
    return [tuple(line.split()) for line in joined.split(LINE_END)[:-1]]
