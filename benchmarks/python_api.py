"""Scores a file's texts with `Scorer.score`, and logs the call's CPU seconds: list|pandas|polars FILE."""

import sys
import time
from importlib import import_module
from pathlib import Path

import orjson

from moodstream import Scorer

if __name__ == "__main__":
    container, path = sys.argv[1:]
    texts = [orjson.loads(line)["text"] for line in Path(path).read_bytes().splitlines()]
    argument = texts if container == "list" else import_module(container).DataFrame({"text": texts})
    scorer, started_at = Scorer(cache_megabytes=0), time.process_time()
    scores = scorer.score(argument)
    print(time.process_time() - started_at, file=sys.stderr)
