"""Collects each student's training sets, and trains it as a cached stage."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from moodstream.networks.compact import CompactConfig, CompactNetwork
from moodstream_build.compact.label_store import get_or_create_labels
from moodstream_build.compact.recipe import StudentRecipe
from moodstream_build.compact.train import create_student, train_student
from moodstream_build.compact.transfer import select_target_texts, select_transfer_texts
from moodstream_build.compact.vocabulary import Vocabulary
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.grammar import load_emoji_labels
from moodstream_build.languages import LANGUAGES
from moodstream_build.teacher.labelling import Labeller
from moodstream_build.teacher.recipe import GOLD_PASSES
from moodstream_build.training import labelled_sets
from moodstream_build.training.cache import compute_digest, get_stage_directory
from moodstream_build.training.labelled_sets import TARGET_PREFIX, LabelledSet
from moodstream_build.training.loop import train_or_load

_EMOJI_PASSES = 12


def get_teacher_sets(
    recipe: StudentRecipe,
    for_targets: bool,
    registry: DatasetRegistry,
    get_labeller: Callable[[str], Labeller],
    labels_directory: Path,
) -> list[LabelledSet]:
    """One set for each language. A teacher only runs for the sets that `labels_directory` lacks."""
    select_texts = select_target_texts if for_targets else select_transfer_texts
    return [
        get_or_create_labels(
            labels_directory,
            TARGET_PREFIX * for_targets + code,
            partial(select_texts, registry, code, round(recipe.teacher_label_count * language.weight)),
            get_labeller(code).label,
        )
        for code, language in LANGUAGES.items()
        if recipe.teacher_label_count
    ]


def get_gold_sets(recipe: StudentRecipe, for_targets: bool, registry: DatasetRegistry) -> dict[str, LabelledSet]:
    """The data sets, the grammar's sentences and, for whole posts, each emoji alone and repeated."""
    passes = {
        name: recipe.gold_passes * teacher_passes
        for name, teacher_passes in GOLD_PASSES.items()
        if name.startswith(TARGET_PREFIX) == for_targets
    }
    grammar_counts = dict.fromkeys(LANGUAGES, recipe.grammar_count // 20) | {"en": recipe.grammar_count}
    sets = labelled_sets.read_gold_sets(registry, passes)
    sets |= labelled_sets.generate_grammar_sets(registry, grammar_counts, for_targets)
    if recipe.grammar_count and registry.has_all_datasets and not for_targets:
        pairs = [(symbol * repeat, label) for symbol, label in load_emoji_labels().items() for repeat in (1, 2, 3)]
        sets["emoji"] = labelled_sets.build_sentiment_set(pairs, _EMOJI_PASSES)
    return sets


def get_or_train_student(
    recipe: StudentRecipe,
    config: CompactConfig,
    vocabulary: Vocabulary,
    word_features: NDArray[np.floating],
    teacher_sets: Sequence[LabelledSet],
    gold_sets: Sequence[LabelledSet],
    cache: Path,
) -> CompactNetwork:
    network = create_student(config)
    digests = list(map(labelled_sets.compute_set_digest, [*teacher_sets, *gold_sets]))
    inputs = (replace(recipe, config=config), compute_digest(vocabulary), word_features[::997].tobytes(), digests)
    train = partial(train_student, network, vocabulary.tokenizer, word_features, teacher_sets, gold_sets, recipe)
    train_or_load(network, get_stage_directory(cache, "compact", *inputs), train)
    return network


@torch.no_grad()
def get_word_vectors(network: CompactNetwork) -> NDArray[np.float32]:
    """Scaled to unit variance, as features for another student."""
    vectors: NDArray[np.float32] = (network.words.weight / network.words.weight.std()).numpy()
    return vectors
