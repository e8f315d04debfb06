"""Input messages that pass through the worker's stages together."""

from collections.abc import Iterable
from operator import itemgetter
from typing import cast

import numpy as np
from confluent_kafka import Message

from moodstream.kafka.clients import Headers

_FRAMED_BYTES_PER_POST = 64


def estimate_post_counts(values: Iterable[bytes | None]) -> list[int]:
    """Counts JSON objects without parsing, which bounds the posts from above. Uses the size of a framed value."""
    return [
        # `replace` searches with `memchr`, so it takes a third of the time of `count` on a full tweet.
        (len(value) - len(value.replace(b"{", b"")) if value[0] else len(value) // _FRAMED_BYTES_PER_POST) or 1
        if value
        else 1
        for value in values
    ]


class Batch:
    """Reads the later stages' fields while the messages are in the CPU cache.

    `read_all_headers` must have removed their unreadable headers.
    """

    def __init__(self, messages: list[Message], post_count: int, is_full: bool = False) -> None:
        self.messages = messages
        self.post_count = post_count
        """From `estimate_post_counts`."""
        self.is_full = is_full
        self.partitions = cast(list[int], list(map(Message.partition, messages)))
        self.offsets = cast(list[int], list(map(Message.offset, messages)))
        self.keys, self.values = list(map(Message.key, messages)), list(map(Message.value, messages))
        self.headers = cast(list[Headers | None], list(map(Message.headers, messages)))
        self.timestamps_ms = np.fromiter(map(itemgetter(1), map(Message.timestamp, messages)), np.int64, len(messages))
        self.last_offsets = dict(zip(self.partitions, self.offsets, strict=True))
        self.next_offsets = {partition: offset + 1 for partition, offset in self.last_offsets.items()}
        """The offsets to commit after delivery. They may also cover transaction markers that follow the messages."""
