"""The interfaces of output formats."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from moodstream.inference.scores import Scores
from moodstream.posts.post import Post

SCHEMA_VERSION = 1


class Sources(NamedTuple):
    """The partition and offset of each of several Kafka messages."""

    partitions: list[int]
    offsets: list[int]

    def select(self, indices: Sequence[int]) -> "Sources":
        return Sources([self.partitions[index] for index in indices], [self.offsets[index] for index in indices])


class Serializer(Protocol):
    def serialize(self, posts: Sequence[Post], scores: Scores, sources: Sources | None) -> list[bytes]:
        """One record for each post: a Kafka value if `sources` is given, otherwise a line of a file."""


class FileSerializer(Serializer, Protocol):
    header: bytes

    def serialize_rejection(self, reason: str, line: str) -> bytes: ...
