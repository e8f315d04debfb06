"""Reads a topic up to the end offsets that it had at the start, for commands that must terminate."""

import time
from collections.abc import Iterator

from confluent_kafka import Consumer, KafkaError, Message, TopicPartition

from moodstream.errors import BrokerError
from moodstream.kafka.clients import create_client_error
from moodstream.kafka.cluster import Cluster

TIMEOUT_SECONDS = 30  # librdkafka retries a partition without a leader indefinitely
_POLL_SECONDS = 0.05


def get_offset_ranges(cluster: Cluster, topic: str) -> dict[int, range]:
    """The offsets of each partition, up to its first open transaction."""
    partitions = range(cluster.partition_counts[topic])
    start_offsets, end_offsets = (
        cluster.get_start_offsets(topic, partitions),
        cluster.get_end_offsets(topic, partitions),
    )
    if not len(start_offsets) == len(end_offsets) == len(partitions):
        raise BrokerError(f"a partition of topic {topic!r} is unavailable; run the command again")
    return {partition: range(start_offsets[partition], end_offsets[partition]) for partition in partitions}


def read_offset_ranges(
    consumer: Consumer, topic: str, ranges: dict[int, range], max_count: int
) -> Iterator[tuple[list[Message], dict[int, int]]]:
    """Yields up to `max_count` messages, with the next offset of each partition that advanced."""
    offsets = {partition: offset_range.start for partition, offset_range in ranges.items()}
    assignment = [TopicPartition(topic, partition, offsets[partition]) for partition in ranges if ranges[partition]]
    consumer.list_topics(topic, TIMEOUT_SECONDS)  # or the first fetch waits up to a second
    consumer.assign(assignment)
    progressed_at = time.monotonic()
    while any(offset < ranges[partition].stop for partition, offset in offsets.items()):
        messages = consumer.consume(max_count, _POLL_SECONDS)
        for error in filter(None, map(Message.error, messages)):
            if error.code() != KafkaError.GROUP_AUTHORIZATION_FAILED:  # assigned partitions need no group
                raise create_client_error(f"reading topic {topic!r}", error)
        # Transaction markers and aborted messages advance the position without a message.
        advanced_offsets = {
            position.partition: offset
            for position in consumer.position(assignment)
            if (offset := min(position.offset, ranges[position.partition].stop)) > offsets[position.partition]
        }
        if advanced_offsets:
            offsets |= advanced_offsets
            selected_messages = [
                message
                for message in messages
                if not message.error() and (message.offset() or 0) < ranges[message.partition() or 0].stop
            ]
            yield selected_messages, advanced_offsets
            progressed_at = time.monotonic()
        elif time.monotonic() - progressed_at > TIMEOUT_SECONDS:
            raise BrokerError(f"topic {topic!r} returned no messages for {TIMEOUT_SECONDS} s; run the command again")
