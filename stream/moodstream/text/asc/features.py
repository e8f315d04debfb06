"""The features of the paper's section 6."""

import math
import re
from collections.abc import Sequence

from textblob.en import polarity
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from moodstream.text.asc import FEATURES
from moodstream.text.asc.cleaning import MENTION_KEYWORD, TaggedWord, collapse_repeats
from moodstream.text.asc.tables import Tables
from moodstream.text.cleaning import split_camel_case

_MAX_CATEGORY_SCORE = 5
_IRONY_HASHTAGS = frozenset(("irony", "ironic", "sarcasm", "sarcastic"))
_ELONGATED = re.compile(r"([^\W\d])\1\1")


class FeatureExtractor:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._magnifiers, self._diminishers = frozenset(tables.magnifiers), frozenset(tables.diminishers)
        self._vader = SentimentIntensityAnalyzer()

    def __call__(self, text: str, tokens: Sequence[str], simple_words: Sequence[TaggedWord]) -> list[float]:
        """In the order of FEATURES."""
        words, tables = [word for word, _ in simple_words], self._tables
        hashtags = [token[1:] for token in tokens if token[0] == "#" and len(token) > 1]
        alphabetic_tokens = [token for token in tokens if token.isalpha()]
        features = dict.fromkeys(FEATURES, 0.0) | {
            "at": MENTION_KEYWORD in words,
            "hash": bool(hashtags),
            "irony": any(hashtag.lower() in _IRONY_HASHTAGS for hashtag in hashtags),
            "caps": any(len(token) > 1 and token.isupper() for token in alphabetic_tokens),
            "long": any(map(_ELONGATED.search, alphabetic_tokens)),
            "length": math.log1p(len(tokens)),
            "mag": sum(word in self._magnifiers for word in words),
            "dim": sum(word in self._diminishers for word in words),
            "blob": polarity(text),
            **{f"vader_{name}": score for name, score in self._vader.polarity_scores(text).items()},
        }
        for hashtag in hashtags:
            for part in (hashtag, *split_camel_case(hashtag)):
                for emotion, score in tables.affect_intensities.get(part.lower(), {}).items():
                    features[f"hash_{emotion}"] = max(features[f"hash_{emotion}"], score)
        # Emoji are scored as themselves, since the cleaning leaves only their group.
        for word in (*words, *(collapse_repeats(token) for token in tokens if not token[0].isalnum())):
            scores = tables.emotion_words.get(word) or tables.emotion_words.get(tables.lemmas.get(word, word), {})
            for category, score in scores.items():
                features[category] = min(features[category] + score, _MAX_CATEGORY_SCORE)
        return list(features.values())
