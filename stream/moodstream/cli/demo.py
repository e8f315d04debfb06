"""`moodstream demo`."""

import signal
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from moodstream.cli.flags.tracking import load_term_definitions
from moodstream.cli.inputs import create_reader, read_batches
from moodstream.demo.pipeline import TOPICS, start_embedded_broker, start_worker_process, stream_batches
from moodstream.demo.views import LiveView, PlainView
from moodstream.inference.terms import parse_terms

SAMPLES = Path(__file__).parents[1] / "demo" / "samples.txt"
_SAMPLE_PAUSE_SECONDS = 0.4  # slow enough to read
_WORKER_FLAGS = (
    "model",
    "engine",
    "engine_cache",
    "threads",
    "result_cache_mb",
    "text_field",
    "id_field",
    "track_file",
)


def run(arguments: Namespace) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the worker is stopped too
    has_terms = bool(parse_terms(load_term_definitions(arguments)))  # raises before the broker starts
    is_terminal = sys.stdout.isatty()
    batches = read_batches(arguments.file or str(SAMPLES), arguments, show_progress=False)
    pause_seconds = 0.0
    if is_terminal and not arguments.file:
        batches, pause_seconds = ([entry] for batch in batches for entry in batch), _SAMPLE_PAUSE_SECONDS
    flag_values = {name.replace("_", "-"): getattr(arguments, name) for name in _WORKER_FLAGS}
    flags = [f"--{name}={value}" for name, value in flag_values.items() if value is not None]
    flags.append(f"--keep={','.join([*arguments.keep, 'text'] if is_terminal else arguments.keep)}")
    flags += [f"--track={definition}" for definition in arguments.track]
    with start_embedded_broker() as address, start_worker_process(address, flags) as worker:
        banner = f"broker {address}: posts go to topic {TOPICS.input!r}, and records come from {TOPICS.output!r}"
        with (
            LiveView(banner, has_terms) if is_terminal else PlainView(banner) as view,
            suppress(*[KeyboardInterrupt] * is_terminal),
        ):
            reader = create_reader(arguments)
            stream_batches(batches, address, worker, reader, view, pause_seconds, keep_watching=is_terminal)
    return 0
