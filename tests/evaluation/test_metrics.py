import numpy as np
import pytest

from moodstream_build.evaluation import metrics
from moodstream_build.evaluation.predictions import NO_SENTIMENT
from moodstream_build.evaluation.targets import compute_negative_share_error


def test_metrics_match_values_derived_from_their_definitions():
    gold, predicted = [0, 0, 0, 1], [0, 0, 1, 1]
    assert metrics.compute_macro_recall(gold, predicted) == pytest.approx((2 / 3 + 1) / 2)
    assert metrics.compute_macro_f1(gold, predicted) == pytest.approx((4 / 5 + 2 / 3) / 2)
    assert metrics.compute_weighted_f1(gold, predicted) == pytest.approx((3 * 4 / 5 + 2 / 3) / 4)
    assert metrics.compute_jaccard(np.array([[1, 1], [0, 0]], bool), np.array([[1, 0], [0, 0]], bool)) == 0.75
    assert metrics.compute_calibration_error([0, 1], np.array([[0.9, 0.1], [0.9, 0.1]])) == pytest.approx(0.4)


def test_a_refusal_is_a_miss_and_not_a_class_of_its_own():
    assert metrics.compute_macro_f1([0, 0, 1], [0, NO_SENTIMENT, 1]) == pytest.approx((2 / 3 + 1) / 2)


def test_the_negative_share_error_weights_topics_equally():
    gold, predicted = np.array([0, 2, 0, 0, 1, 1]), np.array([2, 0, 0, 0, 0, 0])
    assert compute_negative_share_error(list("aabbbb"), gold, predicted) == pytest.approx((0 + 0.5) / 2)
