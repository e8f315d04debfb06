"""Synthetic posts that replace the original training data, which a bundle does not contain.

Training penalizes any change in the outputs for these posts: pseudo-rehearsal (Robins 1995).
"""

from collections.abc import Iterable

import numpy as np

from moodstream.engines.base import Tokens
from moodstream_build.grammar.generation import generate_sentences
from moodstream_build.grammar.loading import list_languages

_SENTENCES_PER_LANGUAGE = {"en": 8000}
_DEFAULT_SENTENCE_COUNT = 1500
_MAX_SENTENCES_PER_POST = 3
_RANK_EXPONENT = 3  # a vocabulary is sorted by frequency, and this favours its start


def generate_replay_texts(languages: Iterable[str], random: np.random.Generator) -> list[str]:
    """Shuffled posts of one or more grammar sentences, in those of `languages` that have a grammar."""
    texts: list[str] = []
    for language in sorted(set(languages) & set(list_languages())) or ["en"]:
        count = _SENTENCES_PER_LANGUAGE.get(language, _DEFAULT_SENTENCE_COUNT)
        sentences = [text for text, _ in generate_sentences(language, count)]
        sizes = random.integers(1, _MAX_SENTENCES_PER_POST + 1, len(sentences))
        texts += [" ".join(sentences[start : start + size]) for start, size in enumerate(sizes)]
    return [texts[index] for index in random.permutation(len(texts))]


def randomize_tokens(tokens: Tokens, rate: float, token_ids: range, random: np.random.Generator) -> Tokens:
    """Replaces a fraction of each row's tokens, `rate` on average, with ids from `token_ids`."""
    row_rates = random.uniform(0, 2 * rate, (len(tokens), 1))
    random_ids = token_ids.start + len(token_ids) * random.random(tokens.shape) ** _RANK_EXPONENT
    return np.where((random.random(tokens.shape) < row_rates) & (tokens != 0), random_ids.astype(np.int32), tokens)
