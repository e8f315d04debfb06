"""A bundle's records for labelled texts, aligned with their labels."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from moodstream.bundle import schema
from moodstream_build.datasets.examples import Example, get_label_column

NO_SENTIMENT = -1  # matches no gold class, so a refused post counts as wrong

type Record = dict[str, Any]
type Pair = tuple[NDArray[Any], NDArray[Any]]
"""Gold and predicted values, for the examples that have the label."""

_REFUSED_SCALE = {"score": 0.5, "class": 0}  # a correlation has no wrong answer, so a refused post gets a constant


class TextScorer(Protocol):
    def score(self, texts: Iterable[str]) -> list[Record]: ...


class CachingScorer:
    """Scores each distinct text once, however many tasks contain it."""

    def __init__(self, scorer: TextScorer) -> None:
        self._scorer = scorer
        self._records: dict[str, Record] = {}

    def score(self, texts: Iterable[str]) -> list[Record]:
        texts = list(texts)
        new_texts = [text for text in dict.fromkeys(texts) if text not in self._records]
        self._records.update(zip(new_texts, self._scorer.score(new_texts), strict=True))
        return [self._records[text] for text in texts]


def get_sentiment_index(record: Mapping[str, Any]) -> int:
    """`record` is a post's record, or an entry of its `targets`."""
    return schema.SENTIMENTS.index(record["sentiment"]["label"]) if "sentiment" in record else NO_SENTIMENT


def compute_refusal_rate(records: Sequence[Record]) -> float:
    return float(np.mean([record["status"] == "unsupported_language" for record in records]))


class Predictions:
    def __init__(self, scorer: TextScorer, examples: Sequence[Example]) -> None:
        self._examples = examples
        self.records = scorer.score(example.unmasked_text for example in examples)

    def has_label(self, name: str) -> bool:
        return any(name in example.labels for example in self._examples)

    def get_sentiments(self) -> Pair:
        return self._get_pair("sentiment", get_sentiment_index)

    def get_probabilities(self) -> Pair:
        """A refused post has the uniform distribution."""
        return self._get_pair(
            "sentiment", lambda record: [record.get("sentiment", {}).get(label, 1 / 3) for label in schema.SENTIMENTS]
        )

    def get_scale(self, name: str, key: str) -> Pair:
        """`key` is `score` or `class`."""

        def get_value(record: Record) -> object:
            if "valence" not in record:
                return _REFUSED_SCALE[key]
            return (record["valence"] if name == "valence" else record["intensity"][name])[key]

        return self._get_pair(name if key == "score" else f"{name}_class", get_value)

    def get_emotions(self) -> Pair:
        gold = np.stack([get_label_column(self._examples, f"is_{emotion}") for emotion in schema.EMOTIONS], 1)
        predicted = np.array(
            [[emotion in record.get("emotions", ()) for emotion in schema.EMOTIONS] for record in self.records]
        )
        is_labelled = ~np.isnan(gold[:, 0])
        return gold[is_labelled] > 0, predicted[is_labelled]

    def _get_pair(self, label: str, get_value: Callable[[Record], object]) -> Pair:
        gold = get_label_column(self._examples, label)
        is_labelled = ~np.isnan(gold)
        return gold[is_labelled], np.array([get_value(record) for record in self.records])[is_labelled]
