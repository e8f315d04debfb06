"""Times moodstream beside its peers, in one run. Needs Linux, Java, Maven and a quiet machine."""

import os
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from benchmarks import files, speed_plot, workers
from benchmarks.agreement import measure_agreement
from benchmarks.common import Report, read_distinct_tweets
from benchmarks.fasttext_peer import train_fasttext
from benchmarks.file_features import measure_file_features
from benchmarks.large_models import time_large_models
from benchmarks.random_bundles import build_random_pair
from benchmarks.soak import run_soak
from benchmarks.worker_features import measure_worker_features
from support.broker import Broker

DEFAULT_SECTIONS = ["files", "models", "throughput", "latency"]
OPTIONAL_SECTIONS = ["file-features", "worker-features", "long-file", "soak", "agreement"]


def parse_arguments():
    parser = ArgumentParser("make benchmark", description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        choices=DEFAULT_SECTIONS + OPTIONAL_SECTIONS,
        help=f"default: {' '.join(DEFAULT_SECTIONS)}",
    )
    data = os.environ.get("MOODSTREAM_DATA")
    parser.add_argument("--data", type=Path, default=data, required=not data)
    parser.add_argument("--pair", type=Path, help="a trained bundle of asc and codemixed (default: random weights)")
    parser.add_argument("--plot", type=Path, help="where to draw accuracy against speed; needs files")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--rate", type=float, help="for latency (default: half of the top speed in this run)")
    parser.add_argument("--soak-messages", type=int, default=2_000_000)
    return parser.parse_args()


def run_sections(report, directory, arguments):
    sections, texts, run_count, pair = (
        set(arguments.sections or DEFAULT_SECTIONS),
        read_distinct_tweets(arguments.data),
        arguments.runs,
        None,
    )
    print(f"{len(texts):,} distinct tweets, {run_count} runs, {os.cpu_count()} cores", flush=True)
    has_peers = sections & {"files", "throughput", "latency"}
    fasttext_path = train_fasttext(report, arguments.data, directory) if has_peers else None
    if "files" in sections:
        files.compare_with_peers(report, directory, texts, run_count, fasttext_path)
        files.measure_single_posts(report, directory, texts, run_count)
    if sections & {"models", "agreement"}:
        pair = (arguments.pair or build_random_pair(arguments.data, directory)).resolve()
    if "models" in sections:
        time_large_models(report, pair, texts, run_count)
    if arguments.plot:
        speed_plot.draw_speed_plot(report, arguments.data, arguments.plot)
    if "file-features" in sections:
        measure_file_features(report, directory, arguments.data, texts, run_count)
    if "long-file" in sections:
        files.measure_long_file(report, directory, texts)
    if sections.isdisjoint({"throughput", "latency", "worker-features", "soak", "agreement"}):
        return
    with Broker(directory, java_options=["-Xmx1g"]) as broker:
        if "throughput" in sections or ("latency" in sections and not arguments.rate):
            workers.measure_throughput(report, broker, texts, run_count, pair, fasttext_path)
        if "latency" in sections:
            rate = arguments.rate or report.get_median("worker", "tweets a second") / 2
            workers.report_latency(report, broker, texts, run_count, rate)
        if "worker-features" in sections:
            measure_worker_features(report, broker, texts, run_count)
        if "agreement" in sections:
            measure_agreement(report, broker, pair, texts)
        if "soak" in sections:
            run_soak(report, broker, texts, arguments.soak_messages)


if __name__ == "__main__":
    arguments, report = parse_arguments(), Report()
    with tempfile.TemporaryDirectory() as scratch_directory:
        try:
            run_sections(report, Path(scratch_directory), arguments)
        finally:
            report.print()
