"""Scores as flat, typed columns, for Parquet and data frames. The columns are those of the CSV format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moodstream.inference.scores import SCORED, STATUSES, OutputSchema, Scores
from moodstream.serialization.fields import compute_value_indices, list_fields
from moodstream.serialization.targets import build_targets

TARGETS_COLUMN = "targets"


@dataclass(frozen=True)
class Column:
    name: str
    values: Sequence[Any]
    """Every possible value, and then None. A table library converts these once, and then selects them by index."""

    @property
    def value_type(self) -> type:
        return type(self.values[0])


def list_columns(schema: OutputSchema) -> list[Column]:
    """A multilabel head's labels are one string, separated by spaces."""
    return [Column("status", [*STATUSES, None])] + [
        Column(field.column, [*(" ".join(value) if type(value) is tuple else value for value in field.values), None])
        for field in list_fields(schema)
    ]


def compute_indices(schema: OutputSchema, columns: Sequence[Column], batches: Sequence[Scores]) -> NDArray[np.intp]:
    """A row for each of `columns`, with each post's index into that column's `values`."""
    null_indices = np.array([[len(column.values) - 1] for column in columns[1:]])
    parts = [np.empty((len(columns), 0), np.intp)]
    for scores in batches:
        indices = np.where(scores.status == SCORED, compute_value_indices(schema, scores), null_indices)
        parts.append(np.vstack([scores.status, indices]))
    return np.hstack(parts)


def list_targets(schema: OutputSchema, batches: Sequence[Scores]) -> list[list[dict[str, Any]] | None]:
    """Each post's `targets`, or None if it mentions no tracked term."""
    return [
        entries for scores in batches for entries in map(build_targets(schema, scores).get, range(len(scores.status)))
    ]
