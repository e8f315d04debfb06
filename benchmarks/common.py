"""The benchmarks' tweets, and how their figures are reported."""

import random
import statistics
import time
from collections import defaultdict
from pathlib import Path

import orjson

from moodstream_build.datasets.unlabelled import read_benchmark_tweets

PEERS = Path(__file__).with_name("peers")
PEER_PYTHON = PEERS.parents[1] / ".tools/quix/bin/python"
FIRST_ID = 1845120937465811001
NO_CACHE = "--result-cache-mb=0"


def read_distinct_tweets(data_directory):
    """The tenth of the corpus that no model or vocabulary has seen, with its languages mixed."""
    texts = list(dict.fromkeys(read_benchmark_tweets(data_directory)))
    random.Random(0).shuffle(texts)
    return texts


def encode_bare_post(index, text):
    return orjson.dumps({"id": str(FIRST_ID + index), "text": text})


def encode_v1_tweet(index, text):
    """A v1.1 tweet of about 4 KB, most of it the author's profile and the entities, as in the real stream."""
    profile = {
        f"profile_field_{field}": [f"https://example.com/images/{index}/{field}.png", field * index, False, None][
            field % 4
        ]
        for field in range(40)
    }
    entities = {
        "urls": [
            {
                "url": f"https://example.com/{index}",
                "expanded_url": "https://example.com/" + "path/" * 20,
                "indices": [0, 23],
            }
        ]
        * 4
    }
    counts = {f"in_reply_or_count_{field}": field for field in range(22)}
    return orjson.dumps(
        {
            "created_at": f"Sun Mar 01 10:{index // 6000 % 60:02}:{index // 100 % 60:02} +0000 2026",
            "id": FIRST_ID + index,
            "id_str": str(FIRST_ID + index),
            "text": text,
            "truncated": False,
            "user": profile | {"description": "a line about me " * 10},
            "entities": entities,
            "extended_entities": entities,
            **counts,
        }
    )


def measure_rate(run, texts):
    started_at = time.perf_counter()
    run(texts)
    return len(texts) / (time.perf_counter() - started_at)


def read_peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


class Report:
    def __init__(self):
        self._runs = defaultdict(list)

    def add(self, subject, **figures):
        for unit, value in figures.items():
            self._runs[subject, unit.replace("_", " ")].append(value)

    def get_median(self, subject, unit):
        return statistics.median(self._runs[subject, unit])

    def print(self):
        print("| What | Unit | Median | Range |\n| --- | --- | --- | --- |")
        for (subject, unit), values in self._runs.items():
            median, low, high = (
                f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
                for value in (statistics.median(values), min(values), max(values))
            )
            print(f"| {subject} | {unit} | {median} | {low} to {high} |", flush=True)
