"""Selects the texts that a teacher labels for the student."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from moodstream.text.pretokenizer import TARGET
from moodstream_build.compact.variations import TextVariator
from moodstream_build.datasets.definitions import DATASETS, EVALUATION_ONLY_DATASET
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.languages import LANGUAGES
from moodstream_build.training.labelled_sets import TARGET_PREFIX, generate_grammar_sets

_PUNCTUATION = "#.,!?¡¿\"'()…:;"
_MAX_CORPUS_SHARE = 0.5
_MAX_WORD_SHARE = 0.03
_GRAMMAR_SHARE = 0.04
_GOLD_WEIGHT = 2
_VARIATIONS_PER_TEXT = 30  # bounds the search for distinct variations in a small corpus
_MENTION_CANDIDATE = re.compile(r"[@#$]\w+|(?<=\w )[A-ZÀ-Þ]\w+(?: [A-ZÀ-Þ]\w+){0,2}|\bال\w{4,}")
_LONG_WORD = re.compile(r"\w{5,}")


def read_gold_texts(registry: DatasetRegistry, language: str, for_targets: bool = False) -> list[str]:
    """The training texts of the language's labelled sets, or of its target sets. No mention is masked."""
    names = [
        name
        for name, dataset in DATASETS.items()
        if dataset.language == language
        and name != EVALUATION_ONLY_DATASET
        and name.startswith(TARGET_PREFIX) == for_targets
    ]
    return list(dict.fromkeys(example.unmasked_text for name in names for example in registry.read(name, "train")))


def select_transfer_texts(registry: DatasetRegistry, language: str, count: int) -> list[str]:
    """Up to `count` distinct texts: corpus texts, single words, grammar sentences, and variations of corpus texts."""
    gold_texts, affect_set = read_gold_texts(registry, language), LANGUAGES[language].affect_set
    if not (corpus := gold_texts + registry.read_unlabelled(language)):
        return []
    has_affect_set = DATASETS[affect_set].language == language
    emotional_texts = [example.text for example in registry.read(affect_set, "train")] if has_affect_set else []
    word_counts = Counter(word for text in corpus for word in _split_words(text))
    lifts = _compute_emotion_lifts(emotional_texts, word_counts, len(corpus))
    weights = np.array([1 + max((lifts.get(word, 0) for word in _split_words(text)), default=0) for text in corpus])
    weights[: len(gold_texts)] *= _GOLD_WEIGHT

    generator = np.random.default_rng(0)
    ranking = np.argsort(generator.exponential(size=len(corpus)) / weights)  # weighted, without replacement
    sources = generator.choice(
        len(corpus), min(2 * count, _VARIATIONS_PER_TEXT * len(corpus)), p=weights / weights.sum()
    )
    variator = TextVariator(corpus, list(lifts), LANGUAGES[language].contrast_word)
    words = sorted(filter(str.isalpha, word_counts), key=lambda word: (-word_counts[word], word))
    grammar_sets = generate_grammar_sets(registry, {language: int(count * _GRAMMAR_SHARE)})
    candidates = chain(
        (corpus[index] for index in ranking[: int(count * _MAX_CORPUS_SHARE)]),
        words[: int(count * _MAX_WORD_SHARE)],
        *(labelled.texts for labelled in grammar_sets.values()),
        chain.from_iterable(variator.vary(corpus[index]) for index in sources),
    )
    return _take_trainable(registry, candidates, count)


def select_target_texts(registry: DatasetRegistry, language: str, count: int) -> list[str]:
    """Up to `count` distinct texts in which a handle, hashtag, name or noun is replaced by the TARGET marker."""
    gold_texts = read_gold_texts(registry, language, for_targets=True)
    if not (corpus := 3 * gold_texts + read_gold_texts(registry, language) + registry.read_unlabelled(language)):
        return []
    generator, variator = random.Random(0), TextVariator(corpus, [], LANGUAGES[language].contrast_word)

    def generate_texts() -> Iterator[str]:
        for _ in range(min(5 * count, _VARIATIONS_PER_TEXT * len(corpus))):
            text, sample = generator.choice(corpus), generator.random()
            text = variator.sample_clause(text) if sample < 0.3 else text
            pattern = _LONG_WORD if generator.random() < 0.08 else _MENTION_CANDIDATE
            if mentions := pattern.findall(text):
                text = re.sub(rf"[@#$]?(?<!\w){re.escape(generator.choice(mentions))}\b", f" {TARGET} ", text)
                if sample < 0.2 or sample > 0.85:  # an opinion about something else must not count
                    text = variator.join_texts(text, variator.sample_clause(generator.choice(corpus)))
                if TARGET in text:
                    yield text

    return _take_trainable(registry, generate_texts(), count)


def _take_trainable(registry: DatasetRegistry, candidates: Iterable[str], count: int) -> list[str]:
    """The first `count` distinct texts that are not held out, each on one line."""
    seen = {""}

    def is_new(text: str) -> bool:
        was_seen = text in seen
        seen.add(text)
        return not was_seen and registry.is_trainable(text)

    return list(islice(filter(is_new, (" ".join(text.split()) for text in candidates)), count))


def _split_words(text: str) -> set[str]:
    return {word.strip(_PUNCTUATION) for word in text.lower().split()}


def _compute_emotion_lifts(
    emotional_texts: Sequence[str], word_counts: Counter[str], text_count: int
) -> dict[str, float]:
    """A weight for each word that is over three times as frequent in `emotional_texts` as in the corpus."""
    emotional_counts = Counter(word for text in emotional_texts for word in _split_words(text))
    lifts = {
        word: count / len(emotional_texts) / ((word_counts[word] + 3) / text_count)
        for word, count in sorted(emotional_counts.items())
        if count >= 4 and word.isalpha()
    }
    return {word: min(lift, 15) for word, lift in lifts.items() if lift > 3}
