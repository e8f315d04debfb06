"""Avro and Protobuf records equal the JSON records, and their schemas match docs/record.schema.json."""

import json
from dataclasses import replace
from io import BytesIO

import fastavro
import jsonschema
import numpy as np
import pytest

from moodstream.bundle.schema import STANDARD_HEADS, HeadKind
from moodstream.errors import SettingsError
from moodstream.inference.scores import SCORED, STATUSES, OutputSchema, Scores, TargetScores
from moodstream.kafka.registry.output import create_serializer
from moodstream.kafka.registry.protoc import compile_proto
from moodstream.kafka.registry.records import RecordDecoder
from moodstream.posts.post import Post, Rejected
from moodstream.serialization.avro_serializer import AVRO_SCHEMA_PATH
from moodstream.serialization.base import Sources
from moodstream.serialization.protobuf_serializer import PROTOBUF_SCHEMA_PATH
from support.prerequisites import ROOT

JSON_SCHEMA = json.loads((ROOT / "docs/record.schema.json").read_text())
OUTPUT_SCHEMA = OutputSchema(STANDARD_HEADS, {"en": "compact-0a1b2c", "es-en": "large-0a1b2c"}, ("acme", "ñ" * 70))


def create_batch(post_count=400):
    """Random posts, scores and sources that cover zeros, every status, and varints of several lengths."""
    random = np.random.default_rng(0)

    def sample_thousandths(*shape):
        return random.integers(-200, 1200, shape).clip(0, 1000)

    values, classes = {}, {}
    for name, head in STANDARD_HEADS.items():
        values[name] = sample_thousandths(post_count, len(head.labels))
        if head.kind is HeadKind.MULTILABEL:
            values[name] = values[name] > 900
        elif head.kind is HeadKind.MULTICLASS:
            classes[name] = values[name].argmax(1)
        else:
            classes[name] = random.integers(len(head.classes), size=values[name].shape)
    post_indices, term_indices = np.nonzero(random.random((post_count, 2)) < 0.4)
    thousandths = sample_thousandths(len(post_indices), 3)
    targets = TargetScores(post_indices, term_indices, thousandths, thousandths.argmax(1))
    status = np.where(random.random(post_count) < 0.7, SCORED, random.integers(len(STATUSES), size=post_count))
    language, truncated = random.integers(2, size=post_count), random.random(post_count) < 0.5
    posts = [Post("é" * (index % 150) + str(index), "text") for index in range(post_count)]
    for post in posts[::3]:
        post.created_at = "2026-05-04T03:02:01Z"
    for index, post in enumerate(posts[::4]):
        post.kept = json.dumps({"user": {"place": None}, "text": "😍" * index}).encode()
    indices = range(post_count)
    sources = Sources([index % 200 for index in indices], [2 ** (index % 64) - 1 for index in indices])
    return posts, Scores(status, language, truncated, values, classes, targets), sources


def serialize_batch(output_format, client):
    return create_serializer(output_format, OUTPUT_SCHEMA, "posts", "scores", client).serialize(*create_batch())


@pytest.mark.parametrize("output_format", ["avro", "protobuf", "json"])
def test_records_equal_the_json_records_and_are_valid(client, output_format):
    records = list(map(RecordDecoder(client).decode_record, serialize_batch(output_format, client)))
    assert records == list(map(json.loads, serialize_batch("json", None)))
    assert {"targets", "kept", "source", "created_at"} <= {key for record in records for key in record}
    validator = jsonschema.Draft202012Validator(JSON_SCHEMA)
    for record in records:
        validator.validate(record)


def test_avro_bytes_equal_those_of_fastavro(client):
    schema = fastavro.parse_schema(json.loads(AVRO_SCHEMA_PATH.read_text()))
    for value in serialize_batch("avro", client):
        stream = BytesIO()
        fastavro.schemaless_writer(stream, schema, fastavro.schemaless_reader(BytesIO(value[5:]), schema))
        assert stream.getvalue() == value[5:]


def list_json_paths(node):
    if reference := node.get("$ref"):
        return list_json_paths(JSON_SCHEMA["$defs"][reference.rpartition("/")[2]])
    if "items" in node:
        return list_json_paths(node["items"])
    properties = node.get("properties", {})
    return {(name, *path) for name, child in properties.items() for path in list_json_paths(child)} or {()}


def list_avro_paths(node):
    if isinstance(node, list):
        return list_avro_paths(node[-1])
    if isinstance(node, str):
        return {()}
    if "items" in node:
        return list_avro_paths(node["items"])
    return {(field["name"], *path) for field in node["fields"] for path in list_avro_paths(field["type"])}


def list_protobuf_paths(message):
    if message is None:
        return {()}
    return {(field.name, *path) for field in message.fields for path in list_protobuf_paths(field.message_type)}


def test_the_shipped_schemas_have_exactly_the_fields_of_the_json_schema():
    expected_paths = list_json_paths(JSON_SCHEMA["$defs"]["record"])
    avro_schema = fastavro.parse_schema(json.loads(AVRO_SCHEMA_PATH.read_text()), expand=True)
    assert list_avro_paths(avro_schema) == expected_paths
    file = compile_proto(PROTOBUF_SCHEMA_PATH.read_text(), {})
    assert list_protobuf_paths(file.message_types_by_name["ScoreRecord"]) == expected_paths


def test_a_bundle_with_other_heads_is_refused(client):
    schema = replace(OUTPUT_SCHEMA, heads={"sentiment": STANDARD_HEADS["sentiment"]})
    with pytest.raises(SettingsError, match="--output-format json"):
        create_serializer("avro", schema, "posts", "scores", client)


def test_reading_framed_records_without_a_registry_names_the_flag(client):
    with pytest.raises(SettingsError, match="--schema-registry-url"):
        RecordDecoder(None).decode_record(serialize_batch("avro", client)[0])


@pytest.mark.parametrize("value", [b"", b"text", b"[1]", b"\0\0\0\0\x09"])
def test_a_value_that_is_no_record_is_rejected(client, value):
    with pytest.raises(Rejected):
        RecordDecoder(client).decode_record(value)
