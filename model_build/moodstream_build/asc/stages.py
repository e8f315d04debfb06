"""The stages of Amobee's system, from data sets to a model directory."""

import logging
import os
import shutil
from collections.abc import Sequence
from functools import partial
from itertools import batched
from pathlib import Path

import numpy as np
import orjson
import torch

from moodstream.bundle import schema
from moodstream.bundle.files import DEFAULT_BUNDLE_DIRECTORY
from moodstream.bundle.manifest import read_manifest
from moodstream.bundle.schema import OUTPUT_WIDTH, STANDARD_OFFSETS
from moodstream.bundle.spec import EngineSettings, ModelSpec, Route
from moodstream.inference.model import Model, StageSeconds
from moodstream.networks.asc import CLASSIFIERS, EMBEDDINGS, REGRESSIONS, AscConfig, AscNetwork
from moodstream.text.asc import MAX_WORDS, get_row_length
from moodstream.text.asc.encoder import AscTokenizer
from moodstream.text.asc.tables import TABLES_FILE, TAGGER_FILE, VOCABULARIES_FILE
from moodstream.text.translation import Translator
from moodstream_build.asc import heads, translator
from moodstream_build.asc.corpus import prepare_corpus, sample_unlabelled
from moodstream_build.asc.importance import compute_pratt_importances, write_importances
from moodstream_build.asc.recipe import AscRecipe
from moodstream_build.asc.train import AscTrainer, LabelFunction
from moodstream_build.compact.transfer import select_transfer_texts
from moodstream_build.datasets.examples import Example, get_label_column
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.export.bundling import BASE_MODEL
from moodstream_build.export.calibration import find_labelled_heads
from moodstream_build.export.model_files import write_graphs, write_weights
from moodstream_build.export.trained import TrainedModel, create_route
from moodstream_build.languages import LANGUAGES
from moodstream_build.teacher.labelling import Labeller
from moodstream_build.teacher.recipe import TeacherRecipe
from moodstream_build.training.cache import compute_digest, get_or_create_artifact, get_stage_directory
from moodstream_build.training.device import DEVICE, predict_outputs

log = logging.getLogger(__name__)

NAME = "asc"
SPEC = ModelSpec(
    NAME,
    "asc",
    get_row_length(MAX_WORDS),
    STANDARD_OFFSETS | {"translated_valence": OUTPUT_WIDTH},
    {
        "cpu": EngineSettings(0.005, 6144),
        "gpu": EngineSettings(0.15, 1024 * get_row_length(28), bucket_lengths=(get_row_length(16), get_row_length(28))),
    },
)
_SENTIMENT_SETS = ("semeval2017", "semeval2017-topics", "monkeylearn")
_CHUNK_SIZE = 2000

type _Splits = tuple[list[Example], list[Example]]
"""Train and dev."""


def write_asc(
    bundle_directory: Path, recipe: AscRecipe, teacher: TeacherRecipe, registry: DatasetRegistry, cache: Path
) -> list[TrainedModel]:
    languages = ("en", "es") if recipe.translators else ("en",)
    calibration_sets = [name for code in languages for name in LANGUAGES[code].calibration_sets]
    names = [*_SENTIMENT_SETS, *calibration_sets, "unlabelled/en", "ark-twpos", "nrc-affect-intensity"]
    registry.check_datasets(names, ("train", "dev"))
    gold_sets = read_sentiment_sets(registry)
    if not (gold_sets and (head_names := find_labelled_heads(registry, "en"))):
        return []
    routes = {"en": create_route(NAME, head_names)}
    training_data: dict[str, object] = {"sentiment texts": sum(map(len, gold_sets))}
    translated_splits: _Splits = [], []
    if recipe.translators and "valence" in find_labelled_heads(registry, "es"):
        model, translator_directory = translator.prepare_translator(recipe.translators, cache)
        shutil.copytree(translator_directory, bundle_directory / translator.NAME)
        translated_splits, training_data["translator"] = (
            translate_valence_splits(translator_directory, registry),
            Path(model).name,
        )
        routes["es"] = Route(NAME, {"valence": "translated_valence"}, translator=translator.NAME)

    texts = sample_unlabelled(registry, recipe.unlabelled)
    corpus_directory = prepare_corpus(recipe, texts, registry, cache)
    trainer, distilled_classifier, labeller_key = AscTrainer(recipe, corpus_directory, gold_sets, cache), None, None
    if recipe.labeller:
        transfer_texts = select_transfer_texts(registry, "en", recipe.soft_labels)
        predict_labels, labeller_key = create_label_function(recipe, teacher, registry, cache)
        distilled_classifier = trainer.distill_classifier(transfer_texts, predict_labels, labeller_key)
        training_data[f"texts labelled by {recipe.labeller}"] = len(transfer_texts) + sum(map(len, gold_sets))
    network = assemble_network(trainer, distilled_classifier)

    (directory := bundle_directory / NAME).mkdir()
    for name in (TABLES_FILE, TAGGER_FILE, VOCABULARIES_FILE):
        shutil.copyfile(corpus_directory / name, directory / name)
    english_splits = _read_splits(registry, "affect-en", "en")
    stage = get_stage_directory(
        cache, "asc-heads", corpus_directory.name, recipe, labeller_key, gold_sets, english_splits, translated_splits
    )
    fit_heads(network, trainer.config, english_splits, translated_splits, recipe.head_epochs, directory, stage)
    write_weights(directory, network, trainer.config)
    write_graphs(directory, SPEC)
    return [TrainedModel(NAME, SPEC, routes, training_data | {"unlabelled texts": len(texts)})]


def create_label_function(
    recipe: AscRecipe, teacher: TeacherRecipe, registry: DatasetRegistry, cache: Path
) -> tuple[LabelFunction, str]:
    """Also returns a cache key that changes with the labelling model's weights."""
    if recipe.labeller == "teacher":
        labeller = Labeller(teacher, registry, cache)
        return labeller.label, labeller.directory.parent.name
    manifest = read_manifest(DEFAULT_BUNDLE_DIRECTORY)
    model = Model(DEFAULT_BUNDLE_DIRECTORY / BASE_MODEL, manifest.models[BASE_MODEL], "cpu", 1)
    return lambda texts: model.infer(texts, StageSeconds()).outputs, manifest.digest


def read_sentiment_sets(registry: DatasetRegistry) -> list[list[Example]]:
    """Task 4C labels some of 4A's tweets again, toward a topic; 4A's label is kept."""
    custom_examples = [example for example in registry.read_custom("train", "en") if "sentiment" in example.labels]
    seen_texts: set[str] = set()
    sets = []
    for examples in [custom_examples, *(registry.read(name, "train") for name in _SENTIMENT_SETS)]:
        sets.append([example for example in examples if example.text.strip() not in seen_texts])
        seen_texts.update(example.text.strip() for example in examples)
    return list(filter(None, sets))


def translate_valence_splits(translator_directory: Path, registry: DatasetRegistry) -> _Splits:
    def write(texts: Sequence[str], path: Path) -> None:
        log.info("asc: translating %d posts", len(texts))
        path.write_bytes(orjson.dumps(Translator(translator_directory, os.cpu_count() or 1).translate(texts)[0]))

    def translate_examples(examples: list[Example]) -> list[Example]:
        examples = [example for example in examples if "valence" in example.labels]
        texts = [example.text for example in examples]
        path = get_or_create_artifact(
            translator_directory.with_name(f"{compute_digest(texts)}.json"), partial(write, texts)
        )
        return [
            Example(*pair)
            for pair in zip(orjson.loads(path.read_bytes()), (example.labels for example in examples), strict=True)
        ]

    train, dev = _read_splits(registry, "affect-es", "es")
    return translate_examples(train), translate_examples(dev)


def _read_splits(registry: DatasetRegistry, name: str, language: str) -> _Splits:
    return registry.read_with_custom(name, "train"), registry.read(name, "dev") + registry.read_custom("dev", language)


@torch.no_grad()
def _copy_sentiment_layer(network: AscNetwork, output_layer: torch.nn.Module) -> None:
    for name, weight in network.head.sentiment.named_parameters():
        weight.copy_(output_layer.get_parameter(name)[schema.SENTIMENT_COLUMNS])


def assemble_network(trainer: AscTrainer, general_classifier: torch.nn.Sequential | None) -> AscNetwork:
    torch.manual_seed(0)
    network = AscNetwork(trainer.config)
    for emotion in schema.INTENSITIES:
        for embedding in EMBEDDINGS:
            network.distant[f"{embedding}_{emotion}"] = trainer.train_distant_model(embedding, emotion).cpu()
    for name in CLASSIFIERS:
        classifier, output_layer = (
            general_classifier if general_classifier and name == "general" else trainer.train_classifier(name)
        )
        network.classifiers[name] = classifier.cpu()
        if name == "general":
            _copy_sentiment_layer(network, output_layer)
    return network.eval()


def fit_heads(
    network: AscNetwork,
    config: AscConfig,
    english_splits: _Splits,
    translated_splits: _Splits,
    epoch_fraction: float,
    directory: Path,
    stage: Path,
) -> None:
    """A task with no labels keeps a head that no route uses."""
    tokenizer, groups = AscTokenizer(directory), heads.get_feature_group_names(config)
    for part in (network.classifiers, network.distant):
        part.to(DEVICE)

    def extract_features(examples: Sequence[Example]) -> heads.Matrix:
        def write(texts: Sequence[str], path: Path) -> None:
            log.info("asc: extracting the features of %d posts", len(texts))
            np.save(
                path,
                predict_outputs(
                    network.extract_features, tokenizer, texts, SPEC.max_sequence_length, tokens_per_word=4
                ),
            )

        chunks = batched((example.text for example in examples), _CHUNK_SIZE)
        paths = [
            get_or_create_artifact(stage / f"{compute_digest(texts)}.npy", partial(write, texts)) for texts in chunks
        ]
        return np.concatenate([np.empty((0, len(groups)), np.float32), *map(np.load, paths)])

    def build_labelled_features(examples: Sequence[Example], labels: Sequence[str]) -> heads.LabelledFeatures:
        targets = np.stack([get_label_column(examples, label) for label in labels], 1).astype(np.float32)
        has_label = ~np.isnan(targets[:, 0])
        return heads.LabelledFeatures(extract_features(examples)[has_label], targets[has_label])

    for task in (*REGRESSIONS, "emotions"):
        labels = [f"is_{name}" for name in schema.EMOTIONS] if task == "emotions" else [task.rpartition("_")[2]]
        train, dev = (
            build_labelled_features(split, labels)
            for split in (translated_splits if task == REGRESSIONS[-1] else english_splits)
        )
        if not (len(train.targets) and len(dev.targets)):
            continue
        selection = heads.select_features(train, dev, groups)
        if task == "emotions":
            network.head.emotions = heads.train_emotions_head(train, selection, config, epoch_fraction, stage)
            layer, destination, rows = network.head.emotions.hidden, network.head.emotions.hidden, slice(None)
        else:
            layer = heads.train_voting_head(task, train, dev, selection, config.voters, epoch_fraction, stage)
            first_row = REGRESSIONS.index(task) * layer.out_features
            destination, rows = network.head.votes, slice(first_row, first_row + layer.out_features)
        destination.weight.data[rows], destination.bias.data[rows] = selection.fold_into_layer(layer)
        if task == "valence":
            write_importances(
                compute_pratt_importances(selection(train.features).numpy(), train.targets[:, 0], groups), directory
            )
