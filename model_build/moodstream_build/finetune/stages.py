"""The stages of `moodstream finetune`, from a bundle and a labelled table to a new bundle."""

import logging
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import orjson
import torch

from moodstream.api import Scorer
from moodstream.bundle.files import CONFIG_FILE, compute_checksum
from moodstream.bundle.manifest import Manifest, write_manifest
from moodstream.bundle.schema import SENTIMENT_COLUMNS, SENTIMENTS
from moodstream.errors import InputError, MoodstreamError
from moodstream.inference.batching import split_micro_batches
from moodstream.inference.model import Model
from moodstream_build.compact import int8 as compact_int8
from moodstream_build.datasets.custom_examples import MIN_CUSTOM_ROWS
from moodstream_build.datasets.examples import Example, build_targets
from moodstream_build.datasets.fingerprints import hash_fingerprint
from moodstream_build.evaluation.behaviour import evaluate_behaviour
from moodstream_build.evaluation.predictions import CachingScorer
from moodstream_build.evaluation.tasks import evaluate_custom
from moodstream_build.export import bert_int8
from moodstream_build.export.bundling import create_bundle_directory
from moodstream_build.export.graphs import write_graph
from moodstream_build.export.model_files import GraphWriter, write_graphs, write_weights
from moodstream_build.finetune.comparison import Comparison, compare_results
from moodstream_build.finetune.recipe import RECIPES
from moodstream_build.finetune.replay import generate_replay_texts
from moodstream_build.finetune.routing import build_training_sets
from moodstream_build.finetune.train import TrainingSet, finetune_network
from moodstream_build.training.sampling import sample_evenly

log = logging.getLogger(__name__)

HELD_OUT_MODULUS = 5
MIN_HELD_OUT_ROWS = 3
MAX_SUITE_FAILURE_INCREASE = 0.1

_INT8_SAMPLES_PER_SOURCE = 1000


class WorseBundleError(MoodstreamError):
    pass


def is_held_out(text: str) -> bool:
    """Depends only on the text, so copies of it, and its row in a later table, are never trained on."""
    return hash_fingerprint(text) % HELD_OUT_MODULUS == 0


def finetune_bundle(
    source_directory: Path,
    examples: Sequence[Example],
    output_directory: Path,
    report: Callable[[str], object],
    epochs: int | None = None,
) -> None:
    """Passes the comparison's text to `report`. Raises `WorseBundleError`, and writes nothing, if it got worse."""
    with create_bundle_directory(output_directory) as directory:
        source = Scorer(source_directory, engine="cpu", threads=torch.get_num_threads())
        source_scorer = CachingScorer(source)
        train, languages, held_out = _split_examples(examples, source_scorer)
        training_sets = build_training_sets(source.manifest, train, languages)
        for name, training_set in training_sets.items():
            _check_trainable(source.models[name], training_set)

        for path in source.manifest.checksums:
            (directory / path).parent.mkdir(exist_ok=True)
            shutil.copyfile(source_directory / path, directory / path)
        for name, training_set in training_sets.items():
            log.info("fine-tuning %s on %d rows; %d are held out", name, len(training_set.texts), len(held_out))
            _finetune_model(source.models[name], source.manifest, training_set, directory / name, epochs)
        checksums = {path: compute_checksum(directory / path) for path in source.manifest.checksums}
        manifest = write_manifest(directory, replace(source.manifest, checksums=checksums))

        scorers = (source_scorer, Scorer(directory, engine="cpu", threads=torch.get_num_threads()))
        held_out_comparison = compare_results(*(evaluate_custom(scorer, held_out) for scorer in scorers))
        suite_comparison = compare_results(*([next(evaluate_behaviour(scorer, "dev"))] for scorer in scorers))
        report(held_out_comparison.format_table(f"{len(held_out)} held-out rows"))
        report(suite_comparison.format_table("General posts"))
        check_not_worse(held_out_comparison, suite_comparison)
        summary = {"source bundle": source.manifest.digest, "rows": len(train), "models": list(training_sets)}
        metrics = {task: round(after, 4) for task, (_, after) in held_out_comparison.values.items()}
        write_manifest(directory, replace(manifest, metrics={"held-out rows": metrics, "fine-tuning": summary}))


def check_not_worse(held_out: Comparison, suite: Comparison) -> None:
    ((failures_before, failures_after),) = suite.values.values()
    if held_out.mean_change < 0:
        reason = f"lowered the held-out score by {-held_out.mean_change:.3f}"
    elif failures_after - failures_before > MAX_SUITE_FAILURE_INCREASE:
        reason = f"raised the behavioural suite's failure rate by more than {MAX_SUITE_FAILURE_INCREASE}"
    else:
        return
    raise WorseBundleError(f"no bundle was written: fine-tuning {reason}; check the labels, add rows or lower --epochs")


def _split_examples(
    examples: Sequence[Example], scorer: CachingScorer
) -> tuple[list[Example], list[str], list[Example]]:
    """Returns the training examples, their languages, and the held-out examples."""
    has_target = ~np.isnan(build_targets(examples)).all(1)
    labelled = list(compress(examples, has_target))
    train, languages, held_out = [], [], []
    for example, record in zip(labelled, scorer.score(example.text for example in labelled), strict=True):
        if record["status"] != "scored":
            continue
        if is_held_out(example.text):
            held_out.append(example)
        else:
            train.append(example)
            languages.append(record["lang"])
    usable_count = len(train) + len(held_out)
    if usable_count < MIN_CUSTOM_ROWS:
        raise InputError(
            f"the table has {usable_count} rows in a supported language with a sentiment, score or emotions label; "
            f"it needs {MIN_CUSTOM_ROWS}"
        )
    if min(len(train), len(held_out)) < MIN_HELD_OUT_ROWS:
        raise InputError(f"the table has too few distinct texts: {len(held_out)} of {usable_count} rows are held out")
    if skipped_count := len(examples) - usable_count:
        log.warning("skipped %d rows that are empty, unlabelled or in an unsupported language", skipped_count)
    return train, languages, held_out


def _check_trainable(model: Model, training_set: TrainingSet) -> None:
    if model.spec.architecture not in RECIPES:
        raise InputError(
            f"{len(training_set.texts)} rows are scored by an {model.spec.architecture} model, which can't be "
            f"fine-tuned; use `moodstream build {model.spec.architecture} --labelled`"
        )
    supported = orjson.loads((model.directory / CONFIG_FILE).read_bytes()).get("label_sentiments", SENTIMENTS)
    for sentiment, count in zip(SENTIMENTS, np.nansum(training_set.targets[:, SENTIMENT_COLUMNS], 0), strict=True):
        if count and sentiment not in supported:
            raise InputError(
                f"{count:.0f} training rows are labelled {sentiment}, and the model {model.name} has no such class; "
                "remove them, or fine-tune a three-class model"
            )


def _finetune_model(
    model: Model, manifest: Manifest, training_set: TrainingSet, directory: Path, epochs: int | None
) -> None:
    """Overwrites the weights, graphs and canaries in `directory`, a copy of the model's."""
    recipe = RECIPES[model.spec.architecture]
    recipe = replace(recipe, epochs=epochs or recipe.epochs)
    routes = manifest.routes.items()
    if any(route.claim_output for _, route in routes if route.model == model.name):
        recipe = replace(recipe, trained_layer_count=1)  # the claim output reads the states below the last layer
    languages = [language for language, route in routes if model.name in (route.model, manifest.base_model)]
    replay_texts = generate_replay_texts(languages, np.random.default_rng(0))
    with TemporaryDirectory() as scratch_directory:
        checkpoint = Path(scratch_directory, model.name, "checkpoint")
        network = finetune_network(model, training_set, replay_texts, recipe, checkpoint)
    write_weights(directory, network, orjson.loads((directory / CONFIG_FILE).read_bytes()))
    samples = [*sample_evenly(training_set.texts, _INT8_SAMPLES_PER_SOURCE), *replay_texts[:_INT8_SAMPLES_PER_SOURCE]]
    write_graphs(directory, model.spec, _select_graph_writer(model, manifest, samples))


def _select_graph_writer(model: Model, manifest: Manifest, sample_texts: Sequence[str]) -> GraphWriter:
    """The CPU graph keeps its precision. `sample_texts` set the int8 scales."""
    tokenizer, max_length = model.tokenizer, model.spec.max_sequence_length
    if model.spec.architecture == "compact":
        rows, max_batch_tokens = tokenizer.encode(sample_texts), model.engine.max_batch_tokens
        batches = split_micro_batches(rows, tokenizer.dtype, max_length, max_batch_tokens, max_padding_tokens=0)
        return partial(compact_int8.write_int8_graph, batches.tokens)
    if (manifest.training_data.get(model.name) or {}).get("cpu precision") == "int8":
        return partial(bert_int8.write_int8_graph, tokenizer, sample_texts, max_length)
    return write_graph
