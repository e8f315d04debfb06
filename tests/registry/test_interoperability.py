"""Confluent's own serializers and deserializers exchange messages with ours, through a real registry (Apicurio)."""

import json

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf.message_factory import GetMessageClass

from moodstream.inference.model import StageSeconds
from moodstream.inference.predictor import Predictor
from moodstream.kafka.registry.client import RegistryClient
from moodstream.kafka.registry.decoder import RegistryDecoder
from moodstream.kafka.registry.output import create_serializer
from moodstream.kafka.registry.protoc import compile_proto
from moodstream.kafka.registry.records import RecordDecoder
from moodstream.kafka.registry.settings import RegistrySettings
from moodstream.posts.post import Post, Reason
from moodstream.serialization.base import Sources
from moodstream.serialization.protobuf_serializer import PROTOBUF_SCHEMA_PATH
from support.apicurio import run_apicurio
from support.prerequisites import require_program
from support.registry import POST_SCHEMA, add_framing

pytestmark = pytest.mark.xdist_group("apicurio")

POST = {"id": "7", "text": "what a lovely day"}
TOPIC_SUBJECTS = {"subject.name.strategy.type": "TOPIC"}


@pytest.fixture(scope="module")
def registry_url(tmp_path_factory):
    require_program("java")
    require_program("mvn")
    with run_apicurio(tmp_path_factory.mktemp("apicurio")) as url:
        yield url


@pytest.fixture
def client(registry_url):
    return RegistryClient(RegistrySettings((registry_url,)))


@pytest.fixture
def confluent_client(registry_url):
    return SchemaRegistryClient({"url": registry_url})


def create_context(topic):
    return SerializationContext(topic, MessageField.VALUE)


def test_reads_avro_with_a_reference(confluent_client, decoder):
    confluent_client.register_schema("avro-post", Schema(json.dumps(POST_SCHEMA), "AVRO"))
    envelope = {"type": "record", "name": "Envelope", "fields": [{"name": "tweet", "type": "Post"}]}
    schema = Schema(json.dumps(envelope), "AVRO", [SchemaReference("Post", "avro-post", 1)])
    value = AvroSerializer(confluent_client, schema, conf=TOPIC_SUBJECTS)({"tweet": POST}, create_context("avro-in"))
    assert json.loads(decoder.decode_value(value)) == {"tweet": POST}


def test_reads_json_schema(confluent_client, decoder):
    schema = json.dumps({"$schema": "http://json-schema.org/draft-07/schema#", "title": "Post", "type": "object"})
    value = JSONSerializer(schema, confluent_client, conf=TOPIC_SUBJECTS)(POST, create_context("json-in"))
    assert json.loads(decoder.decode_value(value)) == POST


def test_reads_protobuf_with_a_reference(confluent_client, decoder):
    post_text = 'syntax = "proto3"; package a; message Post { string id = 1; string text = 2; }'
    text = 'syntax = "proto3"; import "a/post.proto"; message Envelope { a.Post tweet = 1; }'
    confluent_client.register_schema("protobuf-post", Schema(post_text, "PROTOBUF"))
    schema = Schema(text, "PROTOBUF", [SchemaReference("a/post.proto", "protobuf-post", 1)])
    message_class = GetMessageClass(compile_proto(text, {"a/post.proto": post_text}).message_types_by_name["Envelope"])
    payload = b"\0" + message_class(tweet=POST).SerializeToString()
    value = add_framing(confluent_client.register_schema("protobuf-in-value", schema), payload)
    assert json.loads(decoder.decode_value(value)) == {"tweet": POST}


def test_an_unknown_id_is_rejected(client):
    client.check_connection()
    assert RegistryDecoder(client).decode_value(add_framing(9999, b"")).reason == Reason.UNKNOWN_SCHEMA


def test_confluent_deserializers_read_our_records(client, confluent_client):
    predictor, posts = Predictor(), [Post(POST["id"], POST["text"])]
    scores = predictor.predict(posts, StageSeconds())

    def serialize_record(output_format):
        serializer = create_serializer(output_format, predictor.schema, "posts", output_format, client)
        return serializer.serialize(posts, scores, Sources([1], [2]))[0]

    expected = json.loads(serialize_record("json"))
    for output_format in ("avro", "protobuf"):
        assert serialize_record(output_format) == serialize_record(output_format)  # registering again keeps the id
        assert RecordDecoder(client).decode_record(serialize_record(output_format)) == expected
    record = AvroDeserializer(confluent_client, conf=TOPIC_SUBJECTS)(serialize_record("avro"), create_context("avro"))
    assert {key: value for key, value in record.items() if value is not None} == expected
    file = compile_proto(PROTOBUF_SCHEMA_PATH.read_text(), {})
    deserializer = ProtobufDeserializer(GetMessageClass(file.message_types_by_name["ScoreRecord"]), TOPIC_SUBJECTS)
    message = deserializer(serialize_record("protobuf"), create_context("protobuf"))
    assert (message.id, message.sentiment.positive) == ("7", expected["sentiment"]["positive"])
