"""Writes rows in order, and returns only after the broker has acknowledged them."""

import logging
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from moodstream.errors import BrokerError
from moodstream.kafka.clients import (
    ClientError,
    close_in_background,
    create_client,
    create_client_error,
    translate_errors,
)
from moodstream.kafka.cluster import Cluster
from moodstream.kafka.topic_limits import MAX_REQUEST_BYTES, SMALL_ROW_BYTES, Row, TopicLimits, get_row_sizes

log = logging.getLogger(__name__)

_MAX_ROW_BYTES = 32 << 20
_ATTEMPT_TIMEOUT_SECONDS = 30
_WARNING_INTERVAL_SECONDS = 5
_FLUSH_SECONDS = 0.2
_METADATA_TIMEOUT_SECONDS = 2
_MAX_BACKOFF_SECONDS = 5
_SIZE_ERROR_CODES = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)
_INVALID_RECORD_CODES = (KafkaError.INVALID_RECORD, KafkaError._INVALID_DIFFERENT_RECORD)
_PRODUCER_CONFIG = {
    "enable.idempotence": True,
    # Only `flush` sends, so the rows of one round form one record batch for each partition. A batch succeeds or fails
    # as a whole, and no later batch can overtake it.
    "linger.ms": 900_000,
    "batch.size": _MAX_ROW_BYTES,
    "batch.num.messages": 1_000_000,
    "message.max.bytes": _MAX_ROW_BYTES,
    "message.timeout.ms": 0,
    "request.timeout.ms": 5000,
    "topic.metadata.propagation.max.ms": 2000,
}


class LimitLearned(ClientError):
    """The topic refused a batch and its `TopicLimits` changed, so an immediate retry makes progress."""


@dataclass
class WriteRequest:
    """Row `i` goes to partition `partitions[i] % N`. Rows with equal `partitions` values stay in order."""

    topic: str
    rows: list[Row]
    partitions: Sequence[int]
    add_key: Callable[[Row], Row] | None = None
    """Gives a key to a row that has none, if the topic requires one."""
    oversized_indices: list[int] = field(default_factory=list)
    """The rows that the topic refuses for their size."""
    pending_indices: dict[int, list[int]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for partition, indices in groupby(range(len(self.rows)), self.partitions.__getitem__):
            self.pending_indices.setdefault(partition, []).extend(indices)

    def count_pending(self) -> int:
        return sum(map(len, self.pending_indices.values()))


@dataclass
class _Chunk:
    """The first `row_count` of `pending_indices`, as sent in one round."""

    partition: int
    pending_indices: list[int]
    row_count: int
    size: int
    report_count: int = 0
    error: KafkaError | None = None

    def record_report(self, error: KafkaError | None, _: Message) -> None:
        self.report_count += 1
        if error is not None:
            self.error = error


class Writer:
    """Not thread-safe."""

    def __init__(
        self,
        cluster: Cluster,
        compression: str,
        retry_seconds: float,
        on_retry: Callable[[], None] = lambda: None,
        producer_config: dict[str, Any] | None = None,
    ) -> None:
        self._cluster, self._retry_seconds, self._on_retry = cluster, retry_seconds, on_retry
        self._compression = compression
        self._config = _PRODUCER_CONFIG | {"compression.type": compression} | (producer_config or {})
        self._producer: Producer | None = None
        self._known_topics: set[str] = set()
        self._limits: dict[str, TopicLimits] = {}

    def get_producer(self) -> Producer:
        if self._producer is None:
            self._producer = create_client(Producer, self._cluster.connection, self._config)
        return self._producer

    def discard_producer(self) -> None:
        """Drops its unsent rows, which could otherwise be written after newer ones."""
        producer, self._producer = self._producer, None
        self._known_topics.clear()
        if producer is not None:
            with suppress(KafkaException):  # after a fatal error, such as being fenced
                producer.purge(blocking=False)
                producer.poll(0)
            close_in_background(producer)

    def write_with_retries(self, request: WriteRequest, is_cancelled: Callable[[], bool] = lambda: False) -> None:
        """Raises `BrokerError` after `retry_seconds` without progress, and `ClientError` if cancelled."""
        progressed_at, backoff_seconds = time.monotonic(), 0.1
        while pending_count := request.count_pending():
            try:
                self.write(request, is_cancelled)
            except LimitLearned:
                continue
            except ClientError as error:
                self.discard_producer()
                if is_cancelled():
                    raise
                if request.count_pending() < pending_count:
                    progressed_at = time.monotonic()
                if time.monotonic() - progressed_at >= self._retry_seconds:
                    raise BrokerError(f"gave up after {self._retry_seconds:g} s: {error}") from None
                log.warning("%s; retrying", error)
                self._on_retry()
                time.sleep(backoff_seconds)
                backoff_seconds = min(2 * backoff_seconds, _MAX_BACKOFF_SECONDS)

    def write(self, request: WriteRequest, is_cancelled: Callable[[], bool]) -> None:
        """Raises `ClientError` at the first failure. `request.pending_indices` then has the unacknowledged rows."""
        limits, rows = self._get_limits(request.topic), request.rows
        if limits.requires_key and request.add_key:
            rows[:] = [request.add_key(row) if row[0] is None else row for row in rows]
        sizes = get_row_sizes(rows)
        if max(sizes, default=0) > limits.get_safe_row_bytes():
            for indices in request.pending_indices.values():
                oversized_indices = {index for index in indices if limits.is_oversized(rows[index], sizes[index])}
                request.oversized_indices += sorted(oversized_indices)
                indices[:] = [index for index in indices if index not in oversized_indices]
        while request.count_pending():
            with translate_errors(f"writing to topic {request.topic!r}"):
                self._load_metadata(request.topic)
                chunks = self._plan_round(request, sizes, limits)
                self._send_round(request, chunks, is_cancelled)
            for chunk in chunks:
                if chunk.error is None:
                    del chunk.pending_indices[: chunk.row_count]
            if failed_chunk := next((chunk for chunk in chunks if chunk.error is not None), None):
                batch_chunks = [chunk for chunk in chunks if chunk.partition == failed_chunk.partition]
                raise self._learn_from_failure(request, failed_chunk, batch_chunks, limits)

    def _load_metadata(self, topic: str) -> None:
        """Without this, a new producer waits up to a second for a topic's leaders."""
        if topic not in self._known_topics:
            metadata = self.get_producer().list_topics(topic, _METADATA_TIMEOUT_SECONDS).topics[topic]
            if metadata.error is not None or len(metadata.partitions) != self._cluster.partition_counts[topic]:
                self._cluster.refresh_topic(topic)
            self._known_topics.add(topic)

    def _get_limits(self, topic: str) -> TopicLimits:
        if topic not in self._limits:
            max_row_bytes = int(self._cluster.connection.properties.get("message.max.bytes", _MAX_ROW_BYTES))
            self._limits[topic] = TopicLimits(self._compression != "none", max_row_bytes)
        return self._limits[topic]

    def _plan_round(self, request: WriteRequest, sizes: list[int], limits: TopicLimits) -> list[_Chunk]:
        """Takes rows up to the request limit in all, and up to the batch limit for each partition."""
        partition_count = self._cluster.partition_counts[request.topic]
        free_bytes = min(MAX_REQUEST_BYTES, limits.max_row_bytes * 9 // 10)
        batch_bytes, chunks = Counter[int](), list[_Chunk]()
        for requested_partition, indices in request.pending_indices.items():
            partition = requested_partition % partition_count
            chunk_limit = min(free_bytes, limits.max_batch_bytes - batch_bytes[partition])
            # No row is smaller than 32 bytes.
            cumulative_sizes = list(accumulate(map(sizes.__getitem__, indices[: max(chunk_limit // 32, 1)])))
            # A row that exceeds a limit is sent as the first of a round.
            if row_count := bisect_right(cumulative_sizes, chunk_limit) or int(bool(indices) and not chunks):
                chunks.append(_Chunk(partition, indices, row_count, cumulative_sizes[row_count - 1]))
                free_bytes -= chunks[-1].size
                batch_bytes[partition] += chunks[-1].size
        return chunks

    def _send_round(self, request: WriteRequest, chunks: list[_Chunk], is_cancelled: Callable[[], bool]) -> None:
        producer, topic, rows = self.get_producer(), request.topic, request.rows
        produce: Any = producer.produce
        for chunk in chunks:
            # Each delivery report takes the GIL, so only a batch's first and last rows request one.
            partition, chunk_rows = chunk.partition, [rows[index] for index in chunk.pending_indices[: chunk.row_count]]
            key, value, headers = chunk_rows[0]
            produce(topic, value, key, partition, chunk.record_report, headers=headers)
            for key, value, headers in chunk_rows[1:-1]:
                if headers:
                    produce(topic, value, key, partition, headers=headers)
                else:
                    produce(topic, value, key, partition)
            if chunk.row_count > 1:
                key, value, headers = chunk_rows[-1]
                produce(topic, value, key, partition, chunk.record_report, headers=headers)
        warned_at = started_at = time.monotonic()
        while producer.flush(_FLUSH_SECONDS) or any(chunk.report_count < min(chunk.row_count, 2) for chunk in chunks):
            now = time.monotonic()
            if is_cancelled() or now - started_at > min(_ATTEMPT_TIMEOUT_SECONDS, max(self._retry_seconds, 1)):
                message = f"writing to topic {topic!r} failed: no acknowledgement in {now - started_at:.0f} s"
                raise ClientError(message, KafkaError._MSG_TIMED_OUT)
            if now - warned_at > _WARNING_INTERVAL_SECONDS:
                warned_at = now
                log.warning("topic %r has not acknowledged a write for %.0f s; retrying", topic, now - started_at)
                self._on_retry()

    def _learn_from_failure(
        self, request: WriteRequest, chunk: _Chunk, batch_chunks: list[_Chunk], limits: TopicLimits
    ) -> ClientError:
        """`batch_chunks` are those that shared the record batch of the failed `chunk`."""
        assert chunk.error is not None
        operation, code = f"writing to topic {request.topic!r}", chunk.error.code()
        if code in _SIZE_ERROR_CODES:
            batch_size = sum(batch_chunk.size for batch_chunk in batch_chunks)
            if len(batch_chunks) > 1 or chunk.row_count > 1:
                limits.max_batch_bytes = batch_size // 4
            elif batch_size > SMALL_ROW_BYTES:
                limits.record_oversized_row(request.rows[chunk.pending_indices[0]], batch_size)
            else:
                limits.max_batch_bytes = MAX_REQUEST_BYTES  # the limit that replaces this one is unknown
                return ClientError(
                    f"topic {request.topic!r} rejected a {batch_size}-byte batch; increase `max.message.bytes`"
                )
            return LimitLearned(f"topic {request.topic!r} rejected a {batch_size}-byte batch")
        if code in _INVALID_RECORD_CODES and any(key is None for key, _, _ in request.rows):
            if request.add_key:
                limits.requires_key = True
                return LimitLearned(f"topic {request.topic!r} requires keys")
            return ClientError(f"{operation} failed: a message has no key, which a compacted topic requires")
        if code in (KafkaError.UNSUPPORTED_COMPRESSION_TYPE, KafkaError.UNSUPPORTED_FOR_MESSAGE_FORMAT):
            operation += f" with --compression {self._compression}"
        return create_client_error(operation, chunk.error)
