"""A labelled text, and its labels as a row of training targets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from moodstream.bundle import schema

type Split = Literal["train", "dev", "test"]

SPLITS: tuple[Split, ...] = ("train", "dev", "test")


@dataclass(frozen=True, slots=True)
class Example:
    """`labels` may hold `sentiment` (0 to 2), a scale such as `joy` (0 to 1), `joy_class`, and `is_joy` (0 or 1)."""

    text: str
    labels: dict[str, float]
    original_text: str = ""
    """Only in a target set, where `text` has a marker in place of each mention of `target`."""
    target: str = ""

    @property
    def unmasked_text(self) -> str:
        return self.original_text or self.text


def build_example(text: str, sentiment: str) -> Example:
    return Example(text, {"sentiment": schema.SENTIMENTS.index(sentiment)})


def convert_level_to_sentiment(level: int) -> int:
    """Maps an ordinal class that is centred on 0 to an index of `SENTIMENTS`."""
    return 1 + (level > 0) - (level < 0)


def merge_by_text(examples: Iterable[Example]) -> list[Example]:
    merged: dict[str, dict[str, float]] = {}
    for example in examples:
        merged.setdefault(example.text, {}).update(example.labels)
    return [Example(text, labels) for text, labels in merged.items()]


def get_label_column(examples: Sequence[Example], name: str) -> NDArray[np.float64]:
    """NaN where an example has no label `name`."""
    return np.array([example.labels.get(name, np.nan) for example in examples], dtype=np.float64)


def build_targets(examples: Sequence[Example]) -> NDArray[np.float32]:
    """One row of the networks' columns for each example, NaN where it has no label."""
    sentiment = get_label_column(examples, "sentiment")
    columns = [np.where(np.isnan(sentiment), np.nan, sentiment == index) for index in range(len(schema.SENTIMENTS))]
    columns += [(get_label_column(examples, scale) - schema.SCORE_MEAN) / schema.SCORE_STD for scale in schema.SCALES]
    columns += [get_label_column(examples, f"is_{emotion}") for emotion in schema.EMOTIONS]
    return np.stack(columns, axis=1).astype(np.float32)


def compute_prior_offsets(targets: NDArray[np.float32]) -> NDArray[np.float32]:
    """Added to the outputs in training, so that a network learns no data set's class prior."""
    offsets = np.zeros_like(targets)
    counts = np.nansum(targets[:, schema.SENTIMENT_COLUMNS], axis=0) + 1
    offsets[:, schema.SENTIMENT_COLUMNS] = np.log(counts / counts.mean())
    return offsets
