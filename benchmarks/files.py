"""`moodstream score` and the Python API, beside fastText and VADER."""

import subprocess
import sys
import time
from statistics import mean

from benchmarks.common import NO_CACHE, PEER_PYTHON, PEERS
from benchmarks.input_files import encode_bare_posts
from benchmarks.interleaving import get_mean_cpu_seconds, measure_commands
from moodstream import Scorer
from support.stream import MOODSTREAM

SINGLE_POST_COUNT = 5000
COLD_START_COUNT = 5
SCORE = (*MOODSTREAM, "score", "--threads=1", NO_CACHE)


def time_command(*command):
    """Returns the seconds, start-up included."""
    started_at = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started_at


def write_bare_posts(path, texts):
    path.write_bytes(encode_bare_posts(texts))
    return path


def compare_with_peers(report, directory, texts, run_count, fasttext_path):
    path = write_bare_posts(directory / "tweets.jsonl", texts)
    commands = {
        "score": (*SCORE, path),
        "fastText": (PEER_PYTHON, PEERS / "fasttext_file.py", fasttext_path, path),
        "VADER": (sys.executable, PEERS / "vader_file.py", path),
    }
    api_commands = {
        f"Scorer.score, {container}": (sys.executable, "-m", "benchmarks.python_api", container, path)
        for container in ("list", "pandas", "polars")
    }
    for _ in range(run_count):
        usages = measure_commands(commands | api_commands)
        seconds = {name: get_mean_cpu_seconds(usages[name]) for name in commands}
        seconds |= {name: mean(float(usage.last_log_line) for usage in usages[name]) for name in api_commands}
        for name, value in seconds.items():
            report.add(name, tweets_a_CPU_second=len(texts) / value)
            if name in api_commands:
                report.add(name, times_score=seconds["score"] / value)
            elif name != "score":
                report.add(f"score, against {name}", times=value / seconds["score"])
        for count in (1, 2):
            seconds = time_command(*SCORE, f"--threads={count}", path)
            report.add(f"score --threads {count}", tweets_a_second=len(texts) / seconds)


def measure_single_posts(report, directory, texts, run_count):
    path = write_bare_posts(directory / "one.jsonl", ["so happy today"])
    for _ in range(run_count):
        scorer, started_at = Scorer(cache_megabytes=0), time.perf_counter()
        for text in texts[:SINGLE_POST_COUNT]:
            scorer.score([text])
        report.add("Scorer.score on one post", ms=(time.perf_counter() - started_at) * 1000 / SINGLE_POST_COUNT)
        for _ in range(COLD_START_COUNT):
            report.add("score on one post, from a cold process", seconds=time_command(*SCORE, path))


def measure_long_file(report, directory, texts):
    """Time should grow with the file, and memory not. Each line gets a new word, so that no copy repeats another."""
    for copy_count in (1, 10):
        copies = (f"{text} x{copy}n{index}" for copy in range(copy_count) for index, text in enumerate(texts))
        command = (*MOODSTREAM, "score", "--threads=1", write_bare_posts(directory / "long.jsonl", copies))
        [usage] = measure_commands({"score": command})["score"]
        subject = f"score on {copy_count * len(texts):,} tweets"
        report.add(subject, CPU_seconds=usage.cpu_seconds, peak_MB=usage.peak_megabytes)
