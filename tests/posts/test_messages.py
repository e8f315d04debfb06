import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodstream.posts.messages import MessageReader
from moodstream.posts.post import MAX_MESSAGE_BYTES, MAX_TEXT_CHARACTERS, PartlyRejected, Rejected
from support.messages import process_message, read_posts


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (b"\x00\x00\x00\x00\x07\x02a", "avro_or_protobuf"),
        (b'\x00\x00\x00\x00\x07{"text": "framed JSON"}', "avro_or_protobuf"),
        (b"Obj\x01\x04\x14avro", "avro_or_protobuf"),
        (b"caf\xe9", "not_utf8"),
        (b'{"text": "caf\xe9"}', "not_utf8"),
        (b"{'id': 1, 'text': 'a Python dict'}", "invalid_json"),
        (b'{"text": "a"} {"text": "b"}', "invalid_json"),
        (b'{id: 1, text: "awful"}', "invalid_json"),
        (b"{id=1, text=awful}", "invalid_json"),
        (b'{"text": NaN}', "no_text"),
        (b"\x021\x0aawful", "avro_or_protobuf"),
        (b"&1845120937465811001HWhat a lovely morning, I am so happy", "avro_or_protobuf"),
        (b"HWhat a lovely morning, I am so happy&1845120937465811001", "avro_or_protobuf"),
        (b"\n\x011\x12\x05awful", "avro_or_protobuf"),
        (b"\n$What a lovely morning, I am so happy", "avro_or_protobuf"),
        (b'{"warning": "my order never came"}', "no_text"),
        (b'{"warning": {"body": "my order never came"}}', "no_text"),
        (b'{"errors": ["my order never came"]}', "no_text"),
        (b'{"like": "the new bakery"}', "no_text"),
        (b'{"event": "comment", "source": "app", "target": "shop", "body": "awful"}', "no_text"),
        (b'{"event": "follow", "source": "awful service", "target": "shop"}', "no_text"),
        (b'{"stream": "reviews", "payload": {"body": "awful"}}', "no_text"),
        (b'{"did": "d", "kind": "review", "body": "awful"}', "no_text"),
        (b'{"data": {"meta": {}, "body": "awful"}}', "no_text"),
        (b'{"posts": [], "body": "awful"}', "no_text"),
        (b' [ {"text": "a"},', "invalid_json"),
        (b'{"a":' * 2000 + b"1" + b"}" * 2000, "nested_too_deeply"),
        (b'{"text": null}', "no_text"),
        (b'{"data": {"colour": "blue"}}', "no_text"),
        (b'{"body": "an unknown format", "meta": {}}', "no_text"),
        (b'{"event": "comment", "body": "an unknown format"}', "no_text"),
        (b'{"id": true, "text": "a"}', "invalid_id"),
        (b"a" * (MAX_TEXT_CHARACTERS + 1), "text_too_long"),
        (b"a" * (MAX_MESSAGE_BYTES + 1), "message_too_large"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_rejection(message, reason):
    with pytest.raises(Rejected) as rejection:
        read_posts(message)
    assert rejection.value.reason == reason


@pytest.mark.parametrize("digits", ["0", "18451209374658110011234567890", "-9223372036854775809", "1.8451209374658e18"])
def test_an_id_keeps_its_digits(digits):
    assert read_posts(b'{"id": %s, "text": "a"}' % digits.encode())[0].id == digits


def test_only_a_lone_surrogate_is_replaced():
    assert read_posts(rb'{"text": "\ud83d\ude00 \\ud83d \ude00"}')[0].text == "😀 \\ud83d \ufffd"


def test_registry_framing_names_the_flag():
    with pytest.raises(Rejected, match="--schema-registry-url"):
        read_posts(b"\x00\x00\x00\x00\x07\x02a")


@pytest.mark.parametrize("text", ["tab\tand\r\nlines", "\x1b[1mbold\x1b[0m", "{sigh: so tired}", "family 👨‍👩‍👧"])
def test_unusual_plain_text_is_not_binary_or_json(text):
    assert read_posts(text.encode())[0].text == text


def test_non_finite_numbers_are_null_outside_strings():
    (post,) = read_posts(b'{"id": 1.0, "text": "NaN \\" Infinity", "a": NaN, "b": -Infinity}', keep=["a", "b"])
    assert (post.id, post.text, json.loads(post.kept)) == ("1", 'NaN " Infinity', {"a": None, "b": None})


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        lambda posts: {"data": posts},
        lambda posts: {"data": posts, "includes": {}},
        lambda posts: {"posts": posts},
    ],
)
def test_an_invalid_post_in_a_page_rejects_only_itself(scorer, wrap):
    page = wrap([{"text": "a"}, {"text": None}, {"text": "a" * (MAX_TEXT_CHARACTERS + 1)}, 7, {"text": "b"}])
    result = process_message(scorer, json.dumps(page).encode())

    assert [json.loads(record)["id"] for record in result.records] == ["1:0", "1:4"]
    rejection = result.rejections[0]
    assert isinstance(rejection, PartlyRejected)
    assert {index: cause.reason for index, cause in rejection.rejections.items()} == {
        1: "no_text",
        2: "text_too_long",
        3: "no_text",
    }
    assert "3 of 5 posts in the page rejected (index 1, 2, 3)" in rejection.detail


@given(
    st.lists(
        st.fixed_dictionaries(
            {
                "id": st.sampled_from([7, "7", "", None, True, 1.5]),
                "text": st.sampled_from(["a", "RT @a: cu…", "b'a'", 7]),
            },
            optional={"created_at": st.sampled_from([None, "2026-03-01 10:00:00"]), "truncated": st.just(True)},
        ),
        max_size=5,
    )
)
def test_the_fast_path_gives_the_same_posts(documents):
    reader, messages = MessageReader(), [json.dumps(document).encode() for document in documents]
    posts = reader.read_flat_posts(messages, 0)
    assert posts == reader.read_flat_posts(documents, 0)
    assert posts == [post for message in messages[: len(posts)] for post in reader.read(message)]


def test_a_decoded_document_is_read_like_json():
    document = {"id": 7, "text": "a", "created_at": datetime(2026, 3, 1, 10, tzinfo=UTC), "price": Decimal("1.5")}
    (post,) = MessageReader(keep=["price"]).read_document(document)
    assert (post.id, post.created_at, post.kept) == ("7", "2026-03-01T10:00:00Z", b'{"price":"1.5"}')
    with pytest.raises(Rejected, match="floating-point"):
        MessageReader().read_document({"id": 1.5, "text": "a"})


@pytest.mark.parametrize("prefix", ["pages.items.", "pages.*.items.*.", "pages[].items[]."])
def test_a_text_field_iterates_over_arrays(prefix):
    pages = [
        {
            "number": 1,
            "items": [{"post": {"body": "a", "ref": 5}, "id": 1}, {"post": {"body": "b", "ref": 6}, "id": 2}],
        },
        {"number": 2, "items": [{"post": {"body": "c", "ref": 7}, "id": 3}]},
    ]
    document = {"id": "envelope", "pages": pages}
    assert [post.id for post in read_posts(document, text_field=f"{prefix}post.body")] == ["1", "2", "3"]
    posts = read_posts(document, text_field=f"{prefix}post.body", id_field=f"{prefix}post.ref", keep=["pages.number"])
    assert [(post.id, post.text, json.loads(post.kept)["pages.number"]) for post in posts] == [
        ("5", "a", 1),
        ("6", "b", 1),
        ("7", "c", 2),
    ]


@pytest.mark.parametrize(
    ("saved", "expected"),
    [
        ("isn’t 😡 día".encode().decode("latin-1"), "isn’t 😡 día"),
        ("isn’t good".encode().decode("cp1252"), "isn’t good"),
        ("يوم جميل".encode().decode("cp1252"), "يوم جميل"),
        (str("isn’t\n😡".encode()), "isn’t\n😡"),
        (str(b"isn't"), "isn't"),
        ("so <U+0001F621> <U+2764>", "so 😡 ❤"),
        *[(text, text) for text in ("b'day was 'great'", "«café» NÃO É… Spaß“", "l’âme à l’été")],
    ],
)
def test_a_text_that_was_saved_wrongly_is_restored(saved, expected):
    assert read_posts({"id": 1, "text": saved})[0].text == expected


def test_dotted_paths_and_kept_fields():
    document = {"items": [{"body": "words"}], "ref": {"n": 5}, "tenant": "t", "user": "someone"}
    (post,) = read_posts(document, text_field="items.0.body", id_field="ref.n", keep=["tenant", "text", "absent"])
    assert (post.id, post.text, json.loads(post.kept)) == ("5", "words", {"tenant": "t", "text": "words"})


def test_kept_fields_come_from_the_post_and_then_its_envelope():
    page = {
        "data": [{"text": "a", "author_id": "1"}, {"text": "b", "author_id": "2"}],
        "matching_rules": [{"tag": "x"}],
    }
    kept = [json.loads(post.kept) for post in read_posts(page, keep=["author_id", "matching_rules"])]
    assert kept == [{"author_id": author, "matching_rules": [{"tag": "x"}]} for author in "12"]
