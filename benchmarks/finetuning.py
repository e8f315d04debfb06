"""Times `moodstream finetune` on two data sets that the shipped model was not trained on, and measures forgetting."""

import csv
import random
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections import defaultdict
from itertools import batched
from pathlib import Path

from benchmarks.common import Report
from moodstream import Scorer
from moodstream.bundle.schema import SENTIMENTS
from moodstream_build.datasets.detokenization import detokenize
from moodstream_build.datasets.examples import build_example
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.evaluation.metrics import compute_macro_f1, compute_macro_recall
from moodstream_build.evaluation.predictions import Predictions
from moodstream_build.finetune.stages import is_held_out

_TABLE_ROWS = 2000


def read_reviews(data_directory):
    """SemEval-2014's laptop and restaurant sentences whose aspects all have one sentiment."""
    labels = defaultdict(set)
    for path in sorted(data_directory.glob("targeted/semeval2014/*.seg")):
        for template, aspect, label in batched(path.read_text("utf-8").splitlines(), 3):
            labels[detokenize(template.replace("$T$", aspect))].add(SENTIMENTS[int(label) + 1])
    return [(text, *sentiments) for text, sentiments in labels.items() if len(sentiments) == 1]


def read_generic_tweets(data_directory):
    with (data_directory / "monkeylearn/test_generic.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


DOMAINS = {"reviews": read_reviews, "generic": read_generic_tweets}


def measure_domain(report, name, rows, tweet_eval, directory):
    random.Random(0).shuffle(rows)
    table_path, bundle = directory / f"{name}.csv", directory / name
    with table_path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "sentiment"), *rows[:_TABLE_ROWS]])
    started_at = time.perf_counter()
    subprocess.run([sys.executable, "-m", "moodstream", "finetune", table_path, f"--out={bundle}"], check=True)
    report.add(f"{name}: finetune on {len(rows[:_TABLE_ROWS])} rows", seconds=time.perf_counter() - started_at)

    held_out = [build_example(*row) for index, row in enumerate(rows) if index >= _TABLE_ROWS or is_held_out(row[0])]
    for stage, scorer in (("before", Scorer(engine="cpu")), ("after", Scorer(bundle, engine="cpu"))):
        macro_f1 = compute_macro_f1(*Predictions(scorer, held_out).get_sentiments())
        report.add(f"{name}: {len(held_out)} rows not trained on, {stage}", macro_F1=macro_f1)
        macro_recall = compute_macro_recall(*Predictions(scorer, tweet_eval).get_sentiments())
        report.add(f"{name}: TweetEval test, {stage}", macro_recall=macro_recall)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of data sets")
    parser.add_argument("domains", nargs="*", help=f"default: {' '.join(DOMAINS)}")
    arguments, report = parser.parse_args(), Report()
    tweet_eval = DatasetRegistry(arguments.data).read("semeval2017", "test")
    with tempfile.TemporaryDirectory() as directory:
        try:
            for name in arguments.domains or DOMAINS:
                measure_domain(report, name, DOMAINS[name](arguments.data), tweet_eval, Path(directory))
        finally:
            report.print()


if __name__ == "__main__":
    main()
