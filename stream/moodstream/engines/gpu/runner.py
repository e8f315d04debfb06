"""Feeds batches to a GPU through two slots: while one runs, the next is padded and copied."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from moodstream.engines.base import Outputs, Tokens
from moodstream.engines.gpu.buckets import Shape, assign_shapes
from moodstream.errors import EngineError

log = logging.getLogger(__name__)

SLOT_COUNT = 2

type Launch = Callable[[], object]


class GpuOutOfMemoryError(EngineError):
    pass


class Backend(Protocol):
    """Runs the network from one fixed device buffer to another, on the device's compute stream."""

    tokens_address: int
    outputs_address: int
    output_width: int

    def capture(self, shape: Shape) -> Launch:
        """Warms up `shape` and records it as a CUDA graph, allocating all of its memory."""


class Slots(Protocol):
    def get_staging_buffer(self, slot_index: int) -> Tokens:
        """The slot's flat host buffer. It may be written only while the slot is idle."""

    def start(self, slot_index: int, shape: Shape, launch: Launch) -> None: ...

    def finish(self, slot_index: int) -> Outputs:
        """Waits for the slot's run, and returns its host output buffer."""


class GpuEngine:
    kind = "gpu"

    def __init__(self, name: str, shapes: Sequence[Shape], backend: Backend, slots: Slots) -> None:
        self.name = name
        self._backend = backend  # it owns the memory that the graphs use
        self._slots = slots
        self._lock = threading.Lock()
        self._launches: dict[Shape, Launch] = {}
        # Largest first, so that the others fit in the memory that it allocated.
        for shape in sorted(shapes, key=lambda shape: shape.token_count, reverse=True):
            try:
                self._launches[shape] = backend.capture(shape)
            except GpuOutOfMemoryError:
                if shape.row_count == 1:
                    raise
                log.warning("%d rows of %d tokens don't fit in GPU memory; such batches will be split", *shape)
        self.max_batch_tokens = self.max_padding_tokens = max(shape.token_count for shape in self._launches)

    def run(self, batches: Sequence[Tokens]) -> list[Outputs]:
        with self._lock:
            return self._run_batches(batches)

    def _run_batches(self, batches: Sequence[Tokens]) -> list[Outputs]:
        results = [np.empty((len(batch), self._backend.output_width), np.float32) for batch in batches]
        chunks = [
            (batch[rows], result[rows], shape)
            for batch, result in zip(batches, results, strict=True)
            for rows, shape in assign_shapes(len(batch), batch.shape[1], self._launches)
        ]
        in_flight: deque[tuple[int, Outputs]] = deque()

        def finish_oldest() -> None:
            slot_index, destination = in_flight.popleft()
            destination[:] = self._slots.finish(slot_index)[: len(destination)]

        try:
            for index, (tokens, destination, shape) in enumerate(chunks):
                if len(in_flight) == SLOT_COUNT:
                    finish_oldest()
                staged_tokens = self._slots.get_staging_buffer(index % SLOT_COUNT)[: shape.token_count].reshape(shape)
                staged_tokens[:] = 0
                staged_tokens[: len(tokens), : tokens.shape[1]] = tokens
                self._slots.start(index % SLOT_COUNT, shape, self._launches[shape])
                in_flight.append((index % SLOT_COUNT, destination))
        finally:
            while in_flight:
                finish_oldest()
        return results
