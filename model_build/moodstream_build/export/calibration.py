"""Fits each language's probabilities, scales, class thresholds and emotion threshold, on dev splits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray

from moodstream.bundle import schema
from moodstream.bundle.schema import HeadKind
from moodstream.bundle.spec import HeadCalibration, Route
from moodstream.inference.model import StageSeconds
from moodstream.inference.predictor import Predictor
from moodstream.inference.routing import get_route_key
from moodstream.inference.scores import SCORED
from moodstream_build.datasets.examples import Example, build_targets, get_label_column
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.evaluation.metrics import compute_jaccard, compute_pearson, compute_weighted_f1
from moodstream_build.languages import LANGUAGES

_LABELS = {"sentiment": ["sentiment"], "valence": ["valence"], "intensity": schema.INTENSITIES, "emotions": ["is_joy"]}
_MIN_DEV_LABELS = 5
_THRESHOLD_STEP = 0.005
_BIAS_GRID = [tenths / 10 for tenths in range(-15, 16)]


def read_dev_examples(registry: DatasetRegistry, language: str, head: str) -> list[Example]:
    """Empty unless each part of the head has enough labels."""
    names = LANGUAGES[language].sentiment_sets if head == "sentiment" else [LANGUAGES[language].affect_set]
    examples = [example for name in names for example in registry.read(name, "dev")]
    examples += registry.read_custom("dev", language)
    if any(sum(label in example.labels for example in examples) < _MIN_DEV_LABELS for label in _LABELS[head]):
        return []
    return [example for example in examples if not example.labels.keys().isdisjoint(_LABELS[head])]


def find_labelled_heads(registry: DatasetRegistry, language: str) -> list[str]:
    return [head for head in schema.STANDARD_HEADS if read_dev_examples(registry, language, head)]


def calibrate_route(predictor: Predictor, language: str, registry: DatasetRegistry, use_search: bool) -> Route:
    """Fits the heads that the language's route provides, on the dev texts that `predictor` sends to its model."""
    routes = predictor.manifest.routes
    route, calibration = routes[language], {}
    uses_model = np.array([get_route_key(other) == get_route_key(route) for other in routes.values()])
    for name in route.outputs:
        head, columns = schema.STANDARD_HEADS[name], schema.HEAD_COLUMNS[name]
        examples = read_dev_examples(registry, language, name)
        rows = predictor.router.route_texts([example.text for example in examples], StageSeconds())
        selected = np.flatnonzero(uses_model[rows["language"]] & (rows["status"] == SCORED))
        if len(selected) < _MIN_DEV_LABELS:
            continue
        examples, outputs = [examples[index] for index in selected], rows["outputs"][selected, columns]
        targets, width = build_targets(examples)[:, columns], len(head.labels)
        if head.kind is HeadKind.MULTICLASS:
            scale, bias = fit_best_temperature(
                outputs, get_label_column(examples, name), LANGUAGES[language].balance_exponents
            )
            calibration[name] = HeadCalibration([round(scale, 4)] * width, bias.astype(float).round(4).tolist())
        elif head.kind is HeadKind.MULTILABEL:
            best_bias = max(_BIAS_GRID, key=lambda bias: compute_jaccard(targets > 0, outputs + bias > 0))
            calibration[name] = HeadCalibration([1.0] * width, [best_bias] * width)
        else:
            fits = [
                _fit_regression(outputs[:, index], targets[:, index], examples, label, use_search)
                for index, label in enumerate(head.labels)
            ]
            calibration[name] = HeadCalibration(*map(list, zip(*fits, strict=True)))
    return replace(route, calibration=route.calibration | calibration)


def _fit_regression(
    outputs: NDArray[np.float32],
    targets: NDArray[np.float32],
    examples: Sequence[Example],
    label: str,
    use_search: bool,
) -> tuple[float, float, list[float]]:
    """Returns the scale, the bias and the class thresholds."""
    has_score = ~np.isnan(targets)
    scale, bias = np.linalg.lstsq(np.stack([outputs, np.ones(len(outputs))], 1)[has_score], targets[has_score])[0]
    scores = schema.SCORE_MEAN + schema.SCORE_STD * (outputs * scale + bias).astype(float)
    classes, gold = schema.SCALE_CLASSES[label], get_label_column(examples, f"{label}_class")
    if (has_class := ~np.isnan(gold)).sum() < _MIN_DEV_LABELS:
        thresholds = np.linspace(0, 1, len(classes) + 1)[1:-1]
    else:
        # Each class gets its share of the dev set. A search tends to overfit so few tweets, but is Amobee's method.
        scores, gold = scores[has_class], gold[has_class]
        thresholds = np.quantile(scores, [np.mean(gold <= value) for value in classes[:-1]])
        thresholds = search_thresholds(scores, gold, thresholds) if use_search else thresholds
    return round(float(scale), 4), round(float(bias), 4), thresholds.round(3).tolist()


def search_thresholds(
    scores: NDArray[np.float64], gold: NDArray[np.float64], thresholds: NDArray[np.float64]
) -> NDArray[np.float64]:
    """A grid search for the best Pearson correlation, one threshold at a time, until none changes."""

    def compute_correlation(candidate: NDArray[np.float64]) -> float:
        return compute_pearson(gold, np.searchsorted(candidate, scores, "right"))

    while True:
        candidates = (
            np.sort(np.append(np.delete(thresholds, index), value))
            for index in range(len(thresholds))
            for value in np.arange(0, 1, _THRESHOLD_STEP)
        )
        if compute_correlation(best := max(candidates, key=compute_correlation)) <= compute_correlation(thresholds):
            return thresholds
        thresholds = best


def fit_best_temperature(
    logits: NDArray[np.float32], labels: NDArray[np.float64], balance_exponents: Sequence[float]
) -> tuple[float, NDArray[np.float32]]:
    fits = (_fit_temperature(logits, labels, balance_exponent) for balance_exponent in balance_exponents)
    return max(fits, key=lambda fit: compute_weighted_f1(labels, (logits * fit[0] + fit[1]).argmax(1)))


def _fit_temperature(
    logits: NDArray[np.float32], labels: NDArray[np.float64], balance_exponent: float
) -> tuple[float, NDArray[np.float32]]:
    classes = torch.from_numpy(labels).long()
    weights = (classes.bincount(minlength=len(schema.SENTIMENTS)) + 1.0) ** -balance_exponent
    scale, bias = torch.ones((), requires_grad=True), torch.zeros(len(weights), requires_grad=True)
    optimizer = torch.optim.Adam([scale, bias], lr=0.02)
    for _ in range(300):
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(torch.from_numpy(logits) * scale + bias, classes, weights)
        penalty = bias.square().sum() + (scale - 1).square()
        torch.autograd.backward(loss + 3 * penalty / len(classes))  # a small dev set changes them less
        optimizer.step()
    return scale.item(), bias.detach().numpy()
