"""Converts the networks' outputs to scores, with each language's calibration."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from moodstream.bundle.manifest import Manifest
from moodstream.bundle.schema import SCORE_MEAN, SCORE_STD, HeadKind, get_head_columns
from moodstream.inference.routing import Rows
from moodstream.inference.scores import SCORE_RESOLUTION, Scores


def compute_softmax_thousandths(logits: NDArray[np.float64]) -> NDArray[np.intp]:
    """`logits` has a row for each label."""
    odds = np.exp(logits - np.maximum.reduce(logits))
    return _round_to_thousandths(odds / np.add.reduce(odds))


def _round_to_thousandths(scores: NDArray[np.float64]) -> NDArray[np.intp]:
    return (scores * SCORE_RESOLUTION + 0.5).astype(np.intp)


class Calibration:
    def __init__(self, manifest: Manifest) -> None:
        self._heads, self._columns = manifest.heads, get_head_columns(manifest.heads)
        routes = [route.calibration for route in manifest.routes.values()]
        # Indexed by scale or bias, output column and language.
        self._coefficients = np.array(
            [
                [pair for name in self._heads for pair in zip(route[name].scale, route[name].bias, strict=True)]
                for route in routes
            ]
        ).T.copy()
        regression_heads = {name: head for name, head in self._heads.items() if head.kind is HeadKind.REGRESSION}
        self._regression_rows = get_head_columns(regression_heads)
        self._regression_columns = np.array(
            [
                index
                for name in regression_heads
                for index in range(self._columns[name].start, self._columns[name].stop)
            ],
            np.intp,
        )
        # Indexed by language, regression column and rounded score, so a record's class always agrees with its score.
        scores = np.arange(SCORE_RESOLUTION + 1) / SCORE_RESOLUTION
        thresholds = [
            [values for name in regression_heads for values in route[name].class_thresholds] for route in routes
        ]
        self._classes = np.array(
            [[np.searchsorted(values, scores, "right") for values in columns] for columns in thresholds], np.uint8
        )
        self._class_offsets = np.arange(0, self._classes.size, len(scores)).reshape(len(routes), -1).T.copy()

    def compute_scores(self, rows: Rows) -> Scores:
        """Works on a row for each output, since NumPy is slow along a short last axis."""
        language = rows["language"].copy()
        outputs, biases = self._coefficients.take(language, 2)
        outputs *= rows["outputs"].T
        outputs += biases
        regression_scores = SCORE_MEAN + SCORE_STD * outputs.take(self._regression_columns, 0)
        thousandths = _round_to_thousandths(np.minimum(np.maximum(regression_scores, 0.0), 1.0))
        class_indices = self._classes.take(self._class_offsets.take(language, 1) + thousandths).astype(np.intp)
        values: dict[str, NDArray[Any]] = {}
        classes: dict[str, NDArray[np.intp]] = {}
        for name, head in self._heads.items():
            if head.kind is HeadKind.MULTICLASS:
                logits = outputs[self._columns[name]]
                values[name], classes[name] = compute_softmax_thousandths(logits).T, logits.argmax(0)
            elif head.kind is HeadKind.REGRESSION:
                head_rows = self._regression_rows[name]
                values[name], classes[name] = thousandths[head_rows].T, class_indices[head_rows].T
            else:
                values[name] = (outputs[self._columns[name]] > 0.0).T
        return Scores(rows["status"], language, rows["truncated"], values, classes)
