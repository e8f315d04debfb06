"""pandas and polars data frames. Neither library is a dependency: a caller who passes a frame has imported it."""

import sys
from collections.abc import Sequence
from typing import Any

from moodstream.inference.scores import OutputSchema, Scores
from moodstream.serialization.tables import TARGETS_COLUMN, compute_indices, list_columns, list_targets

_PANDAS_TYPES = {str: "string", float: "float64", int: "Int8", bool: "boolean"}
_POLARS_TYPES = {str: "String", float: "Float64", int: "Int8", bool: "Boolean"}


def is_data_frame(value: object) -> bool:
    return _is_instance(value, "pandas", "DataFrame") or _is_instance(value, "polars", "DataFrame")


def is_series(value: object) -> bool:
    return _is_instance(value, "pandas", "Series") or _is_instance(value, "polars", "Series")


def get_series(frame: Any, index: int) -> Any:
    return frame.iloc[:, index] if _is_instance(frame, "pandas", "DataFrame") else frame.to_series(index)


def list_values(series: Any) -> list[Any]:
    """A null becomes an empty string."""
    if _is_instance(series, "pandas", "Series"):
        return series.astype(object).where(series.notna(), "").tolist()  # type: ignore[no-any-return]
    return ["" if value is None else value for value in series.to_list()]


class FrameBuilder:
    def __init__(self, schema: OutputSchema) -> None:
        self._schema = schema
        self._columns = list_columns(schema)

    def build_frame(self, series: Any, batches: Sequence[Scores]) -> Any:
        """A frame of the library that `series` belongs to. For pandas, it has the index of `series`."""
        indexed_columns = zip(self._columns, compute_indices(self._schema, self._columns, batches), strict=True)
        if _is_instance(series, "pandas", "Series"):
            pandas = sys.modules["pandas"]
            arrays = {
                column.name: pandas.array(column.values, _PANDAS_TYPES[column.value_type]).take(indices)
                for column, indices in indexed_columns
            }
            if self._schema.terms:
                arrays[TARGETS_COLUMN] = pandas.Series(list_targets(self._schema, batches), dtype=object).to_numpy()
            return pandas.DataFrame(arrays, index=series.index)
        polars = sys.modules["polars"]
        columns = [
            polars.Series(column.name, column.values, getattr(polars, _POLARS_TYPES[column.value_type])).gather(indices)
            for column, indices in indexed_columns
        ]
        if self._schema.terms:
            probabilities = dict.fromkeys(self._schema.heads["sentiment"].labels, polars.Float64)
            sentiment = polars.Struct({"label": polars.String} | probabilities)
            targets_type = polars.List(polars.Struct({"term": polars.String, "sentiment": sentiment}))
            columns.append(polars.Series(TARGETS_COLUMN, list_targets(self._schema, batches), targets_type))
        return polars.DataFrame(columns)


def _is_instance(value: object, library: str, class_name: str) -> bool:
    return library in sys.modules and isinstance(value, getattr(sys.modules[library], class_name))
