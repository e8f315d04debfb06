"""Decodes Protobuf payloads with their writer's schema."""

from io import BytesIO
from typing import Any

from fastavro import schemaless_reader
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.json_format import MessageToDict
from google.protobuf.message_factory import GetMessageClass

from moodstream.kafka.registry.client import RegisteredSchema
from moodstream.kafka.registry.framing import FIRST_MESSAGE_INDEXES
from moodstream.kafka.registry.protoc import compile_proto


class ProtobufReader:
    def __init__(self, schema: RegisteredSchema) -> None:
        self._file = compile_proto(schema.text, schema.references)
        self._message_classes = {FIRST_MESSAGE_INDEXES: self._get_message_class([0])}

    def read_payload(self, payload: bytes) -> Any:
        """`payload` starts with the message indexes: a count, then the path to the message type in the file."""
        prefix = payload[:1]
        if prefix != FIRST_MESSAGE_INDEXES:
            stream = BytesIO(payload)
            index_count = _read_zigzag(stream)
            indexes = [_read_zigzag(stream) for _ in range(index_count)]
            prefix = payload[: stream.tell()]
            if prefix not in self._message_classes:
                self._message_classes[prefix] = self._get_message_class(indexes)
        return _convert_message(self._message_classes[prefix].FromString(payload[len(prefix) :]))

    def _get_message_class(self, indexes: list[int]) -> Any:
        if min(indexes) < 0:
            raise IndexError("negative message index")
        descriptor = list(self._file.message_types_by_name.values())[indexes[0]]
        for index in indexes[1:]:
            descriptor = descriptor.nested_types[index]
        return GetMessageClass(descriptor)


def _read_zigzag(stream: BytesIO) -> Any:
    return schemaless_reader(stream, "long")  # the same encoding as an Avro long


def _convert_message(message: Any) -> Any:
    """Unlike `MessageToDict`, keeps 64-bit integers as numbers and bytes as bytes, as Avro and JSON input do."""
    descriptor = message.DESCRIPTOR
    if descriptor.file.name == "google/protobuf/wrappers.proto":
        return message.value
    if descriptor.file.package == "google.protobuf":
        return MessageToDict(message, preserving_proto_field_name=True, descriptor_pool=descriptor.file.pool)
    document = {}
    for field in descriptor.fields:
        name = field.name
        if field.has_presence and not message.HasField(name):
            continue
        value = getattr(message, name)
        if not field.is_repeated:
            document[name] = _convert_value(field, value)
        elif field.message_type and field.message_type.GetOptions().map_entry:
            value_field = field.message_type.fields_by_name["value"]
            document[name] = {str(key): _convert_value(value_field, value[key]) for key in value}
        else:
            document[name] = [_convert_value(field, item) for item in value]
    return document


def _convert_value(field: FieldDescriptor, value: Any) -> Any:
    if field.message_type:
        return _convert_message(value)
    if field.enum_type and value in field.enum_type.values_by_number:
        return field.enum_type.values_by_number[value].name
    return value
