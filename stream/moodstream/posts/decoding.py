"""Decodes a message's bytes as JSON or as plain text."""

import json
import re
from codecs import BOM_UTF8
from typing import Any

import orjson

from moodstream.posts.post import MAX_MESSAGE_BYTES, Reason, Rejected

# Python, JavaScript and Java object literals match too, so that they are rejected instead of scored as words.
JSON_PREFIX = re.compile(
    rb"""\s*+(?:\[\s*+)?\{\s*+(?:"|\}\s*+(?:[,\]]|\Z)|'\w+'\s*:|[A-Za-z_]\w*+(?:\s*+:\s*+["'\d\[{]|=))"""
)

_REGISTRY_FRAMING = "Schema Registry framing (Avro, Protobuf or JSON Schema); give the worker --schema-registry-url"
_FRAMINGS = {
    b"\x00\x00": _REGISTRY_FRAMING,
    b"\x00\x01": _REGISTRY_FRAMING,
    b"Obj\x01": "an Avro container's header; send JSON, text, or values with Schema Registry framing",
    b"\xc3\x01": "an Avro single-object header; send JSON, text, or values with Schema Registry framing",
}
_FRAMING_PREFIXES = tuple(_FRAMINGS)
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0c\x0e-\x1a\x1c-\x1f]")  # all but tab, line breaks and terminal escapes
_ID_LIKE = re.compile(rb"[0-9a-f-]{5,}|at://\S+")
_JSON_STRING_OR_NON_FINITE = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity', re.DOTALL)
_ESCAPE_OR_LONE_SURROGATE = re.compile(
    rb"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE
)
_MAX_INT64_DIGITS = 18


def make_size_rejection() -> Rejected:
    return Rejected(Reason.MESSAGE_TOO_LARGE, f"the message is over the limit of {MAX_MESSAGE_BYTES:,} bytes")


def make_depth_rejection() -> Rejected:
    return Rejected(
        Reason.NESTED_TOO_DEEPLY, "the JSON is nested past the limit of 1,024 levels (254 for a kept field)"
    )


def decode_message(value: bytes) -> Any:
    """A dict or a list for JSON, and a str for plain text."""
    if len(value) > MAX_MESSAGE_BYTES:
        raise make_size_rejection()
    if not value.startswith(b'{"'):
        value = value.removeprefix(BOM_UTF8)
        if not JSON_PREFIX.match(value):
            return _decode_plain_text(value)
    try:
        return orjson.loads(value)
    except orjson.JSONDecodeError:
        return _decode_repaired_json(value)


def decode_exact_numbers(value: bytes) -> Any:
    """Slow. Numbers that a float would round become strings. `decode_message` must have accepted `value`."""
    try:
        return json.loads(
            _replace_lone_surrogates(value),
            parse_float=lambda digits: digits.removesuffix(".0"),
            parse_int=lambda digits: digits if len(digits) > _MAX_INT64_DIGITS else int(digits),
            parse_constant=lambda _: None,
        )
    except RecursionError:
        raise make_depth_rejection() from None


def _decode_plain_text(value: bytes) -> str:
    if value.startswith(_FRAMING_PREFIXES):
        framing = next(name for prefix, name in _FRAMINGS.items() if value.startswith(prefix))
        raise Rejected(Reason.AVRO_OR_PROTOBUF, f"the value starts with {framing}")
    text = _decode_utf8(value)
    if (not text.isprintable() and (_CONTROL_BYTE.search(value) or _is_protobuf_string(value))) or _is_avro_post(value):
        raise Rejected(
            Reason.AVRO_OR_PROTOBUF,
            "the value is binary, such as Avro or Protobuf without Schema Registry framing; send JSON or text",
        )
    return text


def _is_protobuf_string(value: bytes) -> bool:
    """A message with only a string in field 1 has no control byte: its tag is a line feed."""
    return len(value) > 2 and value[0] == 0x0A and value[1] == len(value) - 2


def _is_avro_post(value: bytes) -> bool:
    """Avro prefixes a string with twice its length, which is a printable byte for 16 to 63 bytes."""
    if not value or value[0] % 2:
        return False
    strings, offset = [], 0
    while offset < len(value) and value[offset] % 2 == 0:
        start, offset = offset + 1, offset + 1 + value[offset] // 2
        strings.append(value[start:offset])
    return offset == len(value) and len(strings) > 1 and any(map(_ID_LIKE.fullmatch, strings))


def _decode_utf8(value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError as error:
        raise Rejected(
            Reason.NOT_UTF8,
            f"byte {error.start} is not UTF-8; send UTF-8 JSON or text, or name a file's encoding with --encoding",
        ) from None


def _replace_lone_surrogates(value: bytes) -> bytes:
    return _ESCAPE_OR_LONE_SURROGATE.sub(lambda match: match[1] or rb"\ufffd", value)


def _decode_repaired_json(value: bytes) -> Any:
    """Accepts lone surrogate escapes, and the NaN and Infinity that Python's `json` writes."""
    _decode_utf8(value)
    if b"NaN" in value or b"Infinity" in value:
        value = _JSON_STRING_OR_NON_FINITE.sub(lambda match: match[1] or b"null", value)
    try:
        return orjson.loads(_replace_lone_surrogates(value))
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise make_depth_rejection() from None
        raise Rejected(Reason.INVALID_JSON, f"{error.msg} at character {error.pos}") from None
