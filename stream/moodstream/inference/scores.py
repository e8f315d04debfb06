"""A batch's scores as arrays, independent of any output format."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moodstream.bundle.schema import Head

STATUSES = ("scored", "empty", "unsupported_language", "deleted")
SCORED, EMPTY, UNSUPPORTED, DELETED = range(len(STATUSES))
SCORE_RESOLUTION = 1000  # scores have three decimals


@dataclass(frozen=True)
class OutputSchema:
    """The names that the indices in `Scores` refer to."""

    heads: dict[str, Head]
    model_ids: dict[str, str]
    """By language, in the order of `Scores.language`."""
    terms: tuple[str, ...] = ()
    """The tracked terms' names, in the order of `TargetScores.term_indices`."""


@dataclass(frozen=True)
class TargetScores:
    """A row for each tracked term that a post mentions, ordered by post and then by first mention."""

    post_indices: NDArray[np.intp]
    term_indices: NDArray[np.intp]
    thousandths: NDArray[np.intp]
    """A column for each sentiment. Like `labels`, it is meaningless for a post whose status is not SCORED."""
    labels: NDArray[np.intp]


@dataclass(frozen=True)
class Scores:
    """A row for each post. In a row whose status is not SCORED, the other values are meaningless."""

    status: NDArray[np.intp]
    language: NDArray[np.intp]
    truncated: NDArray[np.bool_]
    values: dict[str, NDArray[Any]]
    """By head, a column for each label: booleans for a multilabel head, otherwise thousandths."""
    classes: dict[str, NDArray[np.intp]]
    """For a multiclass head, the label's index. For a regression head, a column of class indices for each label."""
    targets: TargetScores | None = None
