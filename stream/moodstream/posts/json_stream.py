"""Splits a JSON array, or objects that span several lines, into one message for each element."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from moodstream.posts.decoding import JSON_PREFIX, make_size_rejection
from moodstream.posts.post import MAX_MESSAGE_BYTES, Reason, Rejected

MAX_DOCUMENT_BYTES = 256 * 1024 * 1024
"""For a file that is a single object, such as a Mastodon outbox or a pandas frame. It is parsed in memory."""

_ITEMS_PER_PAGE = 100
_STRING_BODY = rb'(?:[^"\\]++|\\.)*+'
_match_string_body = re.compile(_STRING_BODY, re.DOTALL).match
_match_separators = re.compile(rb"[,;\s]*+").match
_match_scalar = re.compile(rb'[^,"\[\]{}\n]*+').match
_match_until_bracket = re.compile(rb'(?:[^"\[\]{}]++|"%s")*+' % _STRING_BODY, re.DOTALL).match
_QUOTE, _OPEN_ARRAY, _CLOSE_ARRAY, _OPEN_OBJECT, _CLOSE_OBJECT = b'"[]{}'


def split_json(chunks: Iterable[bytes]) -> Iterator[bytes | Rejected]:
    """One pass in bounded memory: an element past the size limit is scanned to its end, but not stored."""
    buffer, offset, start = b"", 0, 0
    depth, in_array, in_string = 0, False, False
    parts: list[bytes] = []  # of the current element, from earlier chunks
    part_bytes = 0
    for chunk in chunks:
        buffer, offset, start = buffer[offset:] + chunk, 0, 0
        while offset < len(buffer):
            if in_string:
                offset = _get_end(_match_string_body(buffer, offset))
                if offset == len(buffer) or buffer[offset] != _QUOTE:
                    break  # the string continues in the next chunk, possibly after a backslash
                offset, in_string = offset + 1, False
            elif depth:
                offset = _get_end(_match_until_bracket(buffer, offset))
                if offset == len(buffer):
                    break
                byte, offset = buffer[offset], offset + 1
                in_string = byte == _QUOTE
                depth += 0 if in_string else 1 if byte in (_OPEN_ARRAY, _OPEN_OBJECT) else -1
            else:
                start = offset = _get_end(_match_separators(buffer, offset))
                if offset == len(buffer):
                    break
                byte, offset = buffer[offset], offset + 1
                if byte == _CLOSE_ARRAY or (byte == _OPEN_ARRAY and not in_array):
                    in_array = byte == _OPEN_ARRAY
                    continue
                in_string, depth = byte == _QUOTE, int(byte in (_OPEN_ARRAY, _OPEN_OBJECT))
                if not (in_string or depth):
                    offset = _get_end(_match_scalar(buffer, offset))
            if not (in_string or depth):
                element = b"".join([*parts, buffer[start:offset]]) if parts else buffer[start:offset]
                if element.startswith(b"{") and len(element) <= MAX_MESSAGE_BYTES and JSON_PREFIX.match(element):
                    yield element
                else:
                    yield from _convert_element(element, in_array)
                parts, part_bytes = [], 0
        if (in_string or depth) and part_bytes <= (MAX_MESSAGE_BYTES if in_array else MAX_DOCUMENT_BYTES):
            parts.append(buffer[start:offset])
            part_bytes += offset - start
    if in_array or in_string or depth:
        yield Rejected(Reason.INVALID_JSON, "the file ends in the middle of its JSON")


def split_document(document: bytes) -> Iterator[bytes | Rejected]:
    """Splits an object past the message size limit into objects of the same format, by slicing its longest members."""
    if len(document) > MAX_DOCUMENT_BYTES:
        detail = f"the JSON object is over the limit of {MAX_DOCUMENT_BYTES:,} bytes; save it as JSON Lines"
        yield Rejected(Reason.MESSAGE_TOO_LARGE, detail)
        return
    try:
        members = json.loads(document)  # orjson would round long ids
    except (ValueError, RecursionError):
        members = {}
    lengths = {key: len(value) for key, value in members.items() if type(value) in (list, dict)}
    if (item_count := max(lengths.values(), default=0)) <= _ITEMS_PER_PAGE:
        yield make_size_rejection()
        return
    slices = {key: _iterate_slices(members.pop(key)) for key, length in lengths.items() if length == item_count}
    if len(json.dumps(members)) > MAX_MESSAGE_BYTES // _ITEMS_PER_PAGE:  # every page repeats the other members
        yield make_size_rejection()
        return
    for values in zip(*slices.values(), strict=True):
        yield json.dumps(members | dict(zip(slices, values, strict=True))).encode()


def wrap_string(literal: bytes) -> bytes:
    """A JSON string literal as a message."""
    return b'{"text":%s}' % literal


def _iterate_slices(container: Any) -> Iterator[Any]:
    items = iter(container.items() if type(container) is dict else container)
    while page := type(container)(islice(items, _ITEMS_PER_PAGE)):
        yield page


def _convert_element(element: bytes, in_array: bool) -> Iterator[bytes | Rejected]:
    if len(element) > MAX_MESSAGE_BYTES:
        yield from split_document(element) if element.startswith(b"{") and not in_array else [make_size_rejection()]
    elif element.startswith(b"{") or not in_array:
        yield Rejected(Reason.INVALID_JSON, "the text at this position is not a JSON object")
    elif element.startswith(b'"'):
        yield wrap_string(element)
    else:
        yield Rejected(Reason.NO_TEXT, "the array element is neither an object nor a string")


def _get_end(match: re.Match[bytes] | None) -> int:
    assert match, "each pattern matches the empty string"
    return match.end()
