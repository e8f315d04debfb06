"""The teachers as the models of a bundle."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.export.calibration import find_labelled_heads
from moodstream_build.export.model_files import write_graphs
from moodstream_build.export.trained import TrainedModel, create_route
from moodstream_build.languages import LANGUAGES
from moodstream_build.teacher.export import SPEC, get_or_train_teacher, read_teacher_sets
from moodstream_build.teacher.recipe import TeacherRecipe, find_teacher
from moodstream_build.training.labelled_sets import CUSTOM_SET


def write_teachers(
    bundle: Path, recipes: Sequence[TeacherRecipe], registry: DatasetRegistry, cache: Path
) -> list[TrainedModel]:
    names = [name for recipe in recipes for name in recipe.passes if name != CUSTOM_SET]
    names += [name for recipe in recipes for code in recipe.languages for name in LANGUAGES[code].calibration_sets]
    registry.check_datasets(names, ("train", "dev"))
    models = []
    for recipe in recipes:
        languages = [language for language in recipe.languages if find_teacher(recipes, language) is recipe]
        heads = {language: find_labelled_heads(registry, language) for language in languages}
        if routes := {language: create_route(recipe.name, names) for language, names in heads.items() if names}:
            source = get_or_train_teacher(recipe, read_teacher_sets(recipe, registry), cache)
            shutil.copytree(source, bundle / recipe.name)
            write_graphs(bundle / recipe.name, SPEC)  # for accuracy, an fp32 graph replaces the labeller's int8 one
            training_data = {"base": Path(recipe.base).name, "passes": recipe.passes}
            models.append(TrainedModel(recipe.name, SPEC, routes, training_data))
    return models
