"""The stages of `moodstream import`, from a Hugging Face classifier to a bundle."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import torch
from numpy.typing import NDArray

from moodstream.bundle.files import DEFAULT_BUNDLE_DIRECTORY
from moodstream.bundle.manifest import Manifest, read_manifest
from moodstream.bundle.schema import SENTIMENTS
from moodstream.bundle.spec import EngineSettings, ModelSpec
from moodstream.errors import BundleError, SettingsError
from moodstream.inference.model import Model, StageSeconds
from moodstream.text.language_identifier import LanguageIdentifier
from moodstream.text.subwords import SubwordTokenizer
from moodstream_build.export.bert_int8 import write_int8_graph
from moodstream_build.export.bundling import BundleBuilder, create_bundle_directory
from moodstream_build.export.graphs import write_graph
from moodstream_build.export.model_files import TRANSFORMER_GPU_SETTINGS, write_graphs, write_weights
from moodstream_build.export.trained import create_route
from moodstream_build.imported.conversion import ARCHITECTURE, convert_model
from moodstream_build.imported.labels import map_labels
from moodstream_build.imported.source import load_config, load_source_model, load_source_tokenizer, read_card_languages

log = logging.getLogger(__name__)

MODEL_NAME = "imported"
SAMPLE_TEXTS_PATH = Path(__file__).with_name("samples.txt")

_MAX_SEQUENCE_LENGTH = 128
_RESERVED_POSITIONS = 2  # RoBERTa's position ids start at 2
_CPU_SETTINGS = {
    "fp32": EngineSettings(0.005, 1024),
    # int8 rounding differs slightly between processors, and the layers amplify it, as they would padding's rounding.
    "int8": EngineSettings(0.5, 1024, allow_padding=False),
}
_MAX_MEAN_PROBABILITY_ERRORS = {"fp32": 0.005, "int8": 0.05}
_PLACEHOLDERS_BY_NAME_PREFIX = {"cardiffnlp/": ("@user", "http"), "pysentimiento/": ("@usuario", "url")}


@dataclass(frozen=True)
class ImportOptions:
    source: str
    """A model's name on the Hugging Face Hub, or a directory."""
    languages: Sequence[str] = ()
    labels: Sequence[str] = ()
    placeholders: Sequence[str] = ()
    precision: str = "fp32"


def import_model(options: ImportOptions, output_directory: Path) -> Manifest:
    """The manifest's `training_data[MODEL_NAME]` records the settings that were used."""
    config = load_config(options.source)
    labels = [str(config.id2label[index]) for index in range(config.num_labels)]
    label_sentiments = map_labels(labels, options.labels)
    languages, placeholders = select_languages(options), select_placeholders(options)
    max_length = min(_MAX_SEQUENCE_LENGTH, config.max_position_embeddings - _RESERVED_POSITIONS)
    engines = {"cpu": _CPU_SETTINGS[options.precision], "gpu": TRANSFORMER_GPU_SETTINGS}
    spec = ModelSpec(ARCHITECTURE, "subwords", max_length, {"sentiment": 0}, engines)
    texts = SAMPLE_TEXTS_PATH.read_text("utf-8").splitlines()
    with create_bundle_directory(output_directory) as bundle_directory:
        log.info("loading %s", options.source)
        source_tokenizer, source_model = load_source_tokenizer(options.source), load_source_model(options.source)
        tokenizer = _convert_tokenizer(source_tokenizer, placeholders, max_length)
        cleaned_texts = list(map(tokenizer.clean_text, texts))
        expected = _predict_source(source_model, source_tokenizer, cleaned_texts, label_sentiments, max_length)

        builder = BundleBuilder(bundle_directory)
        (model_directory := bundle_directory / MODEL_NAME).mkdir()
        tokenizer.write(model_directory)
        write_weights(model_directory, *convert_model(source_model, label_sentiments))
        del source_model
        write_int8 = partial(write_int8_graph, tokenizer, texts, max_length)
        write_graphs(model_directory, spec, write_int8 if options.precision == "int8" else write_graph)
        actual = Model(model_directory, spec, "cpu", threads=1).infer(texts, StageSeconds()).outputs
        _check_outputs(actual, expected, options)

        settings = {
            "source": Path(options.source).resolve().name if Path(options.source).is_dir() else options.source,
            "labels": dict(zip(labels, label_sentiments, strict=True)),
            "placeholders": placeholders,
            "cpu precision": options.precision,
        }
        builder.add_model(MODEL_NAME, spec, settings)
        for language in languages:
            builder.add_route(language, create_route(MODEL_NAME, ["sentiment"]))
        return builder.write()


def select_languages(options: ImportOptions) -> list[str]:
    detected = read_manifest(DEFAULT_BUNDLE_DIRECTORY).detected_languages
    if not options.languages:
        card_languages = read_card_languages(options.source) or ["en"]
        if card_languages == ["multilingual"]:
            return detected
        if languages := [language for language in detected if language in card_languages]:
            return languages
        raise SettingsError(
            f"the model card of {options.source} lists the languages {card_languages}; pass --languages"
        )
    languages = list(dict.fromkeys(language.lower() for language in options.languages))
    extra_languages = set(languages) - set(detected)
    if extra_languages and (unknown := extra_languages - LanguageIdentifier().languages):
        raise SettingsError(
            f"--languages has {sorted(unknown)}, which can't be detected; use {', '.join(detected)}, "
            "or another ISO 639-1 code such as nl"
        )
    return languages


def select_placeholders(options: ImportOptions) -> Sequence[str]:
    if not options.placeholders:
        prefixes = filter(options.source.lower().startswith, _PLACEHOLDERS_BY_NAME_PREFIX)
        return _PLACEHOLDERS_BY_NAME_PREFIX.get(next(prefixes, ""), ())
    if list(options.placeholders) == ["none"]:
        return ()
    if len(options.placeholders) != 2:
        raise SettingsError("--placeholders takes MENTION,LINK, such as @user,http, or none")
    return options.placeholders


def _convert_tokenizer(source_tokenizer: Any, placeholders: Sequence[str], max_length: int) -> SubwordTokenizer:
    """Only control tokens stay special. Others, such as a placeholder, must be matched in a post's text."""
    definition = orjson.loads(source_tokenizer.backend_tokenizer.to_str())
    roles = ("bos", "eos", "cls", "sep", "pad", "mask", "unk")
    control_tokens = {getattr(source_tokenizer, f"{role}_token") for role in roles}
    for token in definition["added_tokens"]:
        token["special"] = token["content"] in control_tokens
    return SubwordTokenizer(orjson.dumps(definition).decode(), "placeholders", {}, placeholders, max_length)


@torch.no_grad()
def _predict_source(
    model: Any, tokenizer: Any, texts: Sequence[str], label_sentiments: Sequence[str], max_length: int
) -> NDArray[np.float32]:
    """Returns the sentiment logits of the unconverted model and tokenizer."""
    inputs = (tokenizer(text, truncation=True, max_length=max_length, return_tensors="pt") for text in texts)
    logits = np.concatenate([model(**model_inputs).logits.numpy() for model_inputs in inputs])
    is_mapped = np.array(SENTIMENTS)[:, None] == np.array(label_sentiments)
    return np.asarray(np.where(is_mapped, logits[:, None], -np.inf).max(2), np.float32)


def _check_outputs(actual: NDArray[np.float32], expected: NDArray[np.float32], options: ImportOptions) -> None:
    actual_probabilities, expected_probabilities = (
        torch.from_numpy(logits).softmax(1) for logits in (actual, expected)
    )
    error = float((actual_probabilities - expected_probabilities).abs().amax(1).mean())
    log.info("on %d sample posts, probabilities differ from the original's by %.4f on average", len(actual), error)
    if error > (limit := _MAX_MEAN_PROBABILITY_ERRORS[options.precision]):
        hint = "; use --precision fp32" if options.precision == "int8" else ""
        raise BundleError(
            f"in {options.precision}, the probabilities of {options.source} differ from the original's by "
            f"{error:.3f} on average, and the limit is {limit}{hint}"
        )
