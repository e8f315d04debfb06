"""Reads files and messages as the input flags describe."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator

from moodstream.cli.progress import Progress
from moodstream.errors import InputError
from moodstream.posts import files
from moodstream.posts.batches import Entry, MessageBatch
from moodstream.posts.messages import MessageReader
from moodstream.posts.options import Columns, FileOptions, LabelledTableOptions


def create_reader(arguments: Namespace) -> MessageReader:
    return MessageReader(arguments.text_field, arguments.id_field, arguments.keep)


def create_labelled_table_options(arguments: Namespace) -> LabelledTableOptions:
    file_options = FileOptions(arguments.encoding, arguments.sheet)
    return LabelledTableOptions(arguments.label_column, not arguments.no_header, file_options)


def read_batches(path: str, arguments: Namespace, show_progress: bool = True) -> Iterator[list[Entry]]:
    return map(MessageBatch.get_entries, read_message_batches(path, arguments, show_progress=show_progress))


def read_message_batches(
    path: str, arguments: Namespace, is_one_of_several: bool = False, show_progress: bool = True
) -> Iterator[MessageBatch]:
    """`path` is `-` for standard input. With `is_one_of_several`, fallback ids start with `path`."""
    day_first = None if arguments.date_order is None else arguments.date_order == "dmy"
    columns = Columns(
        arguments.text_column,
        arguments.id_column,
        arguments.keep,
        arguments.time_column,
        not arguments.no_header,
        day_first,
    )
    id_prefix = f"{os.fsencode(path).decode(errors='backslashreplace')}:" if is_one_of_several else ""
    options = FileOptions(arguments.encoding, arguments.sheet, arguments.plain_text, id_prefix)
    name = files.STANDARD_INPUT if path == "-" else path
    if path == "-" and sys.stdin is None:
        raise InputError("standard input is closed; name a file to read")
    try:
        # Not sys.stdin.buffer: Python aborts at exit if a daemon thread is blocked on it.
        stream = open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"can't read {name}: {error.strerror}") from None
    with stream, Progress(name, stream) as progress:
        for batch in files.read_batches(stream, name, columns, options):
            yield batch
            if show_progress:
                progress.add_messages(len(batch.messages))
