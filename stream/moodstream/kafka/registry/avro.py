"""Decodes Avro payloads with their writer's schema."""

from io import BytesIO
from typing import Any

import orjson
from fastavro import parse_schema, schemaless_reader

from moodstream.kafka.registry.client import RegisteredSchema


class AvroReader:
    def __init__(self, schema: RegisteredSchema) -> None:
        named_schemas: dict[str, Any] = {}
        for text in schema.references.values():
            _parse_writer_schema(orjson.loads(text), named_schemas)
        # A one-field record has its field's encoding. fastavro keeps references and skips re-parsing only for records.
        field = {"name": "value", "type": orjson.loads(schema.text)}
        wrapper = {"type": "record", "name": "MoodstreamPayload", "fields": [field]}
        self._schema = _parse_writer_schema(wrapper, named_schemas)
        if any(_has_unbounded_array(named_schema, named_schemas) for named_schema in named_schemas.values()):
            raise ValueError("it has an array of zero-byte items, whose length the message size does not bound")

    def read_payload(self, payload: bytes) -> Any:
        stream = BytesIO(payload)
        wrapper: Any = schemaless_reader(stream, self._schema)
        if stream.read(1):
            raise ValueError("trailing bytes")
        return wrapper["value"]


def _parse_writer_schema(schema: Any, named_schemas: dict[str, Any]) -> Any:
    """Registries accept a default of the wrong type, and decoding never uses defaults."""
    return parse_schema(schema, named_schemas, _ignore_default_error=True)


def _has_unbounded_array(schema: Any, named_schemas: dict[str, Any]) -> bool:
    if isinstance(schema, list):
        return any(_has_unbounded_array(member, named_schemas) for member in schema)
    if not isinstance(schema, dict):
        return False
    if "items" in schema and _is_zero_bytes(schema["items"], named_schemas):
        return True
    return _has_unbounded_array([schema.get(key) for key in ("type", "fields", "items", "values")], named_schemas)


def _is_zero_bytes(schema: Any, named_schemas: dict[str, Any]) -> bool:
    if isinstance(schema, str):
        return schema == "null" or _is_zero_bytes(named_schemas.get(schema), named_schemas)
    if not isinstance(schema, dict):
        return False
    if "fields" in schema:
        return all(_is_zero_bytes(field["type"], named_schemas) for field in schema["fields"])
    return bool(schema["type"] == "null" or (schema["type"] == "fixed" and schema["size"] == 0))
