"""Identifies a file's format, and splits the file into messages."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain

from moodstream.errors import InputError
from moodstream.posts.batches import MIXED_ID_PREFIX, Entry, MessageBatch, batch_entries
from moodstream.posts.decoding import JSON_PREFIX
from moodstream.posts.json_stream import split_json
from moodstream.posts.lines import COMMENT_LINE, LineFormat, read_lines
from moodstream.posts.options import Columns, FileOptions
from moodstream.posts.streams import CHUNK_BYTES, read_chunks, split_lines, transcode_chunks
from moodstream.posts.tables import is_table, may_be_header, read_table

__all__ = ["STANDARD_INPUT", "Entry", "read_batches", "read_file"]

STANDARD_INPUT = "standard input"

_JSON_SUFFIXES = ("json", "jsonl", "ndjson")
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET_SIGNATURE = re.compile(rb"PAR1[\x00-\x1f]")
_UNSUPPORTED_SIGNATURE = re.compile(
    rb"(?P<zstd>\x28\xb5\x2f\xfd)|(?P<xz>\xfd7zXZ)|(?P<bzip2>BZh\d1AY&SY)|(?P<PDF>%PDF-)|(?P<Avro>Obj\x01)"
    rb"|(?P<Arrow>ARROW1\x00)|(?P<SQLite>SQLite format 3\x00)"
)
_LEADING_COMMENTS = re.compile(rb"(?:\s*+%s)*+" % COMMENT_LINE.pattern)
_ARCHIVE_PREFIX = re.compile(rb"\s*window\.YTD\.[\w.]+\s*=\s*")
_STRING_ARRAY_PREFIX = re.compile(rb'\s*\[\s*"(?:[^"\\]++|\\.)*+"\s*(?:,\s*"|\]\s*\Z)')
_MULTILINE_OBJECT = re.compile(rb'\s*\{(?:\s*\n\s*"|[^\n]*[,\[{]\s*\n\s*["{])')
_TRAILING_COMMA_LINE = re.compile(rb"\s*\{[^\n]*\},\s*\n")
_SINGLE_LINE_ARRAY = re.compile(rb"\s*\[[^\n]*\]\s*\n\s*[\[{]")
_ID_KEY = re.compile(rb'"(?:id|id_str|Id|tweet_id)"\s*:')


def read_file(
    stream: BufferedReader, name: str, columns: Columns, options: FileOptions | None = None
) -> Iterator[list[Entry]]:
    """`read_batches`, with each message paired with its origin."""
    return map(MessageBatch.get_entries, read_batches(stream, name, columns, options or FileOptions()))


def read_batches(stream: BufferedReader, name: str, columns: Columns, options: FileOptions) -> Iterator[MessageBatch]:
    """Non-empty batches. Lines are yielded as they arrive, so a pipe is scored live."""
    chunks = read_chunks(stream, name)
    first_chunk = next(chunks, b"")
    chunks = chain([first_chunk], chunks)
    if first_chunk.startswith(_WORKBOOK_SIGNATURES):
        from moodstream.posts.workbook import read_workbook

        batches = read_workbook(chunks, name, columns, options)
    elif _PARQUET_SIGNATURE.match(first_chunk):
        from moodstream.posts.parquet import read_parquet

        batches = read_parquet(stream, chunks, name, columns, options)
    elif match := _UNSUPPORTED_SIGNATURE.match(first_chunk):
        raise InputError(f"{name} is in {match.lastgroup} format; decompress it, or convert it to CSV or JSON Lines")
    else:
        batches = _read_text_file(transcode_chunks(chunks, name, options.encoding), name, columns, options)
    for batch in batches:
        yield from batch.split()


def _read_text_file(
    chunks: Iterator[bytes], name: str, columns: Columns, options: FileOptions
) -> Iterator[MessageBatch]:
    head = _read_head(chunks)
    suffix = name.lower().removesuffix(".gz").rpartition(".")[2]
    if options.is_plain_text:
        return read_lines(chain([head], chunks), LineFormat.TEXT, options.id_prefix)
    if archive_prefix := _ARCHIVE_PREFIX.match(head):
        head = head[archive_prefix.end() :]
    content = _strip_comments(head)
    is_array = bool(archive_prefix or _STRING_ARRAY_PREFIX.match(content)) or b"".join(content[:99].split()) == b"[]"
    is_array |= suffix == "json" and content.lstrip().startswith(b"[") and not _SINGLE_LINE_ARRAY.match(content)
    is_json = is_array or JSON_PREFIX.match(content)
    chunks = chain([head], chunks)
    if not is_json and (columns.text or not columns.has_header or suffix in ("csv", "tsv") or is_table(head)):
        return read_table(split_lines(chunks, keep_ends=True), name, columns, options.id_prefix)
    if not is_json and suffix not in _JSON_SUFFIXES:
        return read_lines(chunks, LineFormat.TEXT, options.id_prefix)
    if {columns.text, columns.id} - {None, "text", "id"}:
        raise InputError(f"{name} is JSON, which has no columns; name its fields with --text-field and --id-field")
    id_prefix = options.id_prefix or (MIXED_ID_PREFIX if _ID_KEY.search(head) else "")
    if is_array or _is_multiline_json(content):
        return batch_entries(((f"1:{index}", message) for index, message in enumerate(split_json(chunks))), id_prefix)
    is_mixed = name == STANDARD_INPUT or suffix == "txt"  # such as a dump of a topic
    return read_lines(chunks, LineFormat.MIXED if is_mixed else LineFormat.JSON, id_prefix)


def _read_head(chunks: Iterator[bytes]) -> bytes:
    """Reads no more than is needed to identify the format, since a pipe's next line may be far off."""
    head = b""
    for chunk in chunks:
        head = (head + chunk).removeprefix(BOM_UTF8)
        if len(head) >= CHUNK_BYTES:
            break
        content = _strip_comments(head)
        if b"\n" in content and content.strip(b"[{ \t\r\n") and not may_be_header(content):
            break
    return head


def _strip_comments(head: bytes) -> bytes:
    return _LEADING_COMMENTS.sub(b"", head, count=1)


def _is_multiline_json(content: bytes) -> bool:
    if content.lstrip().startswith(b"["):
        return not _SINGLE_LINE_ARRAY.match(content)
    if b'}{"' in content and b"\n" not in content.rstrip():  # objects written with no separator
        return True
    if not _MULTILINE_OBJECT.match(content):
        return False
    # The alternative is JSON Lines whose first line is cut off.
    second_line = content.lstrip().split(b"\n", 2)[1].rstrip()
    return bool(_TRAILING_COMMA_LINE.match(content)) or not (
        second_line.startswith(b"{") and second_line.endswith(b"}")
    )
