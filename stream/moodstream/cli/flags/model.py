"""The flags that select a bundle and an engine."""

from argparse import ArgumentParser
from pathlib import Path

from moodstream.cli.flags.common import (
    add_flag,
    make_positive_parser,
    parse_non_negative,
)


def add_engine_cache_flag(parser: ArgumentParser) -> None:
    add_flag(
        parser, "--engine-cache", "the directory that caches TensorRT engines (default: ~/.cache/moodstream/engines)"
    )


def add_model_flags(parser: ArgumentParser) -> None:
    add_flag(parser, "--model", "a bundle's directory (default: the shipped compact model)", None, Path)
    add_flag(parser, "--engine", "auto, cpu, tensorrt or cuda", "auto")
    add_engine_cache_flag(parser)
    add_flag(parser, "--threads", "cores to score on (default: 1; for score, up to 4)", None, make_positive_parser(int))
    add_flag(
        parser, "--result-cache-mb", "memory for the scores of recent texts; 0 disables it", "16", parse_non_negative
    )
