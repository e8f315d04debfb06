"""Losses over the standard heads."""

from torch import Tensor
from torch.nn import functional

from moodstream.bundle.schema import EMOTION_COLUMNS, SCALE_COLUMNS, SENTIMENT_COLUMNS


def compute_gold_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """Each task's loss over the labels that a row has (the rest are NaN), averaged over the rows."""
    is_known, targets = ~targets.isnan(), targets.nan_to_num()
    sentiment = -(outputs[:, SENTIMENT_COLUMNS].log_softmax(1) * targets[:, SENTIMENT_COLUMNS]).sum()
    scales = ((outputs - targets).square() * is_known)[:, SCALE_COLUMNS].sum()
    emotions = (functional.binary_cross_entropy_with_logits(outputs, targets, reduction="none") * is_known)[
        :, EMOTION_COLUMNS
    ].sum()
    return (sentiment + 1.5 * scales + 0.4 * emotions) / len(outputs)


def compute_distillation_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """Summed over the rows."""
    errors = outputs - targets
    sentiment = errors[:, SENTIMENT_COLUMNS] - errors[:, SENTIMENT_COLUMNS].mean(1, keepdim=True)
    emotions = functional.binary_cross_entropy_with_logits(
        outputs[:, EMOTION_COLUMNS], targets[:, EMOTION_COLUMNS].sigmoid(), reduction="sum"
    )
    return 0.15 * sentiment.square().sum() + errors[:, SCALE_COLUMNS].square().sum() + 0.5 * emotions


def compute_sentiment_loss(outputs: Tensor, teacher_outputs: Tensor) -> Tensor:
    """The cross-entropy with the teacher's sentiment probabilities, summed over the rows."""
    probabilities = teacher_outputs[:, SENTIMENT_COLUMNS].softmax(1)
    return functional.cross_entropy(outputs[:, SENTIMENT_COLUMNS], probabilities, reduction="sum")
