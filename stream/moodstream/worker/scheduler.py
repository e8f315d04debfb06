"""Shares time among partitions. With a full queue, librdkafka serves the first one until its backlog ends."""

import time
from collections.abc import Iterable

_SLICE_SECONDS = 0.5
_UNRESPONSIVE_SECONDS = 10


class PartitionScheduler:
    def __init__(self) -> None:
        self._paused_partitions: set[int] = set()
        self._served_partitions: set[int] = set()
        self._ignored_until: dict[int, float] = {}
        self._slice_ends_at = time.monotonic() + _SLICE_SECONDS

    def choose_paused_partitions(self, served_partitions: Iterable[int], lags: dict[int, int]) -> set[int]:
        """Call it after each batch. A partition that had a slice is paused until each lagging one has had its own."""
        now = time.monotonic()
        self._served_partitions.update(served_partitions)
        lagging_partitions = {
            partition
            for partition, lag in lags.items()
            if lag > 0 and partition not in self._paused_partitions and self._ignored_until.get(partition, 0) < now
        }
        if now >= self._slice_ends_at:
            if not self._served_partitions:  # their leaders are down, and must not delay the other partitions
                self._ignored_until |= dict.fromkeys(lagging_partitions, now + _UNRESPONSIVE_SECONDS)
            if self._served_partitions and lagging_partitions - self._served_partitions:
                self._paused_partitions = self._paused_partitions | self._served_partitions
            else:
                self._paused_partitions = set()
        elif self._paused_partitions and not lagging_partitions:
            self._paused_partitions = set()
        else:
            return self._paused_partitions
        self._served_partitions, self._slice_ends_at = set(), now + _SLICE_SECONDS
        return self._paused_partitions
