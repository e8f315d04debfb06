"""`moodstream report`."""

import logging
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import orjson

from moodstream.cli.flags.common import get_variable_name
from moodstream.errors import SettingsError
from moodstream.inference.terms import normalize_term_name
from moodstream.posts.post import Json, Rejected
from moodstream.report.aggregation import RecordCounts, ReportAggregator
from moodstream.report.files import read_score_file

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> int:
    """Returns 1 if any record was unreadable."""
    term_names = [normalize_term_name(name) for name in arguments.term]
    aggregator = ReportAggregator(term_names, arguments.since, arguments.top)
    if arguments.files and arguments.output_topic not in (None, os.environ.get(get_variable_name("--output-topic"))):
        raise SettingsError("report takes files or --output-topic, not both")
    if arguments.output_topic and not arguments.files:
        for record, timestamp in _read_topic_records(arguments):
            aggregator.add_record(record, timestamp)
    elif not arguments.files and sys.stdin.isatty():
        raise SettingsError("report needs a file that `score --track` wrote, or --output-topic")
    else:
        for path in arguments.files or ["-"]:
            with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as stream:
                for record in read_score_file(stream, "standard input" if path == "-" else path):
                    aggregator.add_record(record)
    _write_report(aggregator.build_report(), arguments)
    _log_exclusions(aggregator.record_counts)
    return 1 if aggregator.record_counts.unreadable else 0


def _read_topic_records(arguments: Namespace) -> Iterator[tuple[Any, datetime | None]]:
    """Yields each record, or None if it is unreadable, with its message's timestamp."""
    from moodstream.cli.kafka_settings import create_connection
    from moodstream.cli.registry_settings import create_registry_client
    from moodstream.kafka.registry.records import RecordDecoder
    from moodstream.report.topic import read_topic

    decoder = RecordDecoder(create_registry_client(arguments))
    for value, timestamp_ms in read_topic(create_connection(arguments), arguments.output_topic, arguments.since):
        try:
            record = decoder.decode_record(value)
        except Rejected:
            yield None, None
        else:
            has_timestamp = timestamp_ms > 0 and "targets" in record
            yield record, datetime.fromtimestamp(timestamp_ms / 1000, UTC) if has_timestamp else None


def _write_report(report: Json, arguments: Namespace) -> None:
    if (arguments.report_format or ("table" if sys.stdout.isatty() else "json")) == "json":
        sys.stdout.buffer.write(orjson.dumps(report, option=orjson.OPT_APPEND_NEWLINE))
    elif report["terms"]:
        from rich.console import Console

        from moodstream.report.tables import print_report

        print_report(report, Console(), show_all_details=bool(arguments.term))


def _log_exclusions(counts: RecordCounts) -> None:
    if counts.unreadable:
        log.warning("%d of %d records are unreadable, and were skipped", counts.unreadable, counts.total)
    if counts.without_time:
        log.warning("--since excludes %d records that have no created_at", counts.without_time)
    if not counts.with_targets:
        log.warning("none of the %d records mentions a term; `score` or the worker needs --track", counts.total)
    elif counts.before_since == counts.with_targets:
        log.warning("all %d records that mention a term are older than --since", counts.before_since)
