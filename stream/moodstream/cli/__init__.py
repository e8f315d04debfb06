"""The `moodstream` command. Each command imports what it needs when it runs, so that `score` starts quickly."""

import gc
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from moodstream.cli.flags.common import get_variable_name
from moodstream.cli.parser import build_parser
from moodstream.errors import MoodstreamError


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(50_000)  # imports and batches allocate thousands of objects, and few cycles
    parser = build_parser()
    arguments = parser.parse_args(argv)
    if not arguments.command:
        parser.exit(2, parser.format_help())
    if arguments.command not in ("build", "ablate"):
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # or it takes every core, whatever --threads says
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads cost start-up time
    if engine_cache := getattr(arguments, "engine_cache", None):
        os.environ[get_variable_name("--engine-cache")] = engine_cache  # the Python API reads it there too
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    for package in ("moodstream", "moodstream_build"):
        logging.getLogger(package).setLevel(arguments.log_level.upper())
    # These log each retry of what we report once. They stay above DEBUG, where they would log posts and secrets.
    for library in ("aiokafka", "kafka", "faust", "mode", "asyncio"):
        logging.getLogger(library).setLevel(logging.INFO if arguments.log_level == "debug" else logging.CRITICAL)
    try:
        status: int = import_module(f"moodstream.cli.{arguments.module}").run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush fails again
        return 141
    except (MoodstreamError, OSError) as error:
        print(f"moodstream: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return status
