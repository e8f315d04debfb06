"""Texts with a row of training targets each, from a data set, the grammar or a teacher."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from moodstream.bundle.schema import OUTPUT_WIDTH, SENTIMENT_COLUMNS
from moodstream_build import grammar
from moodstream_build.datasets.examples import Example, build_targets
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.training.cache import compute_digest

CUSTOM_SET = "custom"
TARGET_PREFIX = "target-"


@dataclass(frozen=True)
class LabelledSet:
    texts: list[str]
    targets: NDArray[np.floating]
    """Gold targets, NaN where a label is unknown; or a teacher's outputs."""
    passes: float = 1.0
    """In one epoch. Fractional passes take a sample."""


def compute_set_digest(labelled: LabelledSet) -> str:
    return compute_digest((labelled.texts, hashlib.sha256(labelled.targets.tobytes()).digest(), labelled.passes))


def read_gold_sets(registry: DatasetRegistry, passes: Mapping[str, float]) -> dict[str, LabelledSet]:
    """The training split of each set in `passes` that is not empty. CUSTOM_SET names the user's examples."""

    def read_examples(name: str) -> list[Example]:
        return registry.read_custom("train") if name == CUSTOM_SET else registry.read(name, "train")

    return {
        name: LabelledSet([example.text for example in examples], build_targets(examples), passes[name])
        for name in passes
        if (examples := read_examples(name))
    }


def generate_grammar_sets(
    registry: DatasetRegistry, counts: Mapping[str, int], for_targets: bool = False
) -> dict[str, LabelledSet]:
    """`counts` has the number of sentences by language. A build on custom data alone gets none."""
    generate = grammar.generate_target_sentences if for_targets else grammar.generate_sentences
    languages = [language for language in grammar.list_languages() if language in counts and registry.has_all_datasets]
    return {
        f"{TARGET_PREFIX * for_targets}grammar-{language}": build_sentiment_set(
            pair for pair in generate(language, counts[language]) if registry.is_trainable(pair[0])
        )
        for language in languages
    }


def build_sentiment_set(sentences: Iterable[tuple[str, Sequence[float]]], passes: float = 1.0) -> LabelledSet:
    """From texts and their sentiment probabilities."""
    probabilities = dict(sentences)
    targets = np.full((len(probabilities), OUTPUT_WIDTH), np.nan, np.float32)
    targets[:, SENTIMENT_COLUMNS] = np.reshape(list(probabilities.values()), targets[:, SENTIMENT_COLUMNS].shape)
    return LabelledSet(list(probabilities), targets, passes)
