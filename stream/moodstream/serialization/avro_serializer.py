"""Records as Avro, in the field order of schemas/record.avsc."""

import struct
from collections.abc import Sequence
from typing import Any

from moodstream.bundle.schema import STANDARD_HEADS
from moodstream.inference.scores import SCORED, STATUSES, OutputSchema
from moodstream.posts.post import Post
from moodstream.serialization.base import SCHEMA_VERSION, Sources
from moodstream.serialization.binary import SCHEMA_DIRECTORY, BinarySerializer, encode_varint, encode_zigzag
from moodstream.serialization.fields import Field

AVRO_SCHEMA_PATH = SCHEMA_DIRECTORY / "record.avsc"

_NULL, _NOT_NULL = b"\x00", b"\x02"  # the branch indices of ["null", TYPE]
_END_OF_ARRAY = b"\x00"
_SCORE_FIELD_COUNT = len(("lang", *STANDARD_HEADS, "truncated", "model"))


class AvroSerializer(BinarySerializer):
    no_targets = no_source = _NULL
    no_optional_fields = _NULL * 2

    def __init__(self, schema: OutputSchema, topic: str, framing: bytes) -> None:
        """`topic` is the input topic, for `source`. `framing` is the magic byte and the schema id."""
        super().__init__(schema)
        self._prefix = framing + encode_zigzag(SCHEMA_VERSION)
        self._source_prefix = _NOT_NULL + _encode_value(topic)

    def encode_ids(self, ids: Sequence[bytes]) -> list[bytes]:
        prefix = self._prefix
        return [prefix + encode_varint(len(post_id) << 1) + post_id for post_id in ids]

    def encode_status(self, status: str) -> bytes:
        return _encode_value(status) + (b"" if status == STATUSES[SCORED] else _NULL * _SCORE_FIELD_COUNT)

    def encode_fields(self, fields: Sequence[Field], is_target: bool) -> list[list[bytes]]:
        fragments, previous_key = [], None
        for field in fields:
            prefix = _NOT_NULL if field.path[0] != previous_key else b""  # only top-level fields are unions
            fragments.append([prefix + _encode_value(value) for value in field.values])
            previous_key = field.path[0]
        return fragments

    def encode_targets(self, entries: Sequence[tuple[bytes, bytes]]) -> bytes:
        return _NOT_NULL + _encode_array([_encode_bytes(term) + (sentiment or _NULL) for term, sentiment in entries])

    def encode_optional_fields(self, post: Post) -> bytes:
        created_at = _NOT_NULL + _encode_bytes(post.created_at.encode()) if post.created_at else _NULL
        return created_at + (_NOT_NULL + _encode_bytes(post.kept) if post.kept else _NULL)

    def encode_sources(self, sources: Sources) -> list[bytes]:
        prefix = self._source_prefix
        return [
            prefix + encode_varint(partition << 1) + encode_varint(offset << 1)
            for partition, offset in zip(*sources, strict=True)
        ]


def _encode_value(value: Any) -> bytes:
    match value:
        case bool():
            return bytes([value])
        case int():
            return encode_zigzag(value)
        case float():
            return struct.pack("<d", value)
        case str():
            return _encode_bytes(value.encode())
    return _encode_array([_encode_value(item) for item in value])


def _encode_bytes(value: bytes) -> bytes:
    return encode_varint(len(value) << 1) + value


def _encode_array(items: Sequence[bytes]) -> bytes:
    return encode_zigzag(len(items)) + b"".join(items) + _END_OF_ARRAY if items else _END_OF_ARRAY
