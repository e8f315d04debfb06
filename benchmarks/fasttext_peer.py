"""Trains the fastText peer on SemEval-2017, with each class repeated to the same size."""

import random
import subprocess
from collections import defaultdict

import orjson

from benchmarks.common import PEER_PYTHON, PEERS
from moodstream_build.datasets.registry import DatasetRegistry


def train_fasttext(report, data_directory, output_directory):
    """Returns the model's path."""
    registry = DatasetRegistry(data_directory)
    splits = {
        split: [(example.text, example.labels["sentiment"]) for example in registry.read("semeval2017", split)]
        for split in ("train", "dev", "test")
    }
    classes = defaultdict(list)
    for pair in splits["train"]:
        classes[pair[1]].append(pair)
    size = max(map(len, classes.values()))
    splits["train"] = [pairs[index % len(pairs)] for pairs in classes.values() for index in range(size)]
    random.Random(0).shuffle(splits["train"])
    splits_path, model_path = output_directory / "splits.json", output_directory / "fasttext.bin"
    splits_path.write_bytes(orjson.dumps(splits))
    recall = subprocess.check_output([PEER_PYTHON, PEERS / "fasttext_model.py", splits_path, model_path])
    report.add("fastText", TweetEval_macro_recall=float(recall))
    return model_path
