"""Runs the text stage in a process pool, because one Python process can't keep a GPU busy."""

import multiprocessing
import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from itertools import batched, chain
from math import ceil
from pathlib import Path

from moodstream.processes import exit_with_parent
from moodstream.text.tokenizers import Tokenizer, load_tokenizer

_MIN_CHUNK_SIZE = 512  # fewer texts don't fill a GPU
_MAX_CHUNK_COUNT = 4  # each chunk costs one round trip per process

_tokenizer: Tokenizer


class TextPool:
    """Encodes texts in `process_count` child processes, with the same result as `tokenizer`."""

    def __init__(self, tokenizer: Tokenizer, model_directory: Path, kind: str, process_count: int) -> None:
        self._tokenizer, self._tokenizer_arguments = tokenizer, (model_directory, kind)
        self._process_count = process_count
        self._restart_lock = threading.Lock()
        self._executor = self._start_executor()

    def encode_chunks(self, texts: Sequence[str]) -> Iterator[list[bytes]]:
        """Yields the rows of consecutive chunks. The pool encodes later chunks while the caller processes one."""
        min_task_size = self._tokenizer.min_texts_per_process
        if len(texts) < 2 * min_task_size:
            yield self._tokenizer.encode(texts)
            return
        chunk_count = min(max(len(texts) // _MIN_CHUNK_SIZE, 1), _MAX_CHUNK_COUNT)
        task_size = max(ceil(len(texts) / (chunk_count * self._process_count)), min_task_size)
        executor = self._executor
        try:
            for results in batched(executor.map(_encode_texts, batched(texts, task_size)), self._process_count):
                yield list(chain.from_iterable(results))
        except BrokenExecutor:
            with self._restart_lock:  # restarted once for all threads, for the callers' retries
                if self._executor is executor:
                    self._executor = self._start_executor()
            raise

    def _start_executor(self) -> ProcessPoolExecutor:
        # Not `fork`: this process has threads and a CUDA context.
        context = multiprocessing.get_context("spawn")
        executor = ProcessPoolExecutor(self._process_count, context, _initialize_process, self._tokenizer_arguments)
        list(executor.map(_encode_texts, [["warm-up"]] * self._process_count))
        return executor


def _initialize_process(model_directory: Path, kind: str) -> None:
    global _tokenizer
    exit_with_parent()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"  # or each process starts a thread for every core
    _tokenizer = load_tokenizer(model_directory, kind)


def _encode_texts(texts: Sequence[str]) -> list[bytes]:
    return _tokenizer.encode(texts)
