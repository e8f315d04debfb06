"""Distributes batches over forked processes, since one Python process cannot use several cores."""

import multiprocessing
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from itertools import cycle
from multiprocessing.connection import Connection, wait
from typing import Any, NoReturn

from moodstream.errors import MoodstreamError
from moodstream.processes import exit_with_parent


def map_in_order[Batch, Result](
    function: Callable[[Batch], Result], batches: Iterable[Batch], process_count: int
) -> Generator[Result]:
    """Yields each result as soon as it is next, even while `batches` waits for input. No batch or result is None.

    An exception from `batches` or `function` is raised in its position. Closing the generator kills the processes.
    """
    context = multiprocessing.get_context("fork")  # children inherit the loaded model and its warm cache
    processes = {}
    try:
        for _ in range(process_count):
            connection, child_connection = context.Pipe()
            process = context.Process(target=_serve_batches, args=(function, child_connection), daemon=True)
            process.start()
            child_connection.close()
            processes[connection] = process
        connections = list(processes)
        threading.Thread(target=_send_batches, args=(batches, connections), daemon=True).start()
        results: dict[Any, deque[Any]] = {connection: deque() for connection in connections}
        for next_connection in cycle(connections):
            while not results[next_connection]:
                for connection in filter(wait(connections).__contains__, connections):
                    try:
                        results[connection].append(connection.recv())
                    except (EOFError, OSError):
                        processes[connection].join()
                        _raise_exit_error(processes[connection].exitcode or 0)
            if (result := results[next_connection].popleft()) is None:
                return
            if isinstance(result, Exception):
                raise result
            yield result
    finally:
        for process in processes.values():
            process.kill()
            process.join()


def _raise_exit_error(exit_code: int) -> NoReturn:
    cause = f"was killed by signal {-exit_code}" if exit_code < 0 else f"exited with status {exit_code}"
    raise MoodstreamError(f"a scoring process {cause}, so the output is incomplete; if memory ran out, lower --threads")


def _send_batches(batches: Iterable[object], connections: Sequence[Connection]) -> None:
    """Round robin. The last item is None or an exception, which the child echoes, so that it arrives in order."""
    iterator = iter(batches)
    with suppress(OSError):  # the receiving thread reports a child's exit
        for connection in cycle(connections):
            try:
                batch = next(iterator, None)
            except Exception as error:
                batch = error
            connection.send(batch)
            if batch is None or isinstance(batch, Exception):
                return


def _serve_batches(function: Callable[[Any], object], connection: Connection) -> None:
    exit_with_parent()
    with suppress(EOFError, OSError):  # the parent has exited
        while True:
            item = connection.recv()
            try:
                result = item if item is None or isinstance(item, Exception) else function(item)
            except MoodstreamError as error:
                result = error
            connection.send(result)
