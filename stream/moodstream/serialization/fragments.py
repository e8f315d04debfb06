"""Encodes scores by joining precomputed byte strings, which is several times as fast as calling an encoder."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, Self

import numpy as np

from moodstream.inference.scores import SCORED, STATUSES, OutputSchema, Scores
from moodstream.serialization.fields import compute_value_indices, list_fields

PLACEHOLDER = b"\0"

_MAX_COLUMN_FRAGMENTS = 8192  # a join costs the same for any fragment, so adjacent fields share one up to this count


class FragmentTable:
    def __init__(
        self, schema: OutputSchema, fragments: Sequence[list[bytes]], unscored_fragments: Sequence[Sequence[bytes]]
    ) -> None:
        """`fragments` is parallel to each `Field.values`.

        `unscored_fragments` has, for each status, the leading columns of a post that is not scored.
        """
        self._schema = schema
        columns: list[list[bytes]] = []
        self._leading_fields: list[int] = []
        self._merges: list[tuple[int, int, int]] = []
        """A column, a later field that it includes, and that field's stride."""
        for field_index, field_fragments in enumerate(fragments):
            if len(columns) > 1 and len(columns[-1]) * len(field_fragments) <= _MAX_COLUMN_FRAGMENTS:
                self._merges.append((len(columns) - 1, field_index, len(columns[-1])))
                columns[-1] = [head + tail for tail in field_fragments for head in columns[-1]]
            else:
                self._leading_fields.append(field_index)
                columns.append(field_fragments)
        unscored = [[*leading, *[b""] * (len(columns) - len(leading))] for leading in unscored_fragments]
        offsets = np.cumsum([0, *map(len, columns)])[:, None]
        self._offsets = offsets[:-1]
        self._unscored_indices = offsets[-1] + np.arange(len(unscored) * len(columns)).reshape(len(unscored), -1).T
        self._fragments = np.fromiter(chain(*columns, *unscored), object)

    @classmethod
    def from_layout(
        cls, schema: OutputSchema, layout: bytes, unscored_layouts: Sequence[bytes], encode: Callable[[Any], bytes]
    ) -> Self:
        """`layout` has a PLACEHOLDER for each field. One in `unscored_layouts` stands for the status."""
        prefix, *suffixes = layout.split(PLACEHOLDER)
        encoded_values: dict[int, list[bytes]] = {}  # the score fields share one sequence of values
        fragments = []
        for field, suffix in zip(list_fields(schema), suffixes, strict=True):
            if id(field.values) not in encoded_values:
                encoded_values[id(field.values)] = list(map(encode, field.values))
            fragments.append([value + suffix for value in encoded_values[id(field.values)]])
        fragments[0] = [prefix + fragment for fragment in fragments[0]]
        unscored = [[part.replace(PLACEHOLDER, encode(status)) for part in unscored_layouts] for status in STATUSES]
        return cls(schema, fragments, unscored)

    def get_columns(self, scores: Scores) -> list[list[bytes]]:
        """Each column has a fragment for each post. The first is the language's alone."""
        value_indices = compute_value_indices(self._schema, scores)
        indices = value_indices.take(self._leading_fields, 0) + self._offsets
        for column_index, field_index, stride in self._merges:
            indices[column_index] += value_indices[field_index] * stride
        if len(unscored := (scores.status != SCORED).nonzero()[0]):
            indices[:, unscored] = self._unscored_indices[:, scores.status[unscored]]
        columns: list[list[bytes]] = self._fragments.take(indices).tolist()
        return columns


def join_columns(*columns: Iterable[bytes]) -> list[bytes]:
    """One byte string for each row. A constant column may be endless."""
    return list(map(b"".join, zip(*columns, strict=False)))
