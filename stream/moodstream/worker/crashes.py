"""Finds a message that kills the process, across restarts and workers.

Each partition's commit carries a `CrashState`, which tells the next owner what to do if this one dies. After a death,
batches are split into probes. A probe's offsets are committed as suspect before it is scored, and cleared after.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import groupby

from confluent_kafka import Message

from moodstream.worker.batch import Batch, estimate_post_counts


class CrashLevel(IntEnum):
    """Commits store these numbers."""

    RELEASED = 0
    """The owner stopped normally."""
    RUNNING = 1
    """The owner died, for any reason."""
    IN_BATCH = 2
    IN_CHUNK = 3
    IN_MESSAGE = 4
    CONFIRMED = 5
    """One message, scored alone, killed two owners in a row."""


MAX_FATAL_POSTS = 100  # of one page; a commit's metadata is limited to 4 KB
_CHUNK_MESSAGES = 32
_MIN_PROBES = 4  # more than the batches in flight


@dataclass(frozen=True)
class CrashState:
    level: CrashLevel = CrashLevel.RELEASED
    end_offset: int = 0
    """From `IN_BATCH` on, the suspect messages precede this offset."""
    fatal_post_indices: tuple[int, ...] = ()
    """The posts of the suspect page that killed an owner when scored alone."""


class CrashIsolation:
    def __init__(self, states: dict[int, CrashState], commit_seconds: float) -> None:
        self._states = states
        self._probe_states: dict[int, CrashState] = {}
        # The previous owner died within one commit interval of its last commit.
        self._probe_seconds = 2 * commit_seconds + 1
        self._probes_end_at: float | None = None
        self._probe_count = 0
        self._is_recovering = any(state.level > CrashLevel.RELEASED for state in states.values())

    def get_state(self, partition: int, offset: int, is_released: bool) -> CrashState:
        """Returns the state to commit with `offset`."""
        if probe_state := self._probe_states.get(partition):
            return probe_state
        if self._get_level(partition, offset) > CrashLevel.RUNNING:
            return self._states[partition]
        return CrashState(CrashLevel.RELEASED if is_released else CrashLevel.RUNNING)

    def needs_probes(self, batch: Batch) -> bool:
        if not batch.messages:
            return False
        if self._is_recovering:
            self._probes_end_at = self._probes_end_at or time.monotonic() + self._probe_seconds
            self._is_recovering = self._probe_count < _MIN_PROBES or time.monotonic() < self._probes_end_at
        return self._is_recovering or any(
            self._get_level(partition, batch.offsets[batch.partitions.index(partition)]) > CrashLevel.RUNNING
            for partition, state in self._states.items()
            if state.level > CrashLevel.RUNNING and partition in batch.partitions
        )

    def split_into_probes(self, batch: Batch) -> Iterator[Batch]:
        """Each probe has messages of one partition. The last batch is empty, and has `batch.next_offsets`."""
        for partition, group in groupby(sorted(batch.messages, key=_get_partition), _get_partition):
            messages = list(group)
            while messages:
                level = self._get_level(partition, messages[0].offset() or 0)
                count = {CrashLevel.RUNNING: len(messages), CrashLevel.IN_BATCH: _CHUNK_MESSAGES}.get(level, 1)
                yield Batch(messages[:count], sum(estimate_post_counts(map(Message.value, messages[:count]))))
                del messages[:count]
        remainder = Batch([], 0)
        remainder.next_offsets = batch.next_offsets
        yield remainder

    def get_suspicion(self, probe: Batch) -> CrashState:
        """Returns what the previous owner's death implies for `probe`."""
        state = self._states[probe.partitions[0]]
        return state if probe.offsets[0] < state.end_offset else CrashState(CrashLevel.RUNNING)

    def begin_probe(self, probe: Batch, state: CrashState) -> None:
        self._probe_states = {probe.partitions[0]: state}

    def end_probe(self) -> None:
        self._probe_states = {}
        self._probe_count += 1

    def _get_level(self, partition: int, offset: int) -> CrashLevel:
        state = self._states[partition]
        return state.level if offset < state.end_offset else CrashLevel.RUNNING


def _get_partition(message: Message) -> int:
    return message.partition() or 0
