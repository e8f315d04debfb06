"""`moodstream score`."""

import gc
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path

from moodstream.cli.inputs import create_reader, read_message_batches
from moodstream.errors import InputError, SettingsError
from moodstream.posts.batches import MessageBatch

_MAX_DEFAULT_PROCESSES = 4
_MAX_SINGLE_PROCESS_POSTS = 750  # fewer posts are scored before more processes could start
_INTERRUPTED_STATUS = 128 + signal.SIGINT


def run(arguments: Namespace) -> int:
    if sys.stdout is None:
        raise SettingsError("standard output is closed, so no record can be written")
    if arguments.format == "parquet" and sys.stdout.isatty():
        raise SettingsError("--format parquet is binary; redirect standard output to a file")
    for path in arguments.files:
        if path != "-" and not Path(path).exists():
            raise InputError(f"can't read {path}: no such file")
    with _exit_on_interrupt():
        rejected_count = _score_files(arguments)
    if rejected_count:
        message = f"{rejected_count:,} of the messages were rejected; the output gives each one's reason"
        print(f"moodstream: {message}", file=sys.stderr)
    return 1 if rejected_count else 0


@contextmanager
def _exit_on_interrupt() -> Iterator[None]:
    """Python discards a KeyboardInterrupt raised in a fork hook or a finalizer. Child processes exit with this one."""
    previous_handler = signal.getsignal(signal.SIGINT)
    if previous_handler != signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda *_: os._exit(_INTERRUPTED_STATUS))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)


def _score_files(arguments: Namespace) -> int:
    """Returns the count of rejections."""
    # Imported after the interrupt handler is set, since NumPy turns an interrupted import into an ImportError.
    from moodstream.cli.outputs import EncodedBatch, create_output
    from moodstream.cli.settings import create_scorer
    from moodstream.pipeline import Pipeline

    scorer = create_scorer(arguments, threads=1)
    output = create_output(arguments.format, scorer.schema, arguments.keep, sys.stdout.buffer)
    pipeline = Pipeline(create_reader(arguments), scorer, output.serializer)

    def score_batch(batch: MessageBatch) -> EncodedBatch:
        result = pipeline.process(batch.messages, lambda index: f"{batch.id_prefix}{batch.origins[index]}")
        return output.encode_batch(result, batch.origins)

    gc.freeze()
    batches: Iterator[MessageBatch] = chain.from_iterable(
        read_message_batches(path, arguments, is_one_of_several=len(arguments.files) > 1) for path in arguments.files
    )
    batches = chain(list(islice(batches, 1)), batches)  # an unreadable file fails before any output
    process_count = arguments.threads or min(_count_usable_cores(), _MAX_DEFAULT_PROCESSES)
    if gpu_models := [model for model in scorer.models.values() if model.engine.kind == "gpu"]:
        for model in gpu_models:  # a forked process cannot use its parent's GPU
            model.start_text_pool(process_count)
        process_count = 1

    def score_batches() -> Generator[EncodedBatch]:
        post_count = 0
        for batch in batches:
            yield (encoded := score_batch(batch))
            post_count += encoded.record_count
            if process_count > 1 and post_count > _MAX_SINGLE_PROCESS_POSTS:
                from moodstream.cli.parallel import map_in_order

                yield from map_in_order(score_batch, batches, process_count)

    rejected_count = 0
    with output.open_writer() as write_content, closing(score_batches()) as encoded_batches:
        for encoded in encoded_batches:
            write_content(encoded.content)
            rejected_count += encoded.rejected_count
    return rejected_count


def _count_usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
