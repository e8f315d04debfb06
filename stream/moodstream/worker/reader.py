"""Reads assigned partitions in batches that are bounded by messages, posts and bytes."""

import logging
import time
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate
from operator import add

from confluent_kafka import Consumer, KafkaError, Message, TopicPartition

from moodstream.kafka.clients import (
    ClientError,
    close_in_background,
    create_client,
    create_client_error,
    read_all_headers,
    translate_errors,
)
from moodstream.kafka.topic_limits import get_headers_size
from moodstream.worker.batch import Batch, estimate_post_counts
from moodstream.worker.fetch_size import FetchSizer
from moodstream.worker.scheduler import PartitionScheduler
from moodstream.worker.settings import WorkerSettings

log = logging.getLogger(__name__)

MAX_BATCH_BYTES = 4 << 20
_POLL_SECONDS = 0.1
_FILL_POLL_SECONDS = 0.005  # `consume` has no byte limit, so this bounds what one call can collect
_POSITION_INTERVAL_SECONDS = 0.1
_METADATA_TIMEOUT_SECONDS = 2


class Reader:
    """Not thread-safe, except that another thread may update `end_offsets`."""

    def __init__(self, settings: WorkerSettings, start_offsets: dict[int, int], end_offsets: dict[int, int]) -> None:
        self._settings, self._topic = settings, settings.topics.input
        self._operation = f"reading topic {self._topic!r}"
        self._end_offsets = end_offsets
        self._positions = dict(start_offsets)
        """The offsets that follow the batches returned so far."""
        self._messages: list[Message] = []
        self._sizes: list[int] = []
        self._post_counts: list[int] = []
        self._mean_size = 1
        self._error: ClientError | None = None
        self._batch_closed_at = self._positions_read_at = float("-inf")
        self._has_logged_headers = False
        self._sizer, self._scheduler = FetchSizer(), PartitionScheduler()
        self._paused_partitions: set[int] = set()
        self._consumer: Consumer | None = None

    def read_batch(self, max_post_count: int, is_interrupted: Callable[[], bool]) -> Batch:
        """A batch closes when it is full, or `batch_wait_ms` after the previous one. Raises `ClientError`."""
        if self._error is not None and not self._messages:
            raise self._error
        with translate_errors(self._operation):
            consumer = self._consumer = self._consumer or self._create_consumer()
            if not self._messages:
                self._consume(consumer, 1, _POLL_SECONDS)
            closes_at = self._batch_closed_at + self._settings.batch_wait_ms / 1000
            while self._messages and (free_count := self._count_free_slots(max_post_count)) and self._error is None:
                timeout_seconds = min(max(closes_at - time.monotonic(), 0), _FILL_POLL_SECONDS)
                is_drained = self._consume(consumer, free_count, timeout_seconds) < free_count
                if is_drained and (time.monotonic() >= closes_at or is_interrupted()):
                    break
            batch = self._take_batch(consumer, max_post_count)
            if self._error is None:
                self._adjust_fetching(consumer, batch)
        return batch

    def close(self) -> None:
        """Drops the messages that were fetched and not returned."""
        consumer, self._consumer = self._consumer, None
        self._messages, self._sizes, self._post_counts = [], [], []
        if consumer is not None:
            close_in_background(consumer)

    def _create_consumer(self) -> Consumer:
        config = {
            "group.id": self._settings.group,  # required, though this client neither joins nor commits
            "enable.auto.commit": False,
            "auto.offset.reset": "error",  # `load_progress` then reports what retention removed
            "isolation.level": "read_committed",
            "check.crcs": True,
            "max.partition.fetch.bytes": max(self._sizer.fetch_bytes // len(self._positions), 1),
            "fetch.wait.max.ms": 50,  # a fetch for idle partitions delays the next one for busy partitions
            "fetch.queue.backoff.ms": 5,
            "fetch.error.backoff.ms": 100,
            "queued.min.messages": min(2 * max(self._settings.batch_size, 2048), 10_000_000),
            "queued.max.messages.kbytes": 2 * MAX_BATCH_BYTES // 1000,
            "statistics.interval.ms": 1000,
            "stats_cb": self._sizer.record_statistics,
        }
        consumer = create_client(Consumer, self._settings.connection, config)
        consumer.list_topics(self._topic, _METADATA_TIMEOUT_SECONDS)  # or the first fetch waits up to a second
        consumer.assign([TopicPartition(self._topic, *position) for position in self._positions.items()])
        self._scheduler, self._paused_partitions = PartitionScheduler(), set()
        return consumer

    def _count_free_slots(self, max_post_count: int) -> int:
        free_bytes, free_post_count = MAX_BATCH_BYTES - sum(self._sizes), max_post_count - sum(self._post_counts)
        free_count = self._settings.batch_size - len(self._messages)
        return max(min(free_count, free_post_count, -(-free_bytes // self._mean_size)), 0)

    def _consume(self, consumer: Consumer, max_count: int, timeout_seconds: float) -> int:
        """Appends to the buffer, and returns the number of messages appended."""
        messages = consumer.consume(max_count, timeout_seconds)
        if any(errors := list(map(Message.error, messages))):
            index, error = next((index, error) for index, error in enumerate(errors) if error)
            self._error = create_client_error(self._operation, error)
            del messages[index:]  # a later message could follow a gap
        if not messages:
            return 0
        sizes = list(map(len, messages))  # of the values
        if any(keys := list(map(Message.key, messages))):
            sizes = [size + len(key or b"") for size, key in zip(sizes, keys, strict=True)]
        headers = read_all_headers(messages)
        if any(headers):
            sizes = list(map(add, sizes, map(get_headers_size, headers)))
        if [] in headers and not self._has_logged_headers:
            self._has_logged_headers = True
            message = messages[headers.index([])]
            text = "partition %d, offset %d: a header name is not UTF-8, so this message's headers are dropped"
            log.warning(f"{text}; later cases are not logged", message.partition(), message.offset())
        self._messages += messages
        self._sizes += sizes
        self._post_counts += estimate_post_counts(map(Message.value, messages))
        self._mean_size = sum(sizes) // len(sizes) + 1
        return len(messages)

    def _take_batch(self, consumer: Consumer, max_post_count: int) -> Batch:
        is_full = not self._count_free_slots(max_post_count)
        count = len(self._messages)
        for weights, limit in ((self._sizes, MAX_BATCH_BYTES), (self._post_counts, max_post_count)):
            if sum(weights) > limit:
                count = min(count, bisect_right(list(accumulate(weights)), limit) or 1)
        batch = Batch(self._messages[:count], sum(self._post_counts[:count]), is_full)
        del self._messages[:count], self._sizes[:count], self._post_counts[:count]
        now = time.monotonic()
        if count:
            self._batch_closed_at = now
        if not self._messages and self._error is None and now - self._positions_read_at >= _POSITION_INTERVAL_SECONDS:
            # Transaction markers and aborted messages advance the position without a message.
            self._positions_read_at = now
            for position in consumer.position(self._build_keys(self._positions)):
                if position.offset > self._positions[position.partition]:
                    batch.next_offsets[position.partition] = max(
                        position.offset, batch.next_offsets.get(position.partition, 0)
                    )
        self._positions |= batch.next_offsets
        return batch

    def _adjust_fetching(self, consumer: Consumer, batch: Batch) -> None:
        lags = {
            partition: self._end_offsets.get(partition, 0) - offset for partition, offset in self._positions.items()
        }
        has_backlog = sum(lag for lag in lags.values() if lag > 0) > self._settings.batch_size
        if self._sizer.record_batch(is_fetch_bound=has_backlog and not batch.is_full):
            log.info("fetching up to %d bytes at a time", self._sizer.fetch_bytes)
            self.close()  # librdkafka's settings are fixed, so the next batch creates a consumer
            return
        paused_partitions = self._scheduler.choose_paused_partitions(batch.last_offsets, lags)
        if resumed_partitions := self._paused_partitions - paused_partitions:
            consumer.resume(self._build_keys(resumed_partitions))
        if newly_paused_partitions := paused_partitions - self._paused_partitions:
            consumer.pause(self._build_keys(newly_paused_partitions))
        self._paused_partitions = paused_partitions

    def _build_keys(self, partitions: Iterable[int]) -> list[TopicPartition]:
        return [TopicPartition(self._topic, partition) for partition in partitions]


def is_offset_reset(error: ClientError) -> bool:
    """True if the position is outside the partition's offsets, which a rewind corrects."""
    return error.code == KafkaError._AUTO_OFFSET_RESET
