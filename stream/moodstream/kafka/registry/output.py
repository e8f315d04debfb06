"""Creates the serializer for `--output-format`, and registers its schema."""

from moodstream.errors import SettingsError
from moodstream.inference.scores import OutputSchema
from moodstream.kafka.registry.client import RegistryClient, SchemaType
from moodstream.kafka.registry.framing import FIRST_MESSAGE_INDEXES, encode_schema_id
from moodstream.serialization.base import Serializer
from moodstream.serialization.json_serializer import JsonSerializer


def create_serializer(
    output_format: str, schema: OutputSchema, input_topic: str, output_topic: str, client: RegistryClient | None
) -> Serializer:
    """Blocks on the registry for Avro and Protobuf, and can raise `RegistryUnavailableError`."""
    if output_format == "json":
        return JsonSerializer(schema, input_topic)
    if client is None:
        raise SettingsError(f"--output-format {output_format} needs --schema-registry-url")
    subject = f"{output_topic}-value"
    if output_format == "avro":
        from moodstream.serialization.avro_serializer import AVRO_SCHEMA_PATH, AvroSerializer

        schema_id = client.register_schema(subject, SchemaType.AVRO, AVRO_SCHEMA_PATH.read_text("utf-8"))
        return AvroSerializer(schema, input_topic, encode_schema_id(schema_id))

    from moodstream.kafka.registry.protoc import compile_proto
    from moodstream.serialization.protobuf_serializer import PROTOBUF_SCHEMA_PATH, ProtobufSerializer

    text = PROTOBUF_SCHEMA_PATH.read_text("utf-8")
    framing = encode_schema_id(client.register_schema(subject, SchemaType.PROTOBUF, text)) + FIRST_MESSAGE_INDEXES
    return ProtobufSerializer(schema, input_topic, framing, compile_proto(text, {}))
