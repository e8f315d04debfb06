"""Times the subword text stage beside that of another checkout, and checks that the token ids are equal.

python -m benchmarks.subwords OTHER_CHECKOUT
"""

import os
import pickle
import random
import statistics
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

from transformers import AutoTokenizer

from moodstream_build.datasets.unlabelled import read_benchmark_tweets
from moodstream_build.training.pretrained import get_emoji_names

CLEANINGS = {
    "FacebookAI/roberta-base": "prose",
    "FacebookAI/xlm-roberta-base": "prose",
    "google-bert/bert-base-multilingual-cased": "rules",
}
# Each run is a new process, so every cache starts empty.
CHILD_PROGRAM = """
import hashlib, itertools, pickle, sys, time
from moodstream.text.subwords import SubwordTokenizer
*arguments, texts = pickle.load(sys.stdin.buffer)
tokenizer, started_at = SubwordTokenizer(*arguments), time.process_time()
rows = [row for batch in itertools.batched(texts, 1024) for row in tokenizer.encode(batch)]
print(len(texts) / (time.process_time() - started_at), hashlib.sha256(pickle.dumps(list(map(list, rows)))).hexdigest())
"""


def measure_checkout(checkout, job):
    """Returns tweets per second of CPU time, and the digest of the ids."""
    environment = os.environ | {"PYTHONPATH": str(checkout / "stream"), "TOKENIZERS_PARALLELISM": "false"}
    speed, digest = subprocess.check_output([sys.executable, "-c", CHILD_PROGRAM], input=job, env=environment).split()
    return float(speed), digest


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("other_checkout", type=Path)
    parser.add_argument("--tweets", type=int, default=30_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--data", type=Path, default=os.environ.get("MOODSTREAM_DATA"))
    arguments = parser.parse_args()
    texts = random.Random(0).sample(list(dict.fromkeys(read_benchmark_tweets(arguments.data))), arguments.tweets)
    checkouts = (arguments.other_checkout, Path(__file__).parents[1])
    print("| Tokenizer | Other, tweets a second | This | Ratio | Same ids |\n| --- | --- | --- | --- | --- |")
    for name, cleaning in CLEANINGS.items():
        definition = AutoTokenizer.from_pretrained(name).backend_tokenizer.to_str()
        job = pickle.dumps((definition, cleaning, get_emoji_names(), texts))
        results = [measure_checkout(checkout, job) for _ in range(arguments.runs) for checkout in checkouts]
        speeds, digests = zip(*results, strict=True)
        other, current = statistics.median(speeds[::2]), statistics.median(speeds[1::2])
        print(
            f"| {name} | {other:,.0f} | {current:,.0f} | {current / other:.1f} | {len(set(digests)) == 1} |", flush=True
        )


if __name__ == "__main__":
    main()
