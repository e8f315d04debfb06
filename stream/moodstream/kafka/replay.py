"""Sends dead letters back to the input topic."""

from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise, starmap

from confluent_kafka import Consumer, Message, TopicPartition

from moodstream.kafka import dead_letters
from moodstream.kafka.clients import create_client, read_headers, translate_errors
from moodstream.kafka.cluster import Cluster
from moodstream.kafka.feeder import RETRY_SECONDS
from moodstream.kafka.ranges import TIMEOUT_SECONDS, get_offset_ranges, read_offset_ranges
from moodstream.kafka.settings import Connection, Topics
from moodstream.kafka.topic_limits import Row, get_row_sizes
from moodstream.kafka.writer import Writer, WriteRequest

_LETTERS_PER_COMMIT = 500
_LARGE_ROW_BYTES = 1 << 16
# In order of preference. A letter may fit the input topic only when compressed, as its message was.
_CODECS = ("none", "zstd")


@dataclass
class ReplayCounts:
    replayed: int = 0
    truncated: int = 0
    oversized: int = 0


def replay_dead_letters(connection: Connection, topics: Topics, group: str, reasons: Collection[str]) -> ReplayCounts:
    """Sends each existing letter once for each set of `reasons`. An empty set selects every letter."""
    cluster, counts = Cluster(connection, [topics.input, topics.dead_letter]), ReplayCounts()
    writers = [Writer(cluster, codec, RETRY_SECONDS) for codec in _CODECS]
    config = {
        "group.id": "-".join([group, "replay", *sorted(reasons)]),
        "enable.auto.commit": False,
        "auto.offset.reset": "earliest",
        "fetch.queue.backoff.ms": 10,
    }
    with (
        closing(create_client(Consumer, connection, config)) as consumer,
        translate_errors(f"reading topic {topics.dead_letter!r} as group {config['group.id']!r}"),
    ):
        for letters, next_offsets in _read_letters(consumer, cluster, topics.dead_letter):
            rows, partitions = [], []
            for letter in letters:
                headers = dict(read_headers(letter) or ())
                if reasons and (headers.get(dead_letters.REASON_HEADER) or b"").decode(errors="replace") not in reasons:
                    continue
                if dead_letters.TRUNCATED_HEADER in headers:
                    counts.truncated += 1
                    continue
                partition = headers.get(dead_letters.PARTITION_HEADER) or b""
                rows.append(dead_letters.restore_message(letter))
                partitions.append(int(partition) if partition.isdigit() else letter.partition() or 0)
            oversized_count = sum(
                _write_rows(writers, topics.input, rows[run], partitions[run]) for run in _split_at_large_rows(rows)
            )
            counts.replayed += len(rows) - oversized_count
            counts.oversized += oversized_count
            consumer.commit(offsets=next_offsets, asynchronous=False)
    return counts


def _split_at_large_rows(rows: list[Row]) -> Iterator[slice]:
    """A large row ends its run, so that later rows can't overtake it while it is retried with compression."""
    ends = [index + 1 for index, size in enumerate(get_row_sizes(rows)) if size > _LARGE_ROW_BYTES]
    return starmap(slice, pairwise([0, *ends, len(rows)]))


def _write_rows(writers: list[Writer], topic: str, rows: list[Row], partitions: list[int]) -> int:
    """Returns the number of rows that were too large for every writer."""
    for writer in writers:
        request = WriteRequest(topic, rows, partitions)
        writer.write_with_retries(request)
        rows = [rows[index] for index in request.oversized_indices]
        partitions = [partitions[index] for index in request.oversized_indices]
    return len(rows)


def _read_letters(
    consumer: Consumer, cluster: Cluster, topic: str
) -> Iterator[tuple[list[Message], list[TopicPartition]]]:
    """Yields letters and the offsets after them. Stops at the initial end offsets, since a letter can return."""
    ranges = get_offset_ranges(cluster, topic)
    for commit in consumer.committed([TopicPartition(topic, partition) for partition in ranges], TIMEOUT_SECONDS):
        offsets = ranges[commit.partition]
        ranges[commit.partition] = range(max(commit.offset, offsets.start), offsets.stop)
    for letters, next_offsets in read_offset_ranges(consumer, topic, ranges, _LETTERS_PER_COMMIT):
        yield letters, [TopicPartition(topic, *position) for position in next_offsets.items()]
