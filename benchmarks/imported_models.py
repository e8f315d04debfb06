"""Compares bundles from `moodstream import` with the `transformers` pipeline of their source, on one core.

python -m benchmarks.imported_models NAME BUNDLE... [--tweets 300]
"""

import os
import random
import time
from argparse import ArgumentParser
from pathlib import Path

import torch
from transformers import pipeline

from moodstream import Scorer
from moodstream_build.datasets.unlabelled import read_benchmark_tweets
from moodstream_build.imported.stages import MODEL_NAME


def sample_english_tweets(data_directory, count):
    """Returns distinct tweets that the base model routes to `en`."""
    texts = random.Random(0).sample(list(dict.fromkeys(read_benchmark_tweets(data_directory, "en"))), count * 2)
    return [text for text, record in zip(texts, Scorer().score(texts), strict=True) if record.get("lang") == "en"][
        :count
    ]


def measure_speed(predict, texts):
    """Returns the results, and tweets per second of CPU time."""
    predict(texts[:8])
    started_at = time.process_time()
    return predict(texts), len(texts) / (time.process_time() - started_at)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("source", metavar="NAME")
    parser.add_argument("bundles", nargs="+", type=Path, metavar="BUNDLE")
    parser.add_argument("--tweets", type=int, default=300)
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[1, 32], help="of the pipeline")
    parser.add_argument("--sort", action="store_true", help="sort the tweets by length, to minimize its padding")
    parser.add_argument("--data", type=Path, default=os.environ.get("MOODSTREAM_DATA"))
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    texts = sample_english_tweets(arguments.data, arguments.tweets)
    if arguments.sort:
        texts.sort(key=len)
    classify, speeds = pipeline("text-classification", arguments.source, device="cpu"), []
    print("| What | Tweets a second | Times the fastest pipeline | Same label |\n| --- | --- | --- | --- |")
    for batch_size in arguments.batch_sizes:
        predictions, speed = measure_speed(lambda batch, size=batch_size: classify(batch, batch_size=size), texts)
        speeds.append(speed)
        print(f"| pipeline, batches of {batch_size} | {speed:.1f} | | |", flush=True)
    for bundle in arguments.bundles:
        scorer = Scorer(bundle, engine="cpu", cache_megabytes=0)
        settings = scorer.manifest.training_data[MODEL_NAME]
        records, speed = measure_speed(scorer.score, texts)
        match_count = sum(
            record["sentiment"]["label"] == settings["labels"][prediction["label"]]
            for record, prediction in zip(records, predictions, strict=True)
        )
        figures = f"{speed:.1f} | {speed / max(speeds):.2f} | {match_count} of {len(texts)}"
        print(f"| bundle, {settings['cpu precision']} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
