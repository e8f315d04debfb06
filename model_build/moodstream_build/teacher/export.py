"""A trained teacher network as a directory with its weights and tokenizer."""

from collections.abc import Sequence
from pathlib import Path

from moodstream.bundle.schema import STANDARD_OFFSETS
from moodstream.bundle.spec import EngineSettings, ModelSpec
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.export.model_files import TRANSFORMER_GPU_SETTINGS, write_weights
from moodstream_build.teacher.recipe import TeacherRecipe
from moodstream_build.teacher.train import MAX_SEQUENCE_LENGTH, train_teacher
from moodstream_build.training.cache import get_or_create_artifact, get_stage_directory
from moodstream_build.training.labelled_sets import (
    LabelledSet,
    compute_set_digest,
    generate_grammar_sets,
    read_gold_sets,
)

SPEC = ModelSpec(
    "teacher",
    "subwords",
    MAX_SEQUENCE_LENGTH,
    STANDARD_OFFSETS,
    {"cpu": EngineSettings(0.005, 1024), "gpu": TRANSFORMER_GPU_SETTINGS},
)


def read_teacher_sets(recipe: TeacherRecipe, registry: DatasetRegistry) -> list[LabelledSet]:
    target_counts = {language: count // 3 for language, count in recipe.grammar_counts.items()}
    return [
        *read_gold_sets(registry, recipe.passes).values(),
        *generate_grammar_sets(registry, recipe.grammar_counts).values(),
        *generate_grammar_sets(registry, target_counts, for_targets=True).values(),
    ]


def get_or_train_teacher(recipe: TeacherRecipe, sets: Sequence[LabelledSet], cache: Path) -> Path:
    """Returns the model's directory in the cache."""

    def write_teacher(directory: Path) -> None:
        network, tokenizer = train_teacher(recipe, sets, directory.parent)
        directory.mkdir()
        tokenizer.write(directory)
        write_weights(directory, network, network.encoder.config.to_diff_dict())

    stage_directory = get_stage_directory(cache, recipe.name, recipe, list(map(compute_set_digest, sets)))
    return get_or_create_artifact(stage_directory / recipe.name, write_teacher)
