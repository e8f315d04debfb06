import contextlib
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodstream.errors import InputError
from moodstream.posts import files, json_stream
from moodstream.posts.options import FileOptions
from moodstream.posts.post import MAX_MESSAGE_BYTES, Rejected
from support.files import read_entries, read_texts

POSTS = [("11", 'so "good", really; yes'), ("12", "two\nlines ] }"), ("13", "qué día")]
OBJECTS = [{"id": identifier, "text": text} for identifier, text in POSTS]
LINES = "".join(json.dumps(post) + "\n" for post in OBJECTS)
CSV = 'id,text\n11,"so ""good"", really; yes"\n12,"two\nlines ] }"\n13,qué día\n'


def replace_delimiter(delimiter):
    return (
        CSV.replace("id,", "id" + delimiter)
        .replace("1,", "1" + delimiter)
        .replace("2,", "2" + delimiter)
        .replace("3,", "3" + delimiter)
    )


LAYOUTS = {
    "JSON Lines": LINES,
    "no last line end": LINES.rstrip(),
    "blank lines": "\n \n" + LINES.replace("\n", "\n\n"),
    "an array": json.dumps(OBJECTS),
    "an indented array": json.dumps(OBJECTS, indent=2),
    "an array a line": "".join(json.dumps([post]) + "\n" for post in OBJECTS),
    "indented objects": "\n".join(json.dumps(post, indent=2) for post in OBJECTS),
    "an indented page": json.dumps({"data": OBJECTS}, indent=2),
    "tweets.js": "window.YTD.tweets.part0 = " + json.dumps([{"tweet": post} for post in OBJECTS], indent=2),
    "pandas' default": json.dumps({key: {row: post[key] for row, post in enumerate(OBJECTS)} for key in OBJECTS[0]}),
    "objects with no separator": LINES.replace("\n", ""),
    "pandas' table": json.dumps({"schema": {"fields": []}, "data": OBJECTS}),
    "objects and commas": LINES.replace("\n", ",\n"),
    "an object that starts on its first line": '{"data": [\n' + ",\n".join(LINES.splitlines()) + "\n]}",
    "CSV": CSV,
    "a count named like a text column": "tweets," + CSV.replace("\n1", "\n5,1"),
    "semicolons": replace_delimiter(";"),
    "tabs": replace_delimiter("\t"),
    "Excel's sep line": "sep=;\n" + replace_delimiter(";"),
    "header case": CSV.replace("id,text", " Tweet ID , Full_Text"),
    "blank rows": CSV.replace("\n13", "\n\n,\n13") + ",\n",
    "a total": CSV + "Total,\n",
    "a title": "Posts, exported on Monday\n\n" + CSV,
    "a title that is a column's name": "Tweets\n" + CSV,
    "ids as floats": CSV.replace("13,", "13.0,"),
    "a repeated header": CSV.replace("\n13", "\nid,text\n13"),
}
ENCODERS = {
    "plain": str.encode,
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 with no BOM": lambda text: text.encode("utf-16-be"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_variation_reads_as_the_clean_file_does(layout, encoder):
    assert read_texts(ENCODERS[encoder](LAYOUTS[layout])) == POSTS


@pytest.mark.parametrize("size", [1, 2, 7])
def test_chunk_boundaries_do_not_change_the_result(monkeypatch, size):
    read_chunks = files.read_chunks
    monkeypatch.setattr(
        files,
        "read_chunks",
        lambda *arguments: (
            chunk[start : start + size] for chunk in read_chunks(*arguments) for start in range(0, len(chunk), size)
        ),
    )
    for layout in ("JSON Lines", "an indented array", "tweets.js", "CSV"):
        assert read_texts(ENCODERS["BOM and CRLF"](LAYOUTS[layout])) == POSTS
    assert read_texts("a\r\n\r\nb\rc") == [("1", "a"), ("3", "b"), ("4", "c")]


def test_plain_text_has_line_numbers_as_ids_and_is_not_read_as_a_table():
    lines = ["Best tweet, text, or post? You decide!", "yes, no, maybe", "[VIDEO] wow"]
    assert read_texts("\n\n".join(lines)) == list(zip("135", lines, strict=True))


def test_a_column_flag_is_never_ignored_for_json():
    with pytest.raises(InputError, match="--text-field"):
        read_texts('{"text": "a", "reply": "b"}', text="reply")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text,tweet\n1,a,b\n", "more than one column.*--text-column.*'id', 'text', 'tweet'"),
        ("id,opinion\n1,a\n", "--text-column.*'id', 'opinion'"),
        ('id,text\n1,"she said "no"\nand left, twice"\n', "line 2: a quote"),
        ("4,11,so happy with this bakery\n0,12,awful\n", "--no-header"),
        ("positive,good\nnegative,bad\npositive,fine\n", "--no-header"),
        (b"\x28\xb5\x2f\xfd", "zstd"),
        (b"PAR1\x15\x00", "damaged or unsupported Parquet"),
        (b"PK\x03\x04", "spreadsheet"),
        (gzip.compress(CSV.encode())[:-12], "damaged gzip"),
    ],
)
def test_an_unreadable_file_names_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read_texts(content, "posts.csv")


def test_a_bad_row_or_element_is_rejected_at_its_position():
    assert read_texts(b"id,text,user\n0,d\xc3\xada,u\n1,un,quoted,u\n2,caf\xe9,u\n3\n4,d,u\n", "posts.csv") == [
        ("0", "día"),
        "invalid_row",
        "not_utf8",
        "invalid_row",
        ("4", "d"),
    ]
    assert read_texts('[{"text": "a"},\n7, {"text": oops},\n{"text": "b"}, {"te') == [
        ("1:0", "a"),
        "no_text",
        "invalid_json",
        ("1:3", "b"),
        "invalid_json",
    ]
    assert read_texts(b"a\n" + b"x" * 2 * MAX_MESSAGE_BYTES + b"\nb") == [("1", "a"), "message_too_large", ("3", "b")]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("", "a.csv"),
        ("id,text\n", "a.csv"),
        ("[ ]\n", "a.json"),
        ("window.YTD.tweets.part0 = [ ]", "tweets.js"),
        ("\n\n", "a.txt"),
    ],
)
def test_an_empty_file_has_no_posts(content, name):
    assert read_texts(content, name) == []


def test_an_oversized_element_does_not_discard_the_rest_of_an_array():
    elements = [{"text": "a"}, {"text": '\\"]}' * (MAX_MESSAGE_BYTES // 4)}, {"text": "b"}]
    assert read_texts(json.dumps(elements)) == [("1:0", "a"), "message_too_large", ("1:2", "b")]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda posts: {"meta": {}, "data": posts},
        lambda posts: {key: dict(enumerate(post[key] for post in posts)) for key in posts[0]},
    ],
)
def test_a_file_that_is_one_large_object_is_read_in_pages(wrap, indent):
    posts = [{"id": 10**25 + number, "text": "a" * 9000} for number in range(1050)]
    content = json.dumps(wrap(posts), indent=indent)
    assert len(content) > MAX_MESSAGE_BYTES
    assert read_texts(content) == [(str(post["id"]), post["text"]) for post in posts]


def test_an_object_past_the_document_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(json_stream, "MAX_DOCUMENT_BYTES", MAX_MESSAGE_BYTES)
    content = json.dumps({"data": [{"text": "a" * 9000}] * 1050}, indent=1)
    assert read_texts(content + '{"text": "b"}') == ["message_too_large", ("1:1", "b")]


def test_an_array_element_is_never_scored_as_plain_text():
    assert read_texts('[null, {}, {oops}, {"text": "a"}]', "a.json") == [
        "no_text",
        "no_text",
        "invalid_json",
        ("1:3", "a"),
    ]


def test_an_array_of_strings_has_a_post_for_each():
    assert read_texts('["good", "bad \\"]"]') == [("1:0", "good"), ("1:1", 'bad "]')]


def test_a_line_that_is_not_json_is_rejected_in_a_json_lines_file():
    content = '# exported today\n{"text": "a"}\n// note\n{id: 1, text: "awful"}\n#happy day\n[]\n'
    expected = ["invalid_json", ("2", "a"), "invalid_json", "invalid_json"]
    assert read_texts(content, "posts.jsonl") == [*expected, "invalid_json"]
    assert read_texts(content, files.STANDARD_INPUT) == [*expected, ("5", "#happy day")]


def test_a_truncated_first_line_rejects_only_itself():
    assert read_texts('{"id": 1,\n{"id": 2, "text": "b"}\n') == ["invalid_json", ("2", "b")]


def test_a_fallback_id_cannot_equal_a_real_id():
    assert read_texts("id,text\n3,a\n,b\nNA,c\n") == [("3", "a"), ("line:3", "b"), ("line:4", "c")]
    assert read_texts('{"id": 2, "text": "a"}\n{"text": "b"}') == [("2", "a"), ("line:2", "b")]


def test_an_encoding_is_detected_after_a_long_ascii_prefix_or_named():
    assert read_texts(("plain words\n" * 30_000 + "don’t\n").encode("cp1252"))[-1][1] == "don’t"
    assert read_texts("text\nيوم جميل\n".encode("cp1256"), options=FileOptions("cp1256")) == [("2", "يوم جميل")]


FRAGMENTS = st.sampled_from(
    [
        b"text",
        b"id",
        b",",
        b";",
        b"\t",
        b'"',
        b"\n",
        b"\r",
        b"[",
        b"]",
        b'{"',
        b"}",
        b":",
        b"\\",
        b"\x00",
        b"\x1f\x8b",
        b"\xff",
    ]
)


@given(
    st.lists(FRAGMENTS | st.binary(max_size=3), max_size=25).map(b"".join),
    st.sampled_from(["posts", "posts.csv", "posts.json"]),
    st.booleans(),
)
def test_any_bytes_give_messages_or_a_reason(content, name, has_header):
    with contextlib.suppress(InputError):
        assert all(
            isinstance(message, bytes | Rejected) for _, message in read_entries(content, name, has_header=has_header)
        )
