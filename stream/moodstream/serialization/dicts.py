"""Records as Python dicts."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from moodstream.inference.scores import SCORED, STATUSES, OutputSchema, Scores
from moodstream.posts.post import Post
from moodstream.serialization.base import SCHEMA_VERSION
from moodstream.serialization.fields import Field, compute_value_indices, list_fields, nest_fields
from moodstream.serialization.targets import build_targets

type Record = dict[str, Any]


class DictBuilder:
    def __init__(self, schema: OutputSchema) -> None:
        self._schema = schema
        fields = list_fields(schema)
        self._values = np.fromiter((value for field in fields for value in field.values), object)
        self._offsets = np.cumsum([0, *(len(field.values) for field in fields[:-1])])[:, None]
        self._build_scored_records = _compile_builder(fields)

    def build_records(self, posts: Sequence[Post], scores: Scores) -> list[Record]:
        columns = self._values.take(compute_value_indices(self._schema, scores) + self._offsets).tolist()
        records = self._build_scored_records(zip(posts, *columns, strict=True))
        for index in (scores.status != SCORED).nonzero()[0].tolist():
            records[index] = {"schema": SCHEMA_VERSION, "id": posts[index].id, "status": STATUSES[scores.status[index]]}
        for index, entries in build_targets(self._schema, scores).items():
            records[index]["targets"] = entries
        return records


def _compile_builder(fields: Sequence[Field]) -> Callable[[Iterable[Any]], list[Record]]:
    """Compiles a comprehension over rows of a post and its field values, as `dataclasses` compiles its methods.

    Nested dict displays are faster than a loop over the keys. A bundle's names enter only through `repr`.
    """

    def format_display(node: Record | str) -> str:
        if isinstance(node, str):
            return node
        return "{" + ", ".join(f"{key!r}: {format_display(child)}" for key, child in node.items()) + "}"

    names = [f"value_{index}" for index in range(len(fields))]
    leaves = [
        f"[*{name}]" if type(field.values[0]) is tuple else name for name, field in zip(names, fields, strict=True)
    ]
    layout = {"schema": repr(SCHEMA_VERSION), "id": "post.id", "status": repr(STATUSES[SCORED])}
    source = (
        f"lambda rows: [{format_display(layout | nest_fields(fields, leaves))} for post, {', '.join(names)} in rows]"
    )
    return eval(source, {})  # type: ignore[no-any-return]
