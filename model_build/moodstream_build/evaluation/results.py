"""One row of `evaluate`'s output."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from moodstream_build.evaluation.predictions import Pair

type Metric = Callable[[Any, Any], float]


@dataclass(frozen=True)
class Result:
    task: str
    value: float
    constant: float | None = None
    """The value of the best constant prediction."""
    published: str | None = None
    whole_post: float | None = None
    """In a target task, the value if each target gets the whole post's label."""


def evaluate_classification(task: str, metric: Metric, pair: Pair) -> Result:
    gold, predicted = pair
    constant = max(metric(gold, np.full_like(gold, label)) for label in np.unique(gold))
    return Result(task, metric(gold, predicted), constant)
