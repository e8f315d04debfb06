"""The fields of a scored record, derived from a bundle's heads.

Each field has few possible values, so a format converts each value once and then looks it up by index.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moodstream.bundle.schema import MAX_MULTILABEL_LABELS, Head, HeadKind
from moodstream.inference.scores import SCORE_RESOLUTION, OutputSchema, Scores

SCORE_VALUES = [thousandths / SCORE_RESOLUTION for thousandths in range(SCORE_RESOLUTION + 1)]
_POWERS_OF_TWO = 1 << np.arange(MAX_MULTILABEL_LABELS)[:, None]


@dataclass(frozen=True)
class Field:
    path: tuple[str, ...]
    """Its keys in a nested record."""
    column: str
    """Its name in a flat table."""
    values: Sequence[Any]
    """Every possible value. A multilabel head's values are tuples of labels."""


def list_fields(schema: OutputSchema) -> list[Field]:
    """In record order."""
    return [
        Field(("lang",), "lang", list(schema.model_ids)),
        *(field for name, head in schema.heads.items() for field in _list_head_fields(name, head)),
        Field(("truncated",), "truncated", (False, True)),
        Field(("model",), "model", list(schema.model_ids.values())),
    ]


def _list_head_fields(name: str, head: Head) -> Iterator[Field]:
    prefix = "" if name in ("sentiment", "valence", "intensity") else f"{name}_"
    if head.kind is HeadKind.MULTICLASS:
        yield Field((name, "label"), name, head.labels)
        yield from (Field((name, label), prefix + label, SCORE_VALUES) for label in head.labels)
    elif head.kind is HeadKind.REGRESSION:
        for label in head.labels:
            path, column = ((name,), name) if head.labels == (name,) else ((name, label), prefix + label)
            yield Field((*path, "score"), column, SCORE_VALUES)
            yield Field((*path, "class"), f"{column}_class", head.classes)
    else:
        subsets: list[tuple[str, ...]] = [()]
        for label in head.labels:
            subsets += [(*subset, label) for subset in subsets]
        yield Field((name,), name, subsets)


def compute_value_indices(schema: OutputSchema, scores: Scores) -> NDArray[np.intp]:
    """A row for each field of `list_fields`, with each post's index into that field's `values`."""
    blocks = [scores.language[None]]
    for name, head in schema.heads.items():
        values = scores.values[name].T
        if head.kind is HeadKind.MULTICLASS:
            blocks += [scores.classes[name][None], values]
        elif head.kind is HeadKind.REGRESSION:  # each label's score, then its class
            blocks.append(np.concatenate([values, scores.classes[name].T], 1).reshape(2 * len(values), -1))
        else:
            blocks.append(np.add.reduce(values * _POWERS_OF_TWO[: len(values)], keepdims=True))
    return np.concatenate([*blocks, scores.truncated[None], blocks[0]], dtype=np.intp)


def nest_fields(fields: Sequence[Field], leaves: Sequence[object]) -> dict[str, Any]:
    """A nested record with `leaves[i]` at the path of `fields[i]`."""
    record: dict[str, Any] = {}
    for field, leaf in zip(fields, leaves, strict=True):
        parent = record
        for key in field.path[:-1]:
            parent = parent.setdefault(key, {})
        parent[field.path[-1]] = leaf
    return record
