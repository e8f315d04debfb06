"""JSON Lines and plain text: one message for each line."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from moodstream.posts.batches import Entry, MessageBatch, batch_entries
from moodstream.posts.decoding import JSON_PREFIX, make_size_rejection
from moodstream.posts.json_stream import MAX_DOCUMENT_BYTES, split_document, wrap_string
from moodstream.posts.post import MAX_MESSAGE_BYTES, Reason, Rejected
from moodstream.posts.streams import split_lines

COMMENT_LINE = re.compile(rb"[ \t]*+(?:#(?!\w)|//|/\*|```)[^\n]*+\n?")
_EMPTY_ARRAY = re.compile(rb"\s*\[\s*\]\s*")
_JSON_STRING = re.compile(rb'\s*"(?:[^"\\]++|\\.)*+"\s*')


class LineFormat(Enum):
    TEXT = auto()
    """Every line is a message, as in a topic."""
    MIXED = auto()
    """The same, but comments and other lines that start like JSON are rejected."""
    JSON = auto()
    """A line that is not JSON is rejected."""


def read_lines(chunks: Iterable[bytes], line_format: LineFormat, id_prefix: str) -> Iterator[MessageBatch]:
    first_number = 1
    max_first_line_bytes = 0 if line_format is LineFormat.TEXT else MAX_DOCUMENT_BYTES
    for lines in split_lines(chunks, keep_ends=False, max_first_line_bytes=max_first_line_bytes):
        numbers = range(first_number, first_number + len(lines))
        first_number += len(lines)
        # Only the first line spans chunks, so no other can be past the size limit.
        if len(lines[0]) <= MAX_MESSAGE_BYTES and _are_all_messages(lines, line_format):
            yield MessageBatch(numbers, lines, id_prefix)
        else:
            yield from batch_entries(_check_lines(numbers, lines, line_format), id_prefix)


def _are_all_messages(lines: list[bytes], line_format: LineFormat) -> bool:
    if line_format is LineFormat.TEXT:
        return all(map(bytes.strip, lines))
    return min(lines).startswith(b'{"') and max(lines).startswith(b'{"')


def _check_lines(numbers: range, lines: list[bytes], line_format: LineFormat) -> Iterator[Entry]:
    for number, line in zip(numbers, lines, strict=True):
        if len(line) > MAX_MESSAGE_BYTES:
            if number == 1 and line_format is not LineFormat.TEXT and line.startswith(b"{"):
                yield from ((f"1:{index}", page) for index, page in enumerate(split_document(line)))
            else:
                yield number, make_size_rejection()
        elif line.strip() and (message := _check_line(line, line_format)):
            yield number, message


def _check_line(line: bytes, line_format: LineFormat) -> bytes | Rejected | None:
    """None for an empty page."""
    if line_format is LineFormat.TEXT or JSON_PREFIX.match(line.removeprefix(b"\xef\xbb\xbf")):
        return line
    if _EMPTY_ARRAY.fullmatch(line):
        return None
    if line_format is LineFormat.JSON and _JSON_STRING.fullmatch(line):
        return wrap_string(line)
    if line_format is LineFormat.JSON or COMMENT_LINE.match(line) or not line.strip(b"{}[], \t"):
        return Rejected(Reason.INVALID_JSON, "the line is not a JSON object; to score such lines, use --plain-text")
    return line
