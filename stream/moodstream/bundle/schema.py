"""Output heads. Inference reads them from a bundle's manifest; the networks are trained for STANDARD_HEADS."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

# A regression score is SCORE_MEAN + SCORE_STD * output, so that all outputs have a similar variance.
SCORE_MEAN = 0.5
SCORE_STD = 0.2
MAX_MULTILABEL_LABELS = 12  # serializers precompute every subset


class HeadKind(StrEnum):
    MULTICLASS = "multiclass"
    """A logit for each label; exactly one label applies."""
    REGRESSION = "regression"
    """For each label, a score from 0 to 1 and an ordinal class."""
    MULTILABEL = "multilabel"
    """A logit for each label; a label applies if its logit is above 0."""


@dataclass(frozen=True)
class Head:
    kind: HeadKind
    labels: tuple[str, ...]
    classes: tuple[int, ...] = ()
    """A regression head's ordinal classes, in ascending order."""


def get_head_columns(heads: Mapping[str, Head]) -> dict[str, slice]:
    """Each head's columns in an array that concatenates `heads`."""
    columns, start = {}, 0
    for name, head in heads.items():
        columns[name] = slice(start, start := start + len(head.labels))
    return columns


SENTIMENTS = ("negative", "neutral", "positive")
INTENSITIES = ("anger", "fear", "joy", "sadness")
EMOTIONS = (
    *("anger", "anticipation", "disgust", "fear", "joy", "love"),
    *("optimism", "pessimism", "sadness", "surprise", "trust"),
)
STANDARD_HEADS = {
    "sentiment": Head(HeadKind.MULTICLASS, SENTIMENTS),
    "valence": Head(HeadKind.REGRESSION, ("valence",), tuple(range(-3, 4))),
    "intensity": Head(HeadKind.REGRESSION, INTENSITIES, tuple(range(4))),
    "emotions": Head(HeadKind.MULTILABEL, EMOTIONS),
}

HEAD_COLUMNS = get_head_columns(STANDARD_HEADS)
STANDARD_OFFSETS = {name: int(columns.start) for name, columns in HEAD_COLUMNS.items()}
OUTPUT_WIDTH = sum(len(head.labels) for head in STANDARD_HEADS.values())
SENTIMENT_COLUMNS, EMOTION_COLUMNS = HEAD_COLUMNS["sentiment"], HEAD_COLUMNS["emotions"]
SCALE_COLUMNS = slice(HEAD_COLUMNS["valence"].start, HEAD_COLUMNS["intensity"].stop)
SCALE_CLASSES = {label: head.classes for head in STANDARD_HEADS.values() if head.classes for label in head.labels}
SCALES = tuple(SCALE_CLASSES)
