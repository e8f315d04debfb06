"""The flags of tracked terms."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from moodstream.cli.flags.common import add_flag, add_list_flag, make_positive_parser


def add_tracking_flags(parser: ArgumentParser) -> None:
    add_list_flag(parser, "--track", "terms to score sentiment toward, each as NAME or NAME=ALIAS|ALIAS")
    add_flag(parser, "--track-file", "a file with more terms, one a line", None, Path)


def add_worker_tracking_flags(parser: ArgumentParser) -> None:
    add_tracking_flags(parser)
    summary = "how many terms, from the first, get their own metrics; the rest count as OTHER"
    add_flag(parser, "--max-metric-terms", summary, "100", make_positive_parser(int))


def load_term_definitions(arguments: Namespace) -> tuple[str, ...]:
    """Returns those of --track, then those of --track-file. A command without these flags has none."""
    from moodstream.inference.terms import read_term_file

    if "track" not in arguments:
        return ()
    return (*arguments.track, *(read_term_file(arguments.track_file) if arguments.track_file else ()))
