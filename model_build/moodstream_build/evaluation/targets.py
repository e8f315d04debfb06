"""Scores sentiment toward tracked terms, beside the whole post's label as the baseline."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from moodstream.bundle.schema import SENTIMENTS
from moodstream.inference.terms import TermError, parse_terms
from moodstream_build.datasets.behaviour.suite import read_comparisons
from moodstream_build.datasets.examples import Example, Split
from moodstream_build.datasets.files import MissingDataError
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.evaluation.metrics import compute_accuracy, compute_macro_f1
from moodstream_build.evaluation.predictions import Predictions, Record, TextScorer, get_sentiment_index
from moodstream_build.evaluation.results import Result, evaluate_classification

_TOPIC_TITLE = "SemEval-2017 4C"
_COMPARISON_TITLE = "Brand comparisons"
_DATASET_TITLES = {
    "target-semeval2017": _TOPIC_TITLE,
    "target-dong": "Dong 2014",
    "target-twitter2015": "Twitter-2015",
    "target-twitter2017": "Twitter-2017",
}


def list_target_terms(registry: DatasetRegistry | None, split: Split) -> list[str]:
    """The terms that a scorer must track for `evaluate_targets`."""
    examples = (example for task_examples in _read_tasks(registry, split).values() for example in task_examples)
    return sorted(set(filter(None, (_get_term(example.target) for example in examples))))


def evaluate_targets(scorer: TextScorer, registry: DatasetRegistry | None, split: Split) -> Iterator[Result]:
    """A target counts as wrong if its post is refused, or if the record has no entry for it."""
    for title, examples in _read_tasks(registry, split).items():
        predictions = Predictions(scorer, examples)
        gold, post_labels = predictions.get_sentiments()
        target_labels = np.array(list(map(_get_target_sentiment, examples, predictions.records)))
        name, metric = ("accuracy", compute_accuracy) if title == _COMPARISON_TITLE else ("macro-F1", compute_macro_f1)
        result = evaluate_classification(f"{title} {name}", metric, (gold, target_labels))
        yield replace(result, whole_post=metric(gold, post_labels))
        if title == _TOPIC_TITLE:
            topics = [example.target.lower() for example in examples]
            yield Result(
                f"{title} negative share error",
                compute_negative_share_error(topics, gold, target_labels),
                whole_post=compute_negative_share_error(topics, gold, post_labels),
            )


def compute_negative_share_error(
    topics: Sequence[str], gold: NDArray[np.number], predicted: NDArray[np.number]
) -> float:
    """The absolute error in the fraction of a topic's posts that are negative, averaged over topics."""
    negative_index, topic_array = SENTIMENTS.index("negative"), np.array(topics)
    errors = (predicted == negative_index).astype(float) - (gold == negative_index)
    return fmean(abs(errors[topic_array == topic].mean()) for topic in set(topics))


def _read_tasks(registry: DatasetRegistry | None, split: Split) -> dict[str, list[Example]]:
    tasks = {}
    for name, title in _DATASET_TITLES.items():
        with suppress(MissingDataError):
            if registry and (examples := registry.read(name, split)):
                tasks[title] = examples
    return tasks | {_COMPARISON_TITLE: read_comparisons(split)}


@cache
def _get_term(target: str) -> str | None:
    """None if `target` is not a valid term."""
    try:
        (term,) = parse_terms([target.lstrip("@#$")])
    except TermError:
        return None
    return term


def _get_target_sentiment(example: Example, record: Record) -> int:
    entries = {entry["term"]: entry for entry in record.get("targets", ())}
    return get_sentiment_index(entries.get(_get_term(example.target), {}))
