"""A file's messages, in batches."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import orjson

from moodstream.errors import InputError
from moodstream.posts.post import Json, Rejected
from moodstream.posts.streams import MAX_BATCH_BYTES

type Entry = tuple[int | str, bytes | Rejected]
"""A message's origin, which is its line number or `1:` and its index in an array, and the message."""

MAX_BATCH_MESSAGES = 4096  # a chunk of short posts is then one batch
MIXED_ID_PREFIX = "line:"
"""Precedes a fallback id in a file where other posts have ids, which a bare line number could equal."""


@dataclass
class MessageBatch:
    origins: Sequence[int | str]
    messages: Sequence[bytes | Json | Rejected]
    """A table's row is a dict, which saves `score` from serializing and parsing it."""
    id_prefix: str = ""
    """A post with no id gets this, followed by its message's origin."""

    def get_entries(self) -> list[Entry]:
        return [
            (origin, orjson.dumps(message, default=str) if isinstance(message, dict) else message)
            for origin, message in zip(self.origins, self.messages, strict=True)
        ]

    def split(self) -> Iterator["MessageBatch"]:
        """Non-empty batches of at most MAX_BATCH_MESSAGES."""
        for start in range(0, len(self.messages), MAX_BATCH_MESSAGES):
            end = start + MAX_BATCH_MESSAGES
            yield MessageBatch(self.origins[start:end], self.messages[start:end], self.id_prefix)


def batch_entries(entries: Iterable[Entry], id_prefix: str) -> Iterator[MessageBatch]:
    origins: list[int | str] = []
    messages: list[bytes | Rejected] = []
    byte_count = 0
    try:
        for origin, message in entries:
            origins.append(origin)
            messages.append(message)
            byte_count += len(message) if type(message) is bytes else 0
            if len(messages) >= MAX_BATCH_MESSAGES or byte_count >= MAX_BATCH_BYTES:
                yield MessageBatch(origins, messages, id_prefix)
                origins, messages, byte_count = [], [], 0
    except InputError:
        yield MessageBatch(origins, messages, id_prefix)  # the messages before the damage are valid
        raise
    yield MessageBatch(origins, messages, id_prefix)
