"""What a topic's refusals show about its configuration, which the worker has no ACL to read."""

import time
import zlib
from dataclasses import dataclass

from moodstream.kafka.clients import Headers

type Row = tuple[bytes | None, bytes | None, Headers | None]
"""A key, a value and headers."""

MAX_REQUEST_BYTES = 900_000  # under Kafka's default batch limit, and under the request limit of Azure Event Hubs
SMALL_ROW_BYTES = 1024  # a topic that refuses a row of this size is misconfigured
_ROW_OVERHEAD_BYTES = 40
_HEADER_OVERHEAD_BYTES = 10
_REFUSAL_TTL_SECONDS = 60  # after this, a raised `max.message.bytes` takes effect


def get_headers_size(headers: Headers | None) -> int:
    return sum(len(name.encode()) + len(value or b"") + _HEADER_OVERHEAD_BYTES for name, value in headers or ())


def get_row_sizes(rows: list[Row]) -> list[int]:
    """Returns an upper bound on each row's uncompressed size in a record batch."""
    return [
        len(key or b"") + len(value or b"") + (get_headers_size(headers) if headers else 0) + _ROW_OVERHEAD_BYTES
        for key, value, headers in rows
    ]


@dataclass
class TopicLimits:
    is_compressed: bool
    max_row_bytes: int
    """The producer's own `message.max.bytes`."""
    max_batch_bytes: int = MAX_REQUEST_BYTES
    requires_key: bool = False
    """True once the topic has refused a row without a key, as a compacted topic does."""
    _refused_bytes: float = float("inf")
    _refused_at: float = 0.0

    def get_safe_row_bytes(self) -> float:
        """Returns a size up to which `is_oversized` is false."""
        if time.monotonic() - self._refused_at > _REFUSAL_TTL_SECONDS:
            self._refused_bytes = float("inf")
        return min(max(self._refused_bytes - 1, SMALL_ROW_BYTES), self.max_row_bytes)

    def is_oversized(self, row: Row, row_size: int) -> bool:
        """True if the topic recently refused a row of this size or less, so that sending it would fail."""
        if row_size <= self.get_safe_row_bytes():
            return False
        return row_size > self.max_row_bytes or self._estimate_stored_size(row, row_size) >= self._refused_bytes

    def record_oversized_row(self, row: Row, row_size: int) -> None:
        self._refused_bytes = min(self._refused_bytes, self._estimate_stored_size(row, row_size))
        self._refused_at = time.monotonic()

    def _estimate_stored_size(self, row: Row, row_size: int) -> int:
        """The broker limits the compressed size. zlib orders rows by it much as the producer's codec does."""
        if not self.is_compressed:
            return row_size
        key, value, headers = row
        content = b"".join([key or b"", value or b"", *(header_value or b"" for _, header_value in headers or ())])
        return min(row_size, row_size - len(content) + len(zlib.compress(content, 1)))
