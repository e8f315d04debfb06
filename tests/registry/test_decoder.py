"""Framed values and keys give the same posts as their JSON equivalents."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from uuid import UUID

import pytest
from google.protobuf.json_format import ParseDict
from google.protobuf.message_factory import GetMessageClass
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from moodstream.kafka.registry import decoder as decoder_module
from moodstream.kafka.registry.client import RegistryUnavailableError
from moodstream.kafka.registry.protoc import compile_proto
from moodstream.posts.messages import MessageReader
from moodstream.posts.post import MAX_MESSAGE_BYTES, Reason, Rejected
from support.registry import POST_SCHEMA, add_framing, encode_avro

POST = {"id": "7", "text": "qué día 😍"}
PROTO = """
syntax = "proto3";
import "confluent/meta.proto";
import "confluent/type/decimal.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
import "google/type/date.proto";
message Post {
  enum Kind { ORIGINAL = 0; REPLY = 1; }
  int64 id = 1;
  string text = 2 [(confluent.field_meta) = {tags: ["PII"]}];
  google.protobuf.Timestamp created_at = 3;
  google.protobuf.Int64Value likes = 4;
  Kind kind = 5;
  map<string, int32> counts = 6;
  repeated string tags = 7;
  Post retweeted_status = 8;
  google.type.Date day = 9;
  confluent.type.Decimal price = 10;
}
message Envelope {
  message Unused {}
  message Note { bytes text = 1; }
}
"""


def create_record_schema(name="Record", /, **field_types):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": field_types[key]} for key in field_types]}


def encode_protobuf(registry, document, message_name="Post", indexes=b"\0"):
    message = GetMessageClass(compile_proto(PROTO, {}).pool.FindMessageTypeByName(message_name))()
    payload = ParseDict(document, message).SerializeToString()
    return add_framing(registry.register_schema("posts-value", PROTO, "PROTOBUF"), indexes + payload)


def read_posts(decoder, value, **reader_options):
    return MessageReader(**reader_options).read(decoder.decode_value(value))


def read_json_posts(document, **reader_options):
    return MessageReader(**reader_options).read(json.dumps(document).encode())


@pytest.mark.parametrize(
    ("schema", "document", "reader_options"),
    [
        (POST_SCHEMA, POST, {}),
        (create_record_schema(id="long", text="string"), {"id": 2**63 - 1, "text": "good"}, {}),
        (create_record_schema(id="double", text="string"), {"id": 12.0, "text": "good"}, {}),
        (create_record_schema(Id="long", Text=["null", "string"]), {"Id": 5, "Text": "Connect's fields"}, {}),
        (create_record_schema(data={"type": "array", "items": POST_SCHEMA}), {"data": [POST, POST]}, {}),
        ({"type": "array", "items": POST_SCHEMA}, [POST, POST], {}),
        (["null", POST_SCHEMA], POST, {}),
        (
            create_record_schema(after=POST_SCHEMA, likes="long", place=["null", "string"]),
            {"after": POST, "likes": 3, "place": None},
            {"text_field": "after.text", "id_field": "after.id", "keep": ("likes", "place")},
        ),
    ],
)
def test_avro_follows_the_json_field_rules(registry, decoder, schema, document, reader_options):
    posts = read_posts(decoder, registry.encode_avro(schema, document), **reader_options)
    assert posts
    assert posts == read_json_posts(document, **reader_options)


def test_avro_logical_types_and_bytes_become_json_values(registry, decoder):
    schema = create_record_schema(
        id={"type": "string", "logicalType": "uuid"},
        text="bytes",
        created_at={"type": "long", "logicalType": "timestamp-millis"},
        price={"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2},
    )
    created_at = datetime(2026, 5, 4, 3, 2, 1, tzinfo=UTC)
    document = {"id": UUID(int=1), "text": "añejo".encode(), "created_at": created_at, "price": Decimal("1.50")}
    (post,) = read_posts(decoder, registry.encode_avro(schema, document), keep=("price",))
    assert (post.id, post.text, post.created_at) == (str(UUID(int=1)), "añejo", "2026-05-04T03:02:01Z")
    assert json.loads(post.kept) == {"price": "1.50"}


def test_an_avro_default_of_the_wrong_type_is_ignored(registry, decoder):
    schema = POST_SCHEMA | {"fields": [field | {"default": None} for field in POST_SCHEMA["fields"]]}
    value = add_framing(registry.register_schema("posts-value", json.dumps(schema)), encode_avro(POST_SCHEMA, POST))
    assert json.loads(decoder.decode_value(value)) == POST


def test_a_string_schema_is_plain_text(registry, decoder):
    assert decoder.decode_value(registry.encode_avro("string", "good day")) == b"good day"


@pytest.mark.parametrize(
    ("schema", "document"),
    [("long", 5), ("null", None), (create_record_schema(), {}), ({"type": "array", "items": "string"}, ["a"])],
)
def test_a_value_that_is_no_post_is_not_scored_as_text(registry, decoder, schema, document):
    assert decoder.decode_value(registry.encode_avro(schema, document)).reason == Reason.NO_TEXT


def test_each_schema_version_is_fetched_once(registry, decoder):
    new_schema = create_record_schema("Post", likes="int", text="string", id="long")
    values = [registry.encode_avro_post(POST), registry.encode_avro(new_schema, {"likes": 1, "text": "new", "id": 8})]
    assert [read_posts(decoder, value)[0].id for value in values * 3] == ["7", "8"] * 3
    assert registry.request_count == 2


def test_avro_references_resolve_transitively_in_a_union(registry, decoder):
    def refer_to(name):
        return {"name": name, "subject": f"shared/{name}", "version": 1}

    user = create_record_schema("User", name="string")
    post = create_record_schema("Post", text="string", user="User")
    like = create_record_schema("Like", user="User")
    registry.register_schema("shared/User", json.dumps(user))
    for schema in (post, like):
        registry.register_schema(f"shared/{schema['name']}", json.dumps(schema), references=[refer_to("User")])
    schema_id = registry.register_schema("events", '["Like", "Post"]', references=[refer_to("Like"), refer_to("Post")])
    document = {"text": "good", "user": {"name": "ana"}}
    payload = b"\x02" + encode_avro(create_record_schema(text="string", user=user), document)
    assert json.loads(decoder.decode_value(add_framing(schema_id, payload))) == document


def test_protobuf_follows_the_json_field_rules(registry, decoder):
    document = {"id": 2**63 - 1, "text": "RT good", "created_at": "2026-05-04T03:02:01Z", "likes": 2**40}
    document |= {"kind": "REPLY", "counts": {"a": 1}, "tags": ["x"], "retweeted_status": {"text": "good, in full"}}
    keep = ("likes", "kind", "counts", "tags", "day", "text")
    assert read_posts(decoder, encode_protobuf(registry, document), keep=keep) == read_json_posts(document, keep=keep)


def test_a_protobuf_default_is_a_value(registry, decoder):
    assert read_posts(decoder, encode_protobuf(registry, {"id": 1})) == read_json_posts({"id": 1, "text": ""})


def test_message_indexes_select_a_nested_protobuf_type(registry, decoder):
    value = encode_protobuf(registry, {"text": "Z29vZA=="}, "Envelope.Note", indexes=b"\x04\x02\x02")
    assert decoder.decode_value(value) == b'{"text":"good"}'


def test_json_schema_values_keep_every_digit_of_an_id(registry, decoder):
    schema_id = registry.register_schema("posts-value", "{}", "JSON")
    (post,) = read_posts(decoder, add_framing(schema_id, b'{ "id": 123456789012345678901234, "text": "good" }'))
    assert post.id == "123456789012345678901234"
    assert decoder.decode_value(add_framing(schema_id, b'"good"')) == b"good"
    assert decoder.decode_value(add_framing(schema_id, b"not JSON")).reason == Reason.INVALID_PAYLOAD


def test_a_guid_in_a_header_identifies_the_schema(registry, decoder):
    schema_id = registry.register_schema("posts-value", json.dumps(POST_SCHEMA))
    headers = [("trace", b"1"), ("__value_schema_id", b"\x01" + UUID(int=schema_id).bytes)]
    post = {"id": "", "text": "the payload starts with a zero byte"}
    assert json.loads(decoder.decode_value(encode_avro(POST_SCHEMA, post), headers)) == post


@pytest.mark.parametrize("value", [b'{"text":"good"}', b"good", b"", b"\0\0"])
def test_unframed_data_is_unchanged(registry, decoder, value):
    assert decoder.decode_value(value) == decoder.decode_key(value) == value
    assert registry.request_count == 0


@pytest.mark.parametrize(
    ("schema", "key"),
    [
        ("string", "42"),
        ("long", 42),
        (create_record_schema(post_id="long"), {"post_id": 42}),
        (create_record_schema(UserId="long", StatusId="long"), {"UserId": 1, "StatusId": 42}),
        (create_record_schema(shard="int", id="string"), {"shard": 1, "id": "42"}),
    ],
)
def test_a_key_gives_the_post_id(registry, decoder, schema, key):
    assert decoder.decode_key(registry.encode_avro(schema, key, "posts-key")) == b"42"


def test_protobuf_and_json_schema_keys_give_the_post_id(registry, decoder):
    schema_id = registry.register_schema("posts-key", "{}", "JSON")
    keys = [encode_protobuf(registry, {"id": 42}), *(add_framing(schema_id, key) for key in (b'{"id":42}', b'"42"'))]
    assert [decoder.decode_key(key) for key in keys] == [b"42"] * 3


def test_an_unknown_schema_is_rejected_until_it_is_registered(registry, decoder, monkeypatch):
    value = add_framing(1, encode_avro(POST_SCHEMA, POST))
    assert [decoder.decode_value(value).reason for _ in range(3)] == [Reason.UNKNOWN_SCHEMA] * 3
    assert registry.request_count == 1
    registry.encode_avro_post(POST)
    expired_at = decoder_module.monotonic() + 60
    monkeypatch.setattr(decoder_module, "monotonic", lambda: expired_at)
    assert json.loads(decoder.decode_value(value)) == POST


@pytest.mark.parametrize(
    ("text", "schema_type", "other_fields", "expected_detail"),
    [
        ('{"type": "nothing"}', "AVRO", {}, "nothing"),
        ('{"type": "array", "items": "null"}', "AVRO", {}, "zero-byte"),
        (json.dumps({"type": "array", "items": create_record_schema()}), "AVRO", {}, "zero-byte"),
        ("message {", "PROTOBUF", {}, "protoc"),
        ("", "PROTOBUF", {"references": [{"name": "../a.proto", "subject": "s", "version": 1}]}, "import path"),
        ('"string"', "AVRO", {"ruleSet": {"domainRules": [{"type": "ENCRYPT"}]}}, "encryption"),
        ('"A"', "AVRO", {"references": [{"name": "A", "subject": "absent", "version": 1}]}, "absent"),
        ("<a/>", "XML", {}, "XML"),
    ],
)
def test_an_unusable_schema_is_rejected(registry, decoder, text, schema_type, other_fields, expected_detail):
    rejection = decoder.decode_value(add_framing(registry.register_schema("s", text, schema_type, **other_fields), b""))
    assert rejection.reason == Reason.UNKNOWN_SCHEMA
    assert expected_detail in rejection.detail


def test_a_corrupt_payload_is_rejected_without_its_text(registry, decoder):
    post = {"id": "7", "text": "private"}
    for value in (registry.encode_avro_post(post), encode_protobuf(registry, post)):
        for corrupt_value in (value[:-1], value + b"\xff", value[:-1] + b"\xff", value[:5]):
            rejection = decoder.decode_value(corrupt_value)
            assert rejection.reason == Reason.INVALID_PAYLOAD
            assert "priv" not in rejection.detail


def test_size_and_depth_limits_apply(registry, decoder):
    schema_id = registry.register_schema("s", json.dumps(create_record_schema("Node", child=["null", "Node"])))
    payloads = (b"\2" * 1_000_000, b"\2" * MAX_MESSAGE_BYTES)
    reasons = [decoder.decode_value(add_framing(schema_id, payload)).reason for payload in payloads]
    assert reasons == [Reason.INVALID_PAYLOAD, Reason.MESSAGE_TOO_LARGE]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(schema_id=st.integers(1, 3), payload=st.binary(max_size=40))
def test_any_payload_is_decoded_or_rejected(registry, decoder, schema_id, payload):
    for text, schema_type in ((json.dumps(POST_SCHEMA), "AVRO"), (PROTO, "PROTOBUF"), ("{}", "JSON")):
        registry.register_schema(schema_type, text, schema_type)
    for decode in (decoder.decode_value, decoder.decode_key):
        assert type(decode(add_framing(schema_id, payload))) in (bytes, Rejected)


@pytest.mark.parametrize("status", [200, 401, 403, 404, 429, 500, 503])
def test_an_outage_is_retryable_and_is_not_cached(registry, decoder, status):
    value = registry.encode_avro_post(POST)
    registry.error_status = status
    with pytest.raises(RegistryUnavailableError):
        decoder.decode_value(value)
    registry.error_status = None
    assert json.loads(decoder.decode_value(value)) == POST
    registry.error_status = status
    assert json.loads(decoder.decode_value(value)) == POST
