"""Records as JSON."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import repeat

import orjson

from moodstream.inference.scores import OutputSchema, Scores
from moodstream.posts.post import Post
from moodstream.serialization.base import SCHEMA_VERSION, Sources
from moodstream.serialization.fields import list_fields, nest_fields
from moodstream.serialization.fragments import PLACEHOLDER, FragmentTable, join_columns
from moodstream.serialization.targets import build_targets

_PREFIX = b'{"schema":%d,"id":' % SCHEMA_VERSION


class JsonSerializer:
    header = b""

    def __init__(self, schema: OutputSchema, topic: str | None = None) -> None:
        """`topic` is the input topic, for each record's `source`."""
        self._schema = schema
        fields = list_fields(schema)
        members = orjson.dumps(nest_fields(fields, [orjson.Fragment(PLACEHOLDER)] * len(fields)))[1:-1]
        self._table = FragmentTable.from_layout(
            schema, b',"status":"scored",' + members, [b',"status":' + PLACEHOLDER], orjson.dumps
        )
        source_format = b',"source":{"topic":%s,"partition":%%d,"offset":' % orjson.dumps(topic)
        self._encode_partition = cache(source_format.__mod__)

    def serialize(self, posts: Sequence[Post], scores: Scores, sources: Sources | None) -> list[bytes]:
        columns: list[Iterable[bytes]] = [repeat(_PREFIX), _encode_scalars([post.id for post in posts])]
        columns += self._table.get_columns(scores)
        if targets := build_targets(self._schema, scores):
            columns.append(target_column := [b""] * len(posts))
            for index, entries in targets.items():
                target_column[index] = b',"targets":' + orjson.dumps(entries)
        columns.append([_encode_optional(post) if post.created_at or post.kept else b"" for post in posts])
        if sources is None:
            return join_columns(*columns, repeat(b"}\n"))
        partitions = map(self._encode_partition, sources.partitions)
        return join_columns(*columns, partitions, _encode_scalars(sources.offsets), repeat(b"}}"))

    def serialize_rejection(self, reason: str, line: str) -> bytes:
        return orjson.dumps({"status": "rejected", "reason": reason, "line": line}, option=orjson.OPT_APPEND_NEWLINE)


def _encode_scalars(values: Sequence[str | int | None]) -> list[bytes]:
    """One call encodes them all: an indented array has one on each line, and JSON escapes a newline in a string."""
    return orjson.dumps(values, option=orjson.OPT_INDENT_2)[4:-2].split(b",\n  ")


def _encode_optional(post: Post) -> bytes:
    created_at = b',"created_at":"%s"' % post.created_at.encode() if post.created_at else b""
    return created_at + b',"kept":' + post.kept if post.kept else created_at
