"""Records as Protobuf, with the field numbers of schemas/record.proto."""

import struct
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor, FileDescriptor

from moodstream.inference.scores import OutputSchema
from moodstream.posts.post import Post
from moodstream.serialization.base import SCHEMA_VERSION, Sources
from moodstream.serialization.binary import SCHEMA_DIRECTORY, BinarySerializer, encode_varint, encode_zigzag
from moodstream.serialization.fields import Field

PROTOBUF_SCHEMA_PATH = SCHEMA_DIRECTORY / "record.proto"

_VARINT, _FIXED_64, _LENGTH_DELIMITED = 0, 1, 2
_WIRE_TYPES = {
    FieldDescriptor.TYPE_DOUBLE: _FIXED_64,
    FieldDescriptor.TYPE_STRING: _LENGTH_DELIMITED,
    FieldDescriptor.TYPE_MESSAGE: _LENGTH_DELIMITED,
}


class ProtobufSerializer(BinarySerializer):
    no_targets = no_optional_fields = no_source = b""

    def __init__(self, schema: OutputSchema, topic: str, framing: bytes, file: FileDescriptor) -> None:
        """`framing` is the magic byte, the schema id and the message indexes. `file` is record.proto, compiled."""
        self._record, self._target, source = (
            file.message_types_by_name[name] for name in ("ScoreRecord", "Target", "Source")
        )
        super().__init__(schema)
        self._tags = {
            field.name: _encode_tag(field)
            for message in (self._target, source, self._record)
            for field in message.fields
        }
        self._prefix = framing + _encode_field(self._record.fields_by_name["schema"], SCHEMA_VERSION) + self._tags["id"]
        self._source_prefix = _encode_field(source.fields_by_name["topic"], topic) + self._tags["partition"]

    def encode_ids(self, ids: Sequence[bytes]) -> list[bytes]:
        prefix = self._prefix
        return [prefix + encode_varint(len(post_id)) + post_id for post_id in ids]

    def encode_status(self, status: str) -> bytes:
        return _encode_field(self._record.fields_by_name["status"], status)

    def encode_fields(self, fields: Sequence[Field], is_target: bool) -> list[list[bytes]]:
        return _encode_message_fields(self._target if is_target else self._record, fields, 0)

    def encode_targets(self, entries: Sequence[tuple[bytes, bytes]]) -> bytes:
        targets_tag, term_tag = self._tags["targets"], self._tags["term"]
        return b"".join(
            [_add_length(targets_tag, _add_length(term_tag, term) + sentiment) for term, sentiment in entries]
        )

    def encode_optional_fields(self, post: Post) -> bytes:
        created_at = _add_length(self._tags["created_at"], post.created_at.encode()) if post.created_at else b""
        return created_at + _add_length(self._tags["kept"], post.kept) if post.kept else created_at

    def encode_sources(self, sources: Sources) -> list[bytes]:
        source_tag, prefix, offset_tag = self._tags["source"], self._source_prefix, self._tags["offset"]
        return [
            _add_length(source_tag, prefix + encode_varint(partition) + offset_tag + encode_varint(offset))
            for partition, offset in zip(*sources, strict=True)
        ]


def _encode_message_fields(message: Descriptor, fields: Sequence[Field], depth: int) -> list[list[bytes]]:
    """A nested message's length can be precomputed, because only its first field varies in size.

    That holds only if default values are written too, which parsers accept.
    """
    fragments = []
    for name, group in groupby(fields, lambda field: field.path[depth]):
        descriptor, members = message.fields_by_name[name], list(group)
        if descriptor.message_type is None:
            fragments.append([_encode_field(descriptor, value) for value in members[0].values])
            continue
        first, *others = _encode_message_fields(descriptor.message_type, members, depth + 1)
        tag, fixed_size = _encode_tag(descriptor), sum(len(values[0]) for values in others)
        fragments += [[tag + encode_varint(len(value) + fixed_size) + value for value in first], *others]
    return fragments


def _encode_field(descriptor: FieldDescriptor, value: Any) -> bytes:
    tag = _encode_tag(descriptor)
    match value:
        case int():
            return tag + (encode_zigzag if descriptor.type == FieldDescriptor.TYPE_SINT32 else encode_varint)(value)
        case float():
            return tag + struct.pack("<d", value)
        case str():
            return _add_length(tag, value.encode())
    return b"".join(_encode_field(descriptor, item) for item in value)


def _encode_tag(descriptor: FieldDescriptor) -> bytes:
    return encode_varint(descriptor.number << 3 | _WIRE_TYPES.get(descriptor.type, _VARINT))


def _add_length(tag: bytes, content: bytes) -> bytes:
    return tag + encode_varint(len(content)) + content
