"""A user's own labelled table, in any format that `score` reads."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import orjson

from moodstream.bundle import schema
from moodstream.errors import InputError
from moodstream.posts.files import read_file
from moodstream.posts.messages import MessageReader
from moodstream.posts.options import Columns, LabelledTableOptions
from moodstream.posts.post import Post, Rejected
from moodstream.posts.timestamps import NULL_VALUES
from moodstream_build.datasets.examples import Example

_SENTIMENT_COLUMNS = ("sentiment", "label")
_SCALE_RANGES = dict.fromkeys(schema.SCALES, (0, 1)) | {
    f"{scale}_class": (classes[0], classes[-1]) for scale, classes in schema.SCALE_CLASSES.items()
}
_MAX_QUOTED_CHARACTERS = 30


def read_labelled_csv(
    path: Path, text_column: str | None = None, options: LabelledTableOptions | None = None
) -> list[Example]:
    """The label columns are those that `score --format csv` writes. An empty cell is an unknown label.

    A row with no text is skipped.
    """
    options = options or LabelledTableOptions()
    sentiment_columns = [options.label_column] if options.label_column else _SENTIMENT_COLUMNS
    label_columns = [*sentiment_columns, *_SCALE_RANGES, "emotions"]
    examples = []
    for origin, post in _read_posts(
        path, Columns(text_column, keep=label_columns, has_header=options.has_header), options
    ):
        cells = {name: _format_cell(value) for name, value in orjson.loads(post.kept or b"{}").items()}
        try:
            examples.append(Example(post.text or "", _parse_labels(cells, sentiment_columns)))
        except ValueError as error:
            raise InputError(f"{path}, line {origin}: {error}") from None
    if options.label_column and not any("sentiment" in example.labels for example in examples):
        raise InputError(f"{path} has no labels in --label-column {options.label_column!r}")
    if not any(example.labels for example in examples):
        raise InputError(
            f"{path} has no labels; name the sentiment column with --label-column, "
            f"or add one or more of these columns: {', '.join(label_columns)}"
        )
    return examples


def _read_posts(path: Path, columns: Columns, options: LabelledTableOptions) -> Iterator[tuple[object, Post]]:
    reader = MessageReader(keep=columns.keep)
    with path.open("rb") as stream:
        for batch in read_file(stream, str(path), columns, options.file):
            for origin, message in batch:
                try:
                    if isinstance(message, Rejected):
                        raise message
                    yield from ((origin, post) for post in reader.read(message) if post.text)
                except Rejected as rejection:
                    raise InputError(f"{path}, line {origin}: {rejection.detail}") from None


def _format_cell(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_format_cell, value)) or "none"
    return "" if value is None else str(value).strip().lower()


def _parse_labels(cells: dict[str, str], sentiment_columns: Sequence[str]) -> dict[str, float]:
    labels: dict[str, float] = {}
    for name, cell in cells.items():
        quoted_cell = repr(cell[:_MAX_QUOTED_CHARACTERS])
        if cell in NULL_VALUES and (name, cell) != ("emotions", "none"):
            continue
        if name in sentiment_columns:
            if cell not in schema.SENTIMENTS:
                raise ValueError(f"{name} is {quoted_cell}, not one of {', '.join(schema.SENTIMENTS)}")
            index = schema.SENTIMENTS.index(cell)
            if labels.setdefault("sentiment", index) != index:
                raise ValueError("the columns `sentiment` and `label` disagree; choose one with --label-column")
        elif name == "emotions":
            emotions = set(cell.replace(",", " ").replace(";", " ").split()) - {"none"}
            if emotions - set(schema.EMOTIONS):
                raise ValueError(f"emotions is {quoted_cell}, not `none` or any of {', '.join(schema.EMOTIONS)}")
            labels |= {f"is_{emotion}": emotion in emotions for emotion in schema.EMOTIONS}
        else:
            minimum, maximum = _SCALE_RANGES[name]
            try:
                # In these ranges, a comma can only be a decimal separator.
                labels[name] = float(cell.replace(",", ".").replace("−", "-"))
            except ValueError:
                raise ValueError(f"{name} is {quoted_cell}, not a number") from None
            if not minimum <= labels[name] <= maximum:
                raise ValueError(f"{name} is {cell}, outside {minimum} to {maximum}")
    return labels
