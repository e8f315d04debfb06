"""Confluent's wire format: a magic byte, a schema id or GUID, message indexes for Protobuf, then the payload."""

from uuid import UUID

# With these headers, the magic byte and the id are the header's value instead of the data's prefix.
VALUE_SCHEMA_HEADER, KEY_SCHEMA_HEADER = "__value_schema_id", "__key_schema_id"
FIRST_MESSAGE_INDEXES = b"\x00"  # the abbreviation of [0]

_ID_MAGIC_BYTE, _GUID_MAGIC_BYTE = b"\x00", b"\x01"
PREFIX_LENGTHS = {_ID_MAGIC_BYTE: 5, _GUID_MAGIC_BYTE: 17}


def encode_schema_id(schema_id: int) -> bytes:
    return _ID_MAGIC_BYTE + schema_id.to_bytes(4)


def parse_schema_id(prefix: bytes) -> int | UUID:
    return int.from_bytes(prefix[1:]) if prefix.startswith(_ID_MAGIC_BYTE) else UUID(bytes=prefix[1:])
