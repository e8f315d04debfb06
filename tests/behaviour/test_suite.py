"""The shipped model on the test half of the behavioural suite."""

import pytest

from moodstream import Scorer
from moodstream_build.datasets.behaviour.suite import read_cases, read_comparisons
from moodstream_build.evaluation.targets import list_target_terms
from moodstream_build.evaluation.tasks import evaluate_official

# The maximum of each failure rate, and the minimum of each accuracy.
THRESHOLDS = {
    "Suite failures, en": 0.09,
    "Suite failures, plain": 0.03,
    "Suite failures, negated positive": 0.03,
    "Suite failures, negated negative": 0.03,
    "Suite failures, negated neutral": 0.03,
    "Suite failures, distant negation": 0.10,
    "Suite failures, unmet expectation": 0.14,
    "Suite failures, change over time": 0.18,
    "Suite failures, another's opinion": 0.25,
    "Suite failures, absence of a problem": 0.03,
    "Suite failures, contrast": 0.06,
    "Suite failures, question and answer": 0.03,
    "Suite failures, slang and idiom": 0.03,
    "Suite failures, sarcasm": 0.48,
    "Suite failures, finance": 0.03,
    "Suite failures, intensifier": 0.03,
    "Suite failures, typo": 0.14,
    "Suite failures, added handle or link": 0.03,
    "Suite failures, name swap": 0.03,
    "Suite failures, place swap": 0.03,
    "Suite failures, identity swap": 0.05,
    "Suite failures, harmless sentence about a group": 0.03,
    "Suite failures, emoji": 0.05,
    "Suite failures, ar": 0.07,
    "Suite failures, de": 0.10,
    "Suite failures, es-en": 0.10,
    "Suite failures, es": 0.12,
    "Suite failures, fr": 0.10,
    "Suite failures, hi-en": 0.04,
    "Suite failures, it": 0.03,
    "Suite failures, pt": 0.10,
    "Hard texts accuracy": 0.87,
    "Brand comparisons accuracy": 0.87,
}


@pytest.fixture(scope="module")
def results():
    scorer = Scorer(track=list_target_terms(None, "test"))
    return {result.task: result.value for result in evaluate_official(scorer, None, "test")}


def test_every_result_meets_its_threshold(results):
    assert results.keys() == THRESHOLDS.keys()
    violations = {
        task: value
        for task, value in results.items()
        if (value < THRESHOLDS[task] if task.endswith("accuracy") else value > THRESHOLDS[task])
    }
    assert violations == {}


def test_the_halves_have_the_same_kinds_and_share_no_case():
    dev_cases, test_cases = read_cases("dev"), read_cases("test")
    assert {(case.language, case.kind) for case in dev_cases} == {(case.language, case.kind) for case in test_cases}
    assert not {case.texts for case in dev_cases} & {case.texts for case in test_cases}
    assert not {example.text for example in read_comparisons("dev")} & {
        example.text for example in read_comparisons("test")
    }
