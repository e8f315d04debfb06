"""Chooses the size of a fetch.

librdkafka decompresses a whole fetch at once, and repetitive messages expand over a thousandfold. So fetches start
small. They grow only while the worker waits for them, and only as far as the measured expansion allows.
"""

import orjson

MIN_FETCH_BYTES = 12 << 10  # a broker still returns one whole record batch
_MAX_FETCH_BYTES = 8 << 20
_MAX_EXPANDED_BYTES = 32 << 20
_MESSAGE_OVERHEAD_BYTES = 400  # librdkafka's, for each queued message
_GROWTH_FACTOR = 8


class FetchSizer:
    def __init__(self) -> None:
        self.fetch_bytes = MIN_FETCH_BYTES
        """The limit for all partitions together."""
        self._statistics: str | None = None
        self._totals = (0, 0)
        self._has_waited_on_every_batch = True

    def record_statistics(self, statistics: str) -> None:
        """A `stats_cb`."""
        self._statistics = statistics

    def record_batch(self, is_fetch_bound: bool) -> bool:
        """Returns whether `fetch_bytes` changed. `is_fetch_bound` means a short batch in spite of a backlog."""
        self._has_waited_on_every_batch &= is_fetch_bound
        if self._statistics is None:
            return False
        statistics, self._statistics = orjson.loads(self._statistics), None
        should_grow, self._has_waited_on_every_batch = self._has_waited_on_every_batch, True
        totals = (statistics["rx_bytes"], statistics["rxmsg_bytes"] + _MESSAGE_OVERHEAD_BYTES * statistics["rxmsgs"])
        received_bytes, expanded_bytes = totals[0] - self._totals[0], totals[1] - self._totals[1]
        self._totals = totals
        if expanded_bytes <= 0 or received_bytes <= 0:  # the totals fall when a broker leaves the cluster
            return False
        safe_bytes = max(min(_MAX_EXPANDED_BYTES * received_bytes // expanded_bytes, _MAX_FETCH_BYTES), MIN_FETCH_BYTES)
        if safe_bytes < self.fetch_bytes / 2:
            self.fetch_bytes = safe_bytes
        elif should_grow and safe_bytes > 2 * self.fetch_bytes:
            self.fetch_bytes = min(safe_bytes, _GROWTH_FACTOR * self.fetch_bytes)
        else:
            return False
        self._totals = (0, 0)  # the new consumer's counters start again
        return True
