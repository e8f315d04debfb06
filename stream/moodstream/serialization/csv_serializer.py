"""Records as CSV rows."""

from collections.abc import Sequence
from itertools import repeat

import orjson

from moodstream.inference.scores import OutputSchema, Scores
from moodstream.posts.post import Post
from moodstream.serialization.base import Sources
from moodstream.serialization.fields import list_fields
from moodstream.serialization.fragments import PLACEHOLDER, FragmentTable, join_columns
from moodstream.serialization.targets import build_targets

_FORMULA_PREFIXES = tuple("=+-@＝＋－＠")
_LINE_END = b"\r\n"


class CsvSerializer:
    def __init__(self, schema: OutputSchema, kept_names: Sequence[str]) -> None:
        language_column, *score_columns = (field.column for field in list_fields(schema))
        self._columns = ["id", "status", language_column, "created_at", *score_columns, "reason"]
        self._schema, self._kept_names = schema, kept_names
        if schema.terms:
            self._columns.append("targets")
        # The created_at column goes after the language's fragment, with both of its commas.
        layout = b',"scored",' + PLACEHOLDER * 2 + (b"," + PLACEHOLDER) * (len(score_columns) - 1) + b","
        unscored_layouts = [b"," + PLACEHOLDER + b",", b"," * len(score_columns)]
        self._table = FragmentTable.from_layout(schema, layout, unscored_layouts, _encode_field)
        kept_columns = [f"kept.{name}" if name in self._columns else name for name in kept_names]
        self.header = _encode_row(self._columns + kept_columns)

    def serialize(self, posts: Sequence[Post], scores: Scores, sources: Sources | None) -> list[bytes]:
        target_cells = [b"," if self._schema.terms else b""] * len(posts)
        for index, entries in build_targets(self._schema, scores).items():
            target_cells[index] += _format_cell(entries).encode()
        languages, *score_columns = self._table.get_columns(scores)
        return join_columns(
            [_format_cell(post.id).encode() for post in posts],
            languages,
            [b',"%s",' % post.created_at.encode() if post.created_at else b",," for post in posts],
            *score_columns,
            target_cells,
            map(self._encode_kept, posts) if self._kept_names else repeat(b""),
            repeat(_LINE_END),
        )

    def serialize_rejection(self, reason: str, line: str) -> bytes:
        values = map({"status": "rejected", "reason": reason}.get, self._columns)
        return _encode_row([*values, *[None] * len(self._kept_names)])

    def _encode_kept(self, post: Post) -> bytes:
        values = orjson.loads(post.kept or b"{}")
        return "".join([f",{_format_cell(values.get(name))}" for name in self._kept_names]).encode()


def remove_formula_guard(cell: str) -> str:
    """Returns the text that a cell was written from."""
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell


def _is_formula(text: str) -> bool:
    return text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_PREFIXES)


def _encode_row(values: Sequence[object]) -> bytes:
    return ",".join(map(_format_cell, values)).encode() + _LINE_END


def _encode_field(value: object) -> bytes:
    if isinstance(value, tuple):
        value = " ".join(value)
    return _format_cell(str(value).lower() if isinstance(value, bool) else value).encode()


def _format_cell(value: object) -> str:
    """Text is always quoted, so that a spreadsheet which splits at semicolons can't start a cell within it."""
    if not isinstance(value, str):
        if isinstance(value, dict | list):
            return _format_cell(orjson.dumps(value).decode())
        return "" if value is None else str(value)
    if value.isalnum():  # as most ids are
        return f'"{value}"'
    # An apostrophe keeps a spreadsheet from running a user's text as a formula.
    prefix = "'" if _is_formula(value) else ""
    return f'"{prefix}{value.replace('"', '""')}"'
