"""Reads the output topic without joining a consumer group, so no offset is committed."""

from collections.abc import Iterator
from datetime import datetime

from confluent_kafka import Consumer, TopicPartition

from moodstream.kafka.clients import close_in_background, create_client, translate_errors
from moodstream.kafka.cluster import Cluster
from moodstream.kafka.ranges import TIMEOUT_SECONDS, get_offset_ranges, read_offset_ranges
from moodstream.kafka.settings import Connection

_POLL_MESSAGES = 2000
_CONSUMER_CONFIG = {
    "group.id": "moodstream-report",  # required, though this client neither joins nor commits
    "enable.auto.commit": False,
    "auto.offset.reset": "earliest",
    "isolation.level": "read_committed",
    "fetch.max.bytes": 2 << 20,
    "fetch.wait.max.ms": 50,
    "fetch.queue.backoff.ms": 5,
    "queued.min.messages": 4 * _POLL_MESSAGES,
}


def read_topic(connection: Connection, topic: str, since: datetime | None) -> Iterator[tuple[bytes, int]]:
    """Yields the value and timestamp (ms) of each committed message, from `since` to the topic's end at the call."""
    ranges = get_offset_ranges(Cluster(connection, [topic]), topic)
    consumer = create_client(Consumer, connection, _CONSUMER_CONFIG)
    try:
        with translate_errors(f"reading topic {topic!r}"):
            if since is not None:  # a record is written after its post was created
                times = [
                    TopicPartition(topic, partition, max(int(since.timestamp() * 1000), 0)) for partition in ranges
                ]
                ranges = {
                    start.partition: range(start.offset, ranges[start.partition].stop)
                    for start in consumer.offsets_for_times(times, TIMEOUT_SECONDS)
                    if start.offset >= 0
                }
            for messages, _ in read_offset_ranges(consumer, topic, ranges, _POLL_MESSAGES):
                for message in messages:
                    if (value := message.value()) is not None:
                        yield value, message.timestamp()[1]
    finally:
        close_in_background(consumer)
