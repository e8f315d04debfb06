"""The tasks' official metrics. Class averages are over the gold classes, so any other prediction is only a miss."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import accuracy_score, f1_score, jaccard_score, recall_score


def compute_pearson(gold: ArrayLike, predicted: ArrayLike) -> float:
    """0 for a constant prediction, as in the official script."""
    gold, predicted = np.asarray(gold), np.asarray(predicted)
    return float(np.corrcoef(gold, predicted)[0, 1]) if np.ptp(gold) and np.ptp(predicted) else 0.0


def compute_jaccard(gold: NDArray[np.bool_], predicted: NDArray[np.bool_]) -> float:
    """Averaged over rows. Two empty sets score 1."""
    return float(jaccard_score(gold, predicted, average="samples", zero_division=1))


def compute_accuracy(gold: ArrayLike, predicted: ArrayLike) -> float:
    return float(accuracy_score(gold, predicted))


def compute_macro_recall(gold: ArrayLike, predicted: ArrayLike) -> float:
    return float(recall_score(gold, predicted, labels=np.unique(gold), average="macro"))


def compute_macro_f1(gold: ArrayLike, predicted: ArrayLike) -> float:
    return float(f1_score(gold, predicted, labels=np.unique(gold), average="macro"))


def compute_weighted_f1(gold: ArrayLike, predicted: ArrayLike) -> float:
    return float(f1_score(gold, predicted, labels=np.unique(gold), average="weighted"))


def compute_reliability(
    gold: ArrayLike, probabilities: NDArray[np.float64], bin_count: int = 15
) -> list[tuple[float, float, float]]:
    """For each non-empty confidence bin: its fraction of the rows, their mean confidence, and their accuracy."""
    confidence, is_correct = probabilities.max(1), probabilities.argmax(1) == np.asarray(gold)
    bin_indices = np.minimum((confidence * bin_count).astype(int), bin_count - 1)
    masks = [bin_indices == index for index in np.unique(bin_indices)]
    return [(float(mask.mean()), float(confidence[mask].mean()), float(is_correct[mask].mean())) for mask in masks]


def compute_calibration_error(gold: ArrayLike, probabilities: NDArray[np.float64]) -> float:
    bins = compute_reliability(gold, probabilities)
    return sum(fraction * abs(confidence - accuracy) for fraction, confidence, accuracy in bins)
