"""Scores a bundle on the project's behavioural suite, which needs no data set."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from moodstream_build.datasets.behaviour.suite import Case, read_cases, read_hard_texts
from moodstream_build.datasets.examples import Split
from moodstream_build.evaluation.metrics import compute_accuracy
from moodstream_build.evaluation.predictions import CachingScorer, Predictions, Record, TextScorer
from moodstream_build.evaluation.results import Result, evaluate_classification

MAX_PROBABILITY_DROP = 0.05  # in a monotonic case


def evaluate_behaviour(scorer: TextScorer, split: Split) -> Iterator[Result]:
    """Failure rates: for each English kind, and for each language as the mean over its kinds."""
    failures: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for case, has_failed in run_cases(scorer, read_cases(split)):
        failures[case.language][case.kind].append(has_failed)
    english_failures = failures.pop("en")
    yield Result("Suite failures, en", fmean(map(fmean, english_failures.values())))
    for kind, outcomes in english_failures.items():
        yield Result(f"Suite failures, {kind}", fmean(outcomes))
    for language, outcomes_by_kind in failures.items():
        yield Result(f"Suite failures, {language}", fmean(map(fmean, outcomes_by_kind.values())))
    hard_text_pair = Predictions(scorer, read_hard_texts()).get_sentiments()
    yield evaluate_classification("Hard texts accuracy", compute_accuracy, hard_text_pair)


def run_cases(scorer: TextScorer, cases: Sequence[Case]) -> list[tuple[Case, bool]]:
    """Each case, and whether it failed."""
    caching_scorer = CachingScorer(scorer)
    caching_scorer.score(text for case in cases for text in case.texts)  # in full batches
    return [(case, not _is_passed(case, caching_scorer.score(case.texts))) for case in cases]


def _is_passed(case: Case, records: Sequence[Record]) -> bool:
    label, *other_labels = {record.get("sentiment", {}).get("label") for record in records}
    if other_labels or label not in case.expected_labels:
        return False
    probability_drop: float = records[0]["sentiment"][label] - records[-1]["sentiment"][label]
    return not case.is_monotonic or probability_drop <= MAX_PROBABILITY_DROP
