"""`moodstream build`: each build ends in a calibrated, measured bundle."""

import logging
from collections.abc import Sequence
from pathlib import Path

import torch

from moodstream.api import Scorer
from moodstream.errors import InputError
from moodstream.inference.calibration import Calibration
from moodstream_build.asc.stages import write_asc
from moodstream_build.codemixed.stages import write_codemixed
from moodstream_build.compact.stages import write_compact
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.evaluation.results import Result
from moodstream_build.evaluation.tasks import evaluate_custom, evaluate_official
from moodstream_build.export.bundling import BundleBuilder, create_bundle_directory
from moodstream_build.export.calibration import calibrate_route
from moodstream_build.export.trained import TrainedModel
from moodstream_build.finetune.comparison import compare_results
from moodstream_build.presets import Preset
from moodstream_build.teacher.stages import write_teachers
from moodstream_build.training.device import DEVICE

log = logging.getLogger(__name__)

_DEV_CACHE_MEGABYTES = 1000  # holds every dev text, so calibration and dev scoring share one inference


def build_bundle(
    name: str,
    preset: Preset,
    registry: DatasetRegistry,
    output_directory: Path,
    cache: Path,
    labels_directory: Path | None = None,
) -> None:
    with create_bundle_directory(output_directory) as directory:
        writers = {
            "compact": lambda: write_compact(
                directory, preset.compact, preset.teachers, registry, cache, labels_directory
            ),
            "teacher": lambda: write_teachers(directory, preset.teachers, registry, cache),
            "asc": lambda: write_asc(directory, preset.asc, preset.teachers[0], registry, cache),
            "codemixed": lambda: write_codemixed(directory, preset.codemixed, registry, cache),
        }
        finish_bundle(directory, writers[name](), registry)


def finish_bundle(directory: Path, models: Sequence[TrainedModel], registry: DatasetRegistry) -> None:
    """Writes the manifest, with the calibration and the metrics of the dev splits."""
    routes = {language: route for model in models for language, route in model.routes.items()}
    if not routes:
        raise InputError("the data has no labels that this model learns from; docs/building.md lists them")
    log.info("calibrating on the dev splits")
    builder, architecture = BundleBuilder(directory), models[0].spec.architecture
    for model in models:
        builder.add_model(model.name, model.spec, model.training_data)
    for language, route in routes.items():
        builder.add_route(language, route)
    builder.write()
    engine = "cuda" if DEVICE.type == "cuda" and architecture != "compact" else "cpu"
    threads = torch.get_num_threads() if engine == "cpu" else 1
    scorer = Scorer(directory, engine=engine, threads=threads, cache_megabytes=_DEV_CACHE_MEGABYTES)
    for language in routes:
        builder.add_route(language, calibrate_route(scorer, language, registry, use_search=architecture == "asc"))
    scorer.calibration = Calibration(builder.write())
    custom_examples = registry.read_custom("dev")

    def evaluate(scorer: Scorer) -> list[Result]:
        return (
            evaluate_custom(scorer, custom_examples) if custom_examples else evaluate_official(scorer, registry, "dev")
        )

    results = evaluate(scorer)
    shipped = Scorer(engine="cpu")
    print(compare_results(evaluate(shipped), results).format_table("shipped -> new, dev"))
    metrics = {result.task: round(result.value, 4) for result in results}
    builder.write({"custom dev" if custom_examples else "dev": metrics})
    log.info("dev scores: %s", metrics)
