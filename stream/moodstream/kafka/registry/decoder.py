"""Converts Schema Registry messages to JSON or text, so that the JSON field rules and limits apply to them."""

from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any

import orjson

from moodstream.kafka.registry.avro import AvroReader
from moodstream.kafka.registry.client import RegisteredSchema, RegistryClient, SchemaNotFoundError, SchemaType
from moodstream.kafka.registry.framing import KEY_SCHEMA_HEADER, PREFIX_LENGTHS, VALUE_SCHEMA_HEADER, parse_schema_id
from moodstream.posts.decoding import JSON_PREFIX, make_size_rejection
from moodstream.posts.post import MAX_MESSAGE_BYTES, Reason, Rejected

type Headers = Sequence[tuple[str, Any]] | None
type PayloadReader = Callable[[bytes], Any]

_FAILURE_TTL_SECONDS = 5.0  # limits requests for an unusable schema, which may be registered later
_MAX_CACHED_SCHEMAS = 1000
_KEY_ID_FIELDS = ("StatusId", "id_str", "id")


class RegistryDecoder:
    """The first message of each schema blocks on the registry, and can raise `RegistryUnavailableError`."""

    def __init__(self, client: RegistryClient) -> None:
        self._client = client
        self._readers: dict[bytes, PayloadReader] = {}
        self._failures: dict[bytes, tuple[float, str]] = {}

    def decode_value(self, value: bytes, headers: Headers = None) -> bytes | Rejected:
        """Returns `value` itself if it has no schema id."""
        try:
            document = self.read_document(value, headers)
            return document if type(document) is bytes else _encode_value(document)
        except Rejected as rejection:
            return rejection.with_traceback(None)

    def decode_key(self, key: bytes, headers: Headers = None) -> bytes | Rejected:
        """Returns the post id in a tombstone's `key`: a scalar, or a record's id field or only field."""
        try:
            document = self.read_document(key, headers, KEY_SCHEMA_HEADER)
            if document is key:
                return bytes(key)
            is_json = type(document) is bytes and JSON_PREFIX.match(document)
            return _encode_key(orjson.loads(document) if is_json else document)
        except orjson.JSONDecodeError:
            return Rejected(Reason.INVALID_PAYLOAD, "the key has a JSON Schema id, but is not valid JSON")
        except Rejected as rejection:
            return rejection.with_traceback(None)

    def read_document(self, data: bytes, headers: Headers = None, header_name: str = VALUE_SCHEMA_HEADER) -> Any:
        """Returns Avro and Protobuf as Python values, and JSON or unframed `data` as bytes. Raises `Rejected`."""
        if len(data) > MAX_MESSAGE_BYTES:
            raise make_size_rejection()
        if headers and (header_value := dict(headers).get(header_name)):
            data = header_value + data
        prefix_length = PREFIX_LENGTHS.get(data[:1])
        if prefix_length is None or len(data) < prefix_length:
            return data
        prefix = data[:prefix_length]
        read_payload = self._readers.get(prefix) or self._load_reader(prefix)
        try:
            return read_payload(data[prefix_length:])
        except Exception as error:  # decoders raise many types for corrupt input, and their messages can quote it
            detail = f"the payload does not match schema {parse_schema_id(prefix)} ({type(error).__name__})"
            raise Rejected(Reason.INVALID_PAYLOAD, detail) from None

    def _load_reader(self, prefix: bytes) -> PayloadReader:
        expires_at, detail = self._failures.get(prefix, (0.0, ""))
        if monotonic() >= expires_at:
            for cache in (self._readers, self._failures):
                if len(cache) >= _MAX_CACHED_SCHEMAS:
                    cache.clear()
            schema_id = parse_schema_id(prefix)
            try:
                self._readers[prefix] = reader = _create_reader(self._client.fetch_schema(schema_id))
                return reader
            except SchemaNotFoundError as error:
                detail = f"schema {schema_id} is unknown: the registry has no {error}"
            except UnusableSchemaError as error:
                detail = f"schema {schema_id} can't be used: {error!s:.200}"
            self._failures[prefix] = monotonic() + _FAILURE_TTL_SECONDS, detail
        raise Rejected(Reason.UNKNOWN_SCHEMA, detail)


class UnusableSchemaError(Exception):
    pass


def _create_reader(schema: RegisteredSchema) -> PayloadReader:
    if schema.is_encrypted:
        raise UnusableSchemaError("it has an encryption rule, and ciphertext can't be scored")
    if schema.schema_type == SchemaType.JSON:
        return _read_json_payload
    if schema.schema_type == SchemaType.PROTOBUF:
        from moodstream.kafka.registry.protobuf import ProtobufReader  # loads protoc, which Avro topics never need

        reader_class: type[AvroReader | ProtobufReader] = ProtobufReader
    elif schema.schema_type == SchemaType.AVRO:
        reader_class = AvroReader
    else:
        raise UnusableSchemaError(f"its type is {schema.schema_type!r}")
    try:
        return reader_class(schema).read_payload
    except OSError:
        raise  # a read-only or full temporary directory is not the message's error
    except Exception as error:
        raise UnusableSchemaError(str(error)) from None


def _read_json_payload(payload: bytes) -> Any:
    """Objects stay unparsed, so that the JSON reader keeps every digit of a numeric id."""
    return payload if JSON_PREFIX.match(payload) else orjson.loads(payload)


def _encode_value(document: Any) -> bytes:
    if type(document) is str:
        return document.encode()
    first_object = document[0] if type(document) is list and document else document
    if type(first_object) is dict and first_object:
        return _dump_json(document)
    if document == []:
        return b""
    # The JSON reader would score `{}`, `null` or a number as plain text.
    raise Rejected(Reason.NO_TEXT, "the decoded value is not a string, a record with fields or an array of records")


def _encode_key(document: Any) -> bytes:
    if type(document) is dict:
        id_fields = list(document) if len(document) == 1 else [name for name in _KEY_ID_FIELDS if document.get(name)]
        document = document[id_fields[0]] if id_fields else document
    if document is None:
        return b""
    return _dump_json(document) if type(document) in (dict, list) else _convert_to_string(document).encode()


def _dump_json(document: Any) -> bytes:
    try:
        return orjson.dumps(document, _convert_to_string)
    except orjson.JSONEncodeError:
        raise Rejected(Reason.NESTED_TOO_DEEPLY, "the decoded value is nested past the limit of 254 levels") from None


def _convert_to_string(value: object) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
