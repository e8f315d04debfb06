"""Trains `codemixed` with several epoch counts and learning rates in parallel, and prints each one's dev F1."""

import multiprocessing
import tempfile
import time
from argparse import ArgumentParser
from functools import partial
from pathlib import Path

import torch

from moodstream.bundle.schema import SENTIMENT_COLUMNS
from moodstream_build.codemixed.recipe import MAX_SEQUENCE_LENGTH, CodeMixedRecipe
from moodstream_build.codemixed.train import read_training_examples, train_codemixed
from moodstream_build.datasets.examples import get_label_column
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.evaluation.metrics import compute_macro_f1, compute_weighted_f1
from moodstream_build.export.calibration import fit_best_temperature
from moodstream_build.training.device import predict_outputs

SETTINGS = ["1:2e-5", "1:4e-5", "1:5e-5", "1:7e-5", "1:1e-4", "1:1.5e-4", "2:2e-5", "2:5e-5", "3:2e-5", "3:4e-5"]


def evaluate_setting(data, base, setting):
    """Returns a row of the table."""
    torch.set_num_threads(1)
    started_at, (epochs, learning_rate) = time.monotonic(), setting.split(":")
    recipe, registry = (
        CodeMixedRecipe(base, epochs=int(epochs), learning_rate=float(learning_rate)),
        DatasetRegistry(data),
    )
    dev = registry.read(recipe.pair, "dev")
    with tempfile.TemporaryDirectory() as cache:
        network, tokenizer = train_codemixed(recipe, read_training_examples(recipe, registry), Path(cache))
    logits = predict_outputs(network, tokenizer, [example.text for example in dev], MAX_SEQUENCE_LENGTH)[
        :, SENTIMENT_COLUMNS
    ]
    labels = get_label_column(dev, "sentiment")
    scale, shift = fit_best_temperature(logits, labels, [1.0, 0.8, 0.6, 0.4, 0.2, 0.0])
    scores = [
        f"{f1(labels, values.argmax(1)):.4f}"
        for values in (logits, logits * scale + shift)
        for f1 in (compute_weighted_f1, compute_macro_f1)
    ]
    return f"| {epochs} | {learning_rate} | {' | '.join(scores)} | {time.monotonic() - started_at:.0f} |"


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of data sets")
    parser.add_argument("settings", nargs="*", default=SETTINGS, metavar="EPOCHS:LEARNING_RATE")
    parser.add_argument("--base", default=CodeMixedRecipe.base)
    arguments = parser.parse_intermixed_args()
    print("| Epochs | Learning rate | Dev weighted F1 | Macro-F1 | Calibrated weighted F1 | Macro-F1 | Seconds |")
    with multiprocessing.get_context("spawn").Pool(len(arguments.settings)) as pool:
        for row in pool.imap_unordered(partial(evaluate_setting, arguments.data, arguments.base), arguments.settings):
            print(row, flush=True)


if __name__ == "__main__":
    main()
