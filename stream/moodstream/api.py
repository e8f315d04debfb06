"""The Python API."""

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol, overload

from moodstream.inference.predictor import Predictor
from moodstream.inference.scores import Scores
from moodstream.posts.header import MAX_HEADER_SEARCH_ROWS, Header
from moodstream.posts.layout import find_text_columns
from moodstream.posts.post import MAX_TEXT_CHARACTERS, Post, Rejected, make_post
from moodstream.posts.repair import repair_text
from moodstream.serialization.dicts import DictBuilder
from moodstream.serialization.frames import FrameBuilder, get_series, is_data_frame, is_series, list_values

_BATCH_SIZE = 2048


class DataFrame(Protocol):
    """A pandas or polars DataFrame."""

    @property
    def columns(self) -> Any: ...


class Scorer(Predictor):
    """Scores texts with the shipped bundle, or with the one in the directory `bundle`."""

    @overload
    def score[Frame: DataFrame](self, texts: Frame, *, text_column: object = None) -> Frame: ...
    @overload
    def score(self, texts: Iterable[str | None]) -> list[dict[str, Any]]: ...
    def score(self, texts: Any, *, text_column: object = None) -> Any:
        """Returns one record for each text, in order. A record's id is its 1-based index.

        For a pandas or polars DataFrame, returns what `score_frame` does. A null in a Series is an `empty` post.
        """
        if is_data_frame(texts):
            return self.score_frame(texts, text_column=text_column)
        if text_column is not None:
            raise TypeError(f"text_column applies to a DataFrame, not to {type(texts).__name__}")
        if isinstance(texts, str | bytes):
            raise TypeError("score takes a list of texts; put a single text in a list")
        if isinstance(texts, Mapping):
            raise TypeError("score takes a list of texts, and would score a mapping's keys; pass its values")
        records: list[dict[str, Any]] = []
        texts = list_values(texts) if is_series(texts) else list(texts)
        # Each record is nine containers with no cycle, and the collector would traverse them again as the list grows.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            for posts, scores in self._predict_batches(texts):
                records += self._dict_builder.build_records(posts, scores)
        finally:
            if was_collecting:
                gc.enable()
        return records

    def score_frame(self, texts: Any, *, text_column: object = None) -> Any:
        """Scores a pandas or polars Series or DataFrame. Returns a DataFrame of that library, with a row for each row.

        `text_column` is a DataFrame's column label. By default, the column is found by name, as in a CSV file.
        """
        if not (is_data_frame(texts) or is_series(texts)):
            raise TypeError(f"score_frame takes a pandas or polars Series or DataFrame, not {type(texts).__name__}")
        series = get_series(texts, _find_text_index(texts, text_column)) if is_data_frame(texts) else texts
        batches = [scores for _, scores in self._predict_batches(list_values(series))]
        return self._frame_builder.build_frame(series, batches)

    def _predict_batches(self, texts: Sequence[object]) -> Iterator[tuple[list[Post], Scores]]:
        for start in range(0, len(texts), _BATCH_SIZE):
            posts = _create_posts(texts[start : start + _BATCH_SIZE], start + 1)
            yield posts, self.predict(posts)

    @cached_property
    def _dict_builder(self) -> DictBuilder:
        return DictBuilder(self.schema)

    @cached_property
    def _frame_builder(self) -> FrameBuilder:
        return FrameBuilder(self.schema)


def _find_text_index(frame: Any, text_column: object) -> int:
    labels = list(frame.columns)
    header = Header(0, [str(label) for label in labels])
    if text_column is not None:
        indices = [index for index, label in enumerate(labels) if label == text_column]
    else:
        first_rows = frame.head(MAX_HEADER_SEARCH_ROWS)
        sample = zip(
            *(map(str, list_values(get_series(first_rows, index))) for index in range(len(labels))), strict=True
        )
        indices = [0] if len(labels) == 1 else find_text_columns(header, list(sample))
    if len(indices) != 1:
        problem = "more than one column could be the text" if indices else "the text column was not found"
        raise ValueError(f"{problem}; choose one with text_column. The columns are: {', '.join(map(repr, labels))}")
    return indices[0]


def _create_posts(texts: Sequence[object], first_number: int) -> list[Post]:
    return [
        Post(str(number), repair_text(text))
        if type(text) is str and len(text) <= MAX_TEXT_CHARACTERS
        else _create_post(number, text)
        for number, text in enumerate(texts, first_number)
    ]


def _create_post(number: int, text: object) -> Post:
    if not isinstance(text, str):
        raise TypeError(f"text {number} is {type(text).__name__}, not str")
    try:
        return make_post(number, str(text))
    except Rejected as rejection:
        raise ValueError(f"text {number}: {rejection.detail}") from None
