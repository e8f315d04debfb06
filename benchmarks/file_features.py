"""`moodstream score` with each input format, language and option, on a small and a large file; and `report`."""

import random
import subprocess
from itertools import batched, cycle, islice

from benchmarks.files import SCORE
from benchmarks.input_files import encode_bare_posts, generate_formats, insert_mentions, write_terms
from benchmarks.interleaving import get_mean_cpu_seconds, measure_commands
from moodstream_build.datasets.unlabelled import list_unlabelled_languages, read_benchmark_tweets
from support.stream import MOODSTREAM

POST_COUNTS = (1000, 100_000)
ALIAS_COUNTS = (1, 5000)
_GROUP_SIZE = 6  # cases that are interleaved with one baseline
_RETWEETED_POST_COUNT = 5000
_REPORT_FILE_COUNT = 5


def measure_file_features(report, directory, data_directory, texts, run_count):
    for post_count in POST_COUNTS:
        (baseline_path := directory / "baseline").write_bytes(encode_bare_posts(texts[:post_count]))
        for cases in batched(_generate_cases(directory, data_directory, texts[:post_count]), _GROUP_SIZE):
            commands = {"JSON Lines": (*SCORE, baseline_path)}
            for index, (name, content, *flags) in enumerate(cases):
                (path := directory / f"case-{index}").write_bytes(content)
                commands[name] = (*SCORE, *flags, path)
            for _ in range(run_count):
                usages = measure_commands(commands)
                for name, runs in usages.items():
                    report.add(
                        f"{name}, {post_count:,} posts",
                        CPU_seconds=(seconds := get_mean_cpu_seconds(runs)),
                        share_of_speed=get_mean_cpu_seconds(usages["JSON Lines"]) / seconds,
                        peak_MB=runs[0].peak_megabytes,
                    )
    _measure_report(report, directory, texts, run_count)


def _generate_cases(directory, data_directory, texts):
    """Yields each case's name, file content and flags."""
    yield from generate_formats(texts)
    for output_format in ("csv", "parquet"):
        yield f"--format {output_format}", encode_bare_posts(texts), f"--format={output_format}"
    yield "result cache", encode_bare_posts(texts), "--result-cache-mb=16"
    generator, retweeted = random.Random(0), texts[:_RETWEETED_POST_COUNT]
    stream = (generator.choice(retweeted) if index % 2 else text for index, text in enumerate(texts))
    yield "result cache, half retweets", encode_bare_posts(stream), "--result-cache-mb=16"
    for alias_count in ALIAS_COUNTS:
        flag, aliases = write_terms(directory, alias_count)
        yield f"--track, alias count {alias_count:,}", encode_bare_posts(insert_mentions(texts, aliases)), flag
    for language in list_unlabelled_languages(data_directory):
        language_texts = cycle(read_benchmark_tweets(data_directory, language))
        yield f"language {language}", encode_bare_posts(islice(language_texts, len(texts)))


def _measure_report(report, directory, texts, run_count):
    flag, aliases = write_terms(directory, 100)
    for post_count in POST_COUNTS:
        posts, commands = encode_bare_posts(insert_mentions(texts[:post_count], aliases)), {}
        for output_format in ("jsonl", "csv", "parquet"):
            command = [*MOODSTREAM, "score", flag, "--keep=text", f"--format={output_format}"]
            path = directory / f"scores.{output_format}"
            path.write_bytes(subprocess.run(command, input=posts, capture_output=True, check=True).stdout)
            subject = f"report, {output_format}, {post_count * _REPORT_FILE_COUNT:,} records"
            commands[subject] = (*MOODSTREAM, "report", *[path] * _REPORT_FILE_COUNT)
        for _ in range(run_count):
            for subject, runs in measure_commands(commands).items():
                report.add(subject, CPU_seconds=get_mean_cpu_seconds(runs), peak_MB=runs[0].peak_megabytes)
