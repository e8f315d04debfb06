"""The worker beside an earlier release, with that release's bundle: throughput, latency and a rolling upgrade."""

import os
import tempfile
import time
from argparse import ArgumentParser
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.common import Report, encode_bare_post, encode_v1_tweet, read_distinct_tweets
from benchmarks.interleaving import measure_workers
from benchmarks.workers import PARTITIONS, create_filled_topic, create_worker, fill_topic, measure_latency
from support.broker import Broker
from support.stream import MOODSTREAM, Stream, encode_post

SECTIONS = ["throughput", "latency", "upgrade"]


def compare_throughput(report, broker, commands, texts, run_count):
    """Producers that send small record batches make a fetch return few messages."""
    cases = {
        "bare posts": (encode_bare_post, None),
        "4 KB tweets in 16 KB batches": (encode_v1_tweet, {"batch.size": 16_384}),
        "one tweet a batch": (encode_bare_post, {"batch.num.messages": 1}),
    }
    for name, (encode_message, config) in cases.items():
        topic = create_filled_topic(broker, (encode_message(*pair) for pair in enumerate(texts)), config)
        for _ in range(run_count):
            workers = {version: create_worker(broker, topic, command=command) for version, command in commands.items()}
            for version, figures in measure_workers(workers, len(texts)).items():
                report.add(f"{version}, {name}", **figures)


def compare_latency(report, broker, commands, texts, run_count, rate):
    for run_index in range(-1, run_count):  # the first run warms the broker up
        for version, command in commands.items():
            percentiles = measure_latency(broker, texts, rate, partial(create_worker, command=command))
            if run_index >= 0:
                report.add(f"{version} at {rate:,.0f} tweets a second", **percentiles)


def upgrade_and_roll_back(report, broker, commands):
    """Replaces two workers one at a time, under load, and then replaces them with the release again."""
    with closing(Stream(broker, broker.directory).create(PARTITIONS, PARTITIONS)) as stream:
        workers, post_count = [], 0
        for version in ("released", "released", "current", "current", "released", "released"):
            workers.append(stream.start_worker(command=commands[version]).wait_until_ready())
            while not workers[-1].get_metric("moodstream_posts_total"):
                fill_topic(stream, map(encode_post, range(post_count, post_count := post_count + 2000)))
                time.sleep(0.1)
            fill_topic(stream, map(encode_post, range(post_count, post_count := post_count + 30_000)))
            if len(workers) > 2:
                workers.pop(0).stop()
        stream.wait_until_caught_up()
        assert not any("WARNING" in worker.log for worker in stream.workers), [worker.log for worker in stream.workers]
        report.add("upgrade and rollback", posts=post_count, duplicates=stream.count_duplicates(range(post_count)))


def main():
    parser = ArgumentParser("python -m benchmarks.releases", description=__doc__)
    parser.add_argument("released", type=Path, help="a checkout of the earlier release")
    parser.add_argument("sections", nargs="*", choices=SECTIONS, help="default: throughput")
    parser.add_argument("--data", type=Path, default=os.environ.get("MOODSTREAM_DATA"))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--posts", type=int, default=100_000)
    parser.add_argument("--rate", type=float, default=14_000, help="for latency; use half of the top speed")
    arguments, report = parser.parse_args(), Report()
    sections, texts = arguments.sections or ["throughput"], read_distinct_tweets(arguments.data)[: arguments.posts]
    source_directory = arguments.released.resolve() / "stream"
    commands = {
        "released": ["env", f"PYTHONPATH={source_directory}", *MOODSTREAM],
        "current": ["env", f"MOODSTREAM_MODEL={source_directory / 'moodstream/bundled'}", *MOODSTREAM],
    }
    with tempfile.TemporaryDirectory() as directory, Broker(Path(directory), java_options=["-Xmx1g"]) as broker:
        try:
            if "throughput" in sections:
                compare_throughput(report, broker, commands, texts, arguments.runs)
            if "latency" in sections:
                compare_latency(report, broker, commands, texts, arguments.runs, arguments.rate)
            if "upgrade" in sections:
                upgrade_and_roll_back(report, broker, commands)
        finally:
            report.print()


if __name__ == "__main__":
    main()
