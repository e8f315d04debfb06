"""The `report` command."""

import re
from argparse import ArgumentTypeError
from datetime import UTC, datetime, timedelta

from moodstream.cli.flags.common import (
    Commands,
    add_command,
    add_flag,
    add_list_flag,
    make_choice_parser,
    parse_non_negative,
)
from moodstream.cli.flags.kafka import add_connection_flags
from moodstream.cli.flags.registry import add_registry_flags

_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?([smhdw])", re.IGNORECASE)
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "report", "Show each tracked term's mentions by hour, and its most negative posts")
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="an output of `score --track`, or - for standard input"
    )
    add_flag(parser, "--output-topic", "read the workers' records from this topic, if no FILE is given")
    add_list_flag(parser, "--term", "the terms to report (default: all)")
    add_flag(
        parser, "--since", "a duration such as 90m, 24h or 7d, or an ISO 8601 time (default: all)", None, parse_since
    )
    add_flag(parser, "--top", "the number of most negative posts for each term", "10", parse_non_negative)
    formats = make_choice_parser("table", "json")
    add_flag(parser, "--report-format", "default: a table on a terminal, JSON otherwise", None, formats, ["--format"])
    add_connection_flags(parser)
    add_registry_flags(parser)


def parse_since(text: str) -> datetime:
    from moodstream.report.aggregation import parse_time

    try:
        if duration := _DURATION.fullmatch(text):
            return datetime.now(UTC) - timedelta(**{_UNITS[duration[2].lower()]: float(duration[1])})
        return parse_time(text)
    except (ValueError, OverflowError):
        raise ArgumentTypeError(f"{text!r} is neither a duration such as 24h nor an ISO 8601 time") from None
