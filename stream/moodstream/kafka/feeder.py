"""Publishes a file's messages to a topic."""

import time
from collections.abc import Callable, Iterable
from itertools import batched

from kafka.partitioner import murmur2

from moodstream.kafka.cluster import Cluster
from moodstream.kafka.settings import Connection
from moodstream.kafka.topic_limits import Row
from moodstream.kafka.writer import Writer, WriteRequest
from moodstream.posts.files import Entry
from moodstream.posts.messages import MessageReader
from moodstream.posts.post import Reason, Rejected

RETRY_SECONDS = 20
_WRITES_PER_SECOND = 100


def feed_topic(
    batches: Iterable[list[Entry]],
    connection: Connection,
    topic: str,
    rate: float | None,
    on_rejected: Callable[[object, Rejected], None],
) -> int:
    """Returns the number of messages that the broker acknowledged. `rate` is in messages a second."""
    cluster = Cluster(connection, [topic])
    writer, reader = Writer(cluster, "none", RETRY_SECONDS), MessageReader()
    published_count, started_at = 0, time.monotonic()
    for batch in filter(None, batches):
        for entries in batched(batch, max(int(rate / _WRITES_PER_SECOND), 1) if rate else len(batch)):
            if rate:
                time.sleep(max(started_at + published_count / rate - time.monotonic(), 0))
            partition_count = cluster.partition_counts[topic]
            rows: list[Row] = []
            partitions, origins = [], []
            for origin, message in entries:
                if isinstance(message, Rejected):
                    on_rejected(origin, message)
                    continue
                key = _get_key(message, reader)
                # Kafka's default partitioner, so that a post and its deletion stay in order.
                partitions.append((murmur2(key) & 0x7FFFFFFF if key else published_count + len(rows)) % partition_count)
                rows.append((key, message, None))
                origins.append(origin)
            request = WriteRequest(topic, rows, partitions)
            writer.write_with_retries(request)
            for index in sorted(request.oversized_indices):
                detail = f"topic {topic!r} refuses a message this large"
                on_rejected(origins[index], Rejected(Reason.MESSAGE_TOO_LARGE, detail))
            published_count += len(rows) - len(request.oversized_indices)
    return published_count


def _get_key(message: bytes, reader: MessageReader) -> bytes | None:
    try:
        posts = reader.read(message)
    except Rejected:
        return None  # still published: the worker may read it with its own flags, or dead-letter it
    return posts[0].id.encode() if len(posts) == 1 and posts[0].id else None
