"""Groups the rows of a user's labelled CSV files by language."""

import logging
from collections.abc import Iterable
from pathlib import Path

from moodstream.api import Scorer
from moodstream.errors import InputError
from moodstream.posts.options import LabelledTableOptions
from moodstream_build.datasets.custom_csv import read_labelled_csv
from moodstream_build.datasets.examples import Example

log = logging.getLogger(__name__)

MIN_CUSTOM_ROWS = 50


def read_custom_examples(
    paths: Iterable[Path], text_column: str | None, options: LabelledTableOptions
) -> dict[str, list[Example]]:
    """The shipped model identifies each row's language. Rows that it does not score are left out."""
    examples_by_language: dict[str, list[Example]] = {}
    for path in paths:
        examples = read_labelled_csv(path, text_column, options)
        records = Scorer(engine="cpu").score(example.text for example in examples)
        scored_rows = [row for row in zip(examples, records, strict=True) if row[1]["status"] == "scored"]
        if (row_count := sum(bool(example.labels) for example, _ in scored_rows)) < MIN_CUSTOM_ROWS:
            raise InputError(
                f"{path} has {row_count} labelled rows in a supported language; it needs {MIN_CUSTOM_ROWS}"
            )
        if skipped_count := len(examples) - len(scored_rows):
            log.warning("%s: left out %d rows that are empty or in an unsupported language", path, skipped_count)
        for example, record in scored_rows:
            examples_by_language.setdefault(record["lang"], []).append(example)
    return examples_by_language
