"""Real and synthetic texts for the language classifier."""

import random
from dataclasses import dataclass

from moodstream_build.compact.transfer import read_gold_texts
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.datasets.sentimix import read_tagged
from moodstream_build.languages import LANGUAGES

_LETTER_GROUPS = ("aeiou", "dklmnrst", "bcfghjpvwyz")
_ARABIC_LETTER_GROUPS = ("اوي", "بتدرسلمنه", "جحخشصعفقكپچگکی")
_OTHER_SCRIPTS = (
    "абвгдеклмнопрст",
    "あいうかきくさしたのは日本人大",
    "가나다라마바사아",
    "αβγδεκλμνορστ",
    "กขคงจชดตนบมรล",
)
_PERSIAN_LETTERS = str.maketrans("يىكةأإ", "ییکهاا")
_MAX_SPAN_WORDS = 7


@dataclass(frozen=True)
class LanguageTexts:
    """Each by language code."""

    supported: dict[str, list[str]]
    unsupported: dict[str, list[str]]
    dev: dict[str, list[str]]


def read_language_texts(registry: DatasetRegistry) -> LanguageTexts:
    supported = {code: read_gold_texts(registry, code) + registry.read_unlabelled(code) for code in LANGUAGES}
    # A single borrowed word, such as "lol" or "tacos", does not make a post mixed.
    tweets = read_tagged(registry.directory, "train", "Spanglish")
    mixed = [tweet.text for tweet in tweets if min(tweet.tags.count("lang1"), tweet.tags.count("lang2")) >= 2]
    supported["es-en"] = registry.filter_trainable(mixed)
    # Some collections of Hinglish, like SentiMix, have mentions and links split into several tokens.
    supported["hi-en"] += registry.filter_trainable(
        [tweet.text for tweet in read_tagged(registry.directory, "train", "Hinglish")][::4]
    )
    dev = {
        code: [example.text for name in language.sentiment_sets[:1] for example in registry.read(name, "dev")]
        for code, language in LANGUAGES.items()
    }
    return LanguageTexts(supported, registry.read_other_languages("train"), dev)


def sample_span(text: str, min_words: int, generator: random.Random) -> str:
    words = [word for word in text.split() if word[0] not in "@#" and not word.startswith("http")]
    length = generator.randint(min_words, _MAX_SPAN_WORDS)
    start = generator.randint(0, max(len(words) - length, 0))
    return " ".join(words[start : start + length])


def encipher_text(text: str, generator: random.Random, kept_rate: float = 0.1) -> str:
    """Permutes the letters within groups, which keeps the word shapes of a language and `kept_rate` of its words."""
    groups = (*_LETTER_GROUPS, *_ARABIC_LETTER_GROUPS)
    cipher = str.maketrans("".join(groups), "".join("".join(generator.sample(group, len(group))) for group in groups))
    return " ".join(
        word if word.startswith("http") or generator.random() < kept_rate else word.lower().translate(cipher)
        for word in text.split()
    )


def write_in_persian_letters(arabic_text: str, generator: random.Random) -> str:
    """Persian and Urdu share many words with Arabic, but spell them with other letters."""
    text = sample_span(arabic_text, 3, generator) if generator.random() < 0.5 else arabic_text
    return encipher_text(text, generator, kept_rate=0.6).translate(_PERSIAN_LETTERS)


def write_in_other_script(text: str, generator: random.Random) -> str:
    alphabet = generator.choice(_OTHER_SCRIPTS)
    words = ["".join(generator.choices(alphabet, k=len(word) + 1)) for word in sample_span(text, 1, generator).split()]
    return " ".join([generator.choice(("", " ")).join(words), *text.split()[: len(words) // 3]])
