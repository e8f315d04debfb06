"""`moodstream evaluate`."""

import sys
from argparse import Namespace

import orjson
from rich.console import Console
from rich.table import Table

from moodstream.cli.inputs import create_labelled_table_options
from moodstream.cli.settings import create_scorer
from moodstream.extras import require_extra

_UNWRAPPED_WIDTH = 200  # keeps each row on one line in a pipe or file


def run(arguments: Namespace) -> int:
    with require_extra("build"):
        from moodstream_build.datasets.custom_csv import read_labelled_csv
        from moodstream_build.datasets.registry import DatasetRegistry
        from moodstream_build.evaluation.targets import list_target_terms
        from moodstream_build.evaluation.tasks import evaluate_custom, evaluate_official

    thread_count = arguments.threads or 1
    if arguments.file:
        examples = read_labelled_csv(arguments.file, arguments.text_column, create_labelled_table_options(arguments))
        results = evaluate_custom(create_scorer(arguments, thread_count), examples)
    else:
        registry = DatasetRegistry(arguments.data) if arguments.data else None
        arguments.track, arguments.track_file = list_target_terms(registry, arguments.split), None
        results = evaluate_official(create_scorer(arguments, thread_count), registry, arguments.split)
    if arguments.format == "json":
        sys.stdout.buffer.write(orjson.dumps(results, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
        return 0
    table = Table("task", "score", "constant", "whole post", "published", box=None)
    for result in results:
        values = (result.value, result.constant, result.whole_post)
        table.add_row(result.task, *("" if value is None else f"{value:.3f}" for value in values), result.published)
    Console(width=None if sys.stdout.isatty() else _UNWRAPPED_WIDTH).print(table)
    return 0
