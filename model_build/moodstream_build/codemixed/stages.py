"""The code-mixed model's stages, from data sets to a model directory."""

import logging
from dataclasses import asdict
from functools import partial
from pathlib import Path

import torch

from moodstream.bundle.schema import SENTIMENT_COLUMNS
from moodstream.bundle.spec import EngineSettings, ModelSpec
from moodstream.inference.model import Model, StageSeconds
from moodstream_build.codemixed.recipe import MAX_SEQUENCE_LENGTH, PAIR_LANGUAGES, CodeMixedRecipe
from moodstream_build.codemixed.train import read_training_examples, train_codemixed
from moodstream_build.datasets.examples import get_label_column
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.evaluation.metrics import compute_weighted_f1
from moodstream_build.export.bert_int8 import write_int8_graph
from moodstream_build.export.calibration import read_dev_examples
from moodstream_build.export.model_files import TRANSFORMER_GPU_SETTINGS, write_graphs, write_weights
from moodstream_build.export.trained import TrainedModel, create_route
from moodstream_build.languages import LANGUAGES
from moodstream_build.training.device import predict_outputs

log = logging.getLogger(__name__)

NAME = "codemixed"
# int8 rounding differs a little between processors, and twelve layers magnify it, as they would padding's rounding.
SPEC = ModelSpec(
    NAME,
    "subwords",
    MAX_SEQUENCE_LENGTH,
    {"sentiment": 0},
    {"cpu": EngineSettings(0.5, 1024, allow_padding=False), "gpu": TRANSFORMER_GPU_SETTINGS},
)
MAX_INT8_F1_LOSS = 0.005  # of dev weighted F1


def write_codemixed(
    bundle_directory: Path, recipe: CodeMixedRecipe, registry: DatasetRegistry, cache: Path
) -> list[TrainedModel]:
    languages = [
        *PAIR_LANGUAGES[recipe.pair],
        *(language for language in LANGUAGES if registry.read_custom("dev", language)),
    ]
    names = [recipe.pair, *(name for language in languages for name in LANGUAGES[language].sentiment_sets)]
    registry.check_datasets(names, ("train", "dev"))
    dev_sets = {language: dev for language in languages if (dev := read_dev_examples(registry, language, "sentiment"))}
    if not dev_sets:
        return []
    examples, dev = read_training_examples(recipe, registry), max(dev_sets.values(), key=len)
    texts, dev_texts = [example.text for example in examples], [example.text for example in dev]
    network, tokenizer = train_codemixed(recipe, examples, cache)
    fp32_outputs = predict_outputs(network, tokenizer, dev_texts, MAX_SEQUENCE_LENGTH)

    (directory := bundle_directory / NAME).mkdir()
    tokenizer.write(directory)
    write_weights(directory, network, network.encoder.config.to_diff_dict())
    write_graphs(directory, SPEC, partial(write_int8_graph, tokenizer, texts, MAX_SEQUENCE_LENGTH))
    int8_outputs = Model(directory, SPEC, "cpu", torch.get_num_threads()).infer(dev_texts, StageSeconds()).outputs
    scores = {
        precision: round(
            compute_weighted_f1(get_label_column(dev, "sentiment"), outputs[:, SENTIMENT_COLUMNS].argmax(1)), 4
        )
        for precision, outputs in (("fp32", fp32_outputs), ("int8", int8_outputs))
    }
    precision = "int8" if scores["int8"] >= scores["fp32"] - MAX_INT8_F1_LOSS else "fp32"
    log.info("dev weighted F1 is %s, so the CPU graph is in %s", scores, precision)
    if precision == "fp32":
        write_graphs(directory, SPEC)
    routes = {language: create_route(NAME, ["sentiment"]) for language in dev_sets}
    training_data = {"texts": len(texts), "cpu precision": precision, "dev weighted F1": scores}
    return [TrainedModel(NAME, SPEC, routes, asdict(recipe) | {"base": Path(recipe.base).name} | training_data)]
