"""A file's bytes as UTF-8 chunks and as lines."""

import codecs
import gzip
import logging
import re
import zlib
from collections.abc import Iterable, Iterator
from io import BufferedReader
from itertools import chain

from moodstream.errors import InputError
from moodstream.posts.post import MAX_MESSAGE_BYTES

log = logging.getLogger(__name__)

CHUNK_BYTES = 1 << 18
MAX_BATCH_BYTES = 1 << 21  # so that full tweets, of 4 KB each, still come in large batches

_DETECTED_ENCODINGS = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_UTF8_PREFIX = re.compile(rb"[^\x00\x80-\xff]*+[\xc2-\xf4](?:[\x80-\xbf]|\Z)")


def read_chunks(stream: BufferedReader, name: str) -> Iterator[bytes]:
    """Decompresses gzip. Each chunk is yielded as soon as it arrives."""
    source = gzip.GzipFile(fileobj=stream) if stream.peek(2).startswith(b"\x1f\x8b") else stream
    size = CHUNK_BYTES
    try:
        while chunk := source.read1(size):
            yield chunk
            has_long_lines = chunk.count(b"\n", 0, 1 << 14) < 16
            size = MAX_BATCH_BYTES if has_long_lines else CHUNK_BYTES
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file: {error}") from None


def transcode_chunks(chunks: Iterator[bytes], name: str, encoding: str | None) -> Iterator[bytes]:
    """Converts to UTF-8. Without `encoding`, chardet detects it from the first chunk that is not ASCII."""
    if encoding is None:
        for chunk in chunks:
            if not chunk.isascii() or b"\0" in chunk[:4]:
                encoding, chunks = _detect_encoding(chunk, name), chain([chunk], chunks)
                break
            yield chunk
    if encoding is None or codecs.lookup(encoding).name == "utf-8":
        yield from chunks
        return
    try:
        yield from map(str.encode, codecs.iterdecode(chunks, encoding, errors="replace"))
    except UnicodeError:
        raise InputError(f"{name} is not encoded in {encoding}; check --encoding") from None


def _detect_encoding(chunk: bytes, name: str) -> str | None:
    if _UTF8_PREFIX.match(chunk):
        return None  # loading chardet's models would double the start-up time on clean input
    import chardet

    encoding = chardet.detect(chunk, include_encodings=_DETECTED_ENCODINGS, max_bytes=len(chunk))["encoding"]
    if encoding == "Windows-1252":
        log.info("reading %s as Windows-1252; if it has another encoding, name that with --encoding", name)
    return encoding


def split_lines(chunks: Iterable[bytes], keep_ends: bool, max_first_line_bytes: int = 0) -> Iterator[list[bytes]]:
    """The complete lines of each chunk. A line past the size limit is truncated, but stays past the limit."""
    partial_line, max_line_bytes = bytearray(), max(max_first_line_bytes, MAX_MESSAGE_BYTES)
    for chunk in chunks:
        # A final CR may be half of a CRLF.
        if end := chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1:
            yield b"".join((partial_line, memoryview(chunk)[:end])).splitlines(keep_ends)
            partial_line, max_line_bytes = bytearray(chunk[end:]), MAX_MESSAGE_BYTES
        elif len(partial_line) <= max_line_bytes:
            partial_line += chunk
    if partial_line:
        yield bytes(partial_line).splitlines(keep_ends)
