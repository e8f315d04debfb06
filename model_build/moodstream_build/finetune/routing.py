"""Assigns a table's rows to the models of a bundle that score them."""

import logging
from collections.abc import Sequence

import numpy as np

from moodstream.bundle.manifest import Manifest
from moodstream.bundle.schema import HEAD_COLUMNS, STANDARD_HEADS, HeadKind
from moodstream.errors import InputError
from moodstream_build.datasets.examples import Example, build_targets
from moodstream_build.finetune.train import TrainingSet

log = logging.getLogger(__name__)

MIN_ROWS_PER_MODEL = 20  # fewer are typically rows whose language was misidentified


def build_training_sets(
    manifest: Manifest, examples: Sequence[Example], languages: Sequence[str]
) -> dict[str, TrainingSet]:
    """By model name. A model gets the labels of the heads that it provides in each example's language."""
    routes = [manifest.routes[language] for language in languages]
    all_targets = build_targets(examples)
    scales, biases = np.ones_like(all_targets), np.zeros_like(all_targets)
    providers = np.empty(all_targets.shape, object)
    for head, columns in HEAD_COLUMNS.items():
        providers[:, columns] = [[route.model if head in route.outputs else manifest.base_model] for route in routes]
        # A multilabel head's bias sets its decision threshold, and is no part of its probabilities.
        if STANDARD_HEADS[head].kind is not HeadKind.MULTILABEL:
            scales[:, columns] = [route.calibration[head].scale for route in routes]
            biases[:, columns] = [route.calibration[head].bias for route in routes]
    training_sets = {}
    for name in manifest.models:
        targets = np.where(providers == name, all_targets, np.nan)
        if len(rows := np.flatnonzero(~np.isnan(targets).all(1))) >= MIN_ROWS_PER_MODEL:
            texts = [examples[row].text for row in rows.tolist()]
            training_sets[name] = TrainingSet(texts, targets[rows], scales[rows], biases[rows])
        elif len(rows):
            log.warning("%s is not fine-tuned: it scores %d rows, and needs %d", name, len(rows), MIN_ROWS_PER_MODEL)
    if not training_sets:
        raise InputError(f"no model of the bundle scores {MIN_ROWS_PER_MODEL} of the table's training rows")
    return training_sets
