"""Scores a bundle on the public data sets and the behavioural suite, or on a user's labelled CSV."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import fmean

import numpy as np

from moodstream.api import Scorer
from moodstream.bundle.schema import INTENSITIES
from moodstream.errors import InputError
from moodstream_build.datasets.definitions import EVALUATION_ONLY_DATASET, UMSAB_LANGUAGES
from moodstream_build.datasets.examples import Example, Split
from moodstream_build.datasets.files import MissingDataError
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.evaluation import metrics
from moodstream_build.evaluation.behaviour import evaluate_behaviour
from moodstream_build.evaluation.bias import evaluate_equity
from moodstream_build.evaluation.predictions import CachingScorer, Predictions, TextScorer, compute_refusal_rate
from moodstream_build.evaluation.results import Result, evaluate_classification
from moodstream_build.evaluation.targets import evaluate_targets

_SENTIMENT_METRICS = {
    "macro recall": metrics.compute_macro_recall,
    "macro-F1": metrics.compute_macro_f1,
    "weighted F1": metrics.compute_weighted_f1,
}
_AFFECT_PREFIXES = {"affect-en": "", "affect-es": "Spanish ", "affect-ar": "Arabic "}
# Each data set's title, and its metrics.
_SENTIMENT_TASKS = {
    "semeval2017": ("TweetEval", ["macro recall"]),
    "dynasent-1": ("DynaSent round 1", ["macro-F1"]),
    "dynasent-2": ("DynaSent round 2", ["macro-F1"]),
    "finance": ("Financial tweets", ["macro-F1"]),
    "spanglish": ("Spanglish", ["weighted F1", "macro-F1"]),
    "hinglish": ("Hinglish", ["weighted F1", "macro-F1"]),
    "arsarcasm": ("ArSarcasm", ["macro-F1"]),
    "afrisenti-pt": ("AfriSenti Portuguese", ["macro-F1"]),
    **{f"umsab-{language}": (f"UMSAB {language.title()}", ["macro-F1"]) for language in UMSAB_LANGUAGES},
}
_REFUSAL_TITLES = {
    "semeval2017": "English",
    "affect-es": "Spanish",
    "spanglish": "Spanglish",
    "hinglish": "Hinglish",
    "umsab-hindi": "UMSAB Hindi",
    **{f"umsab-{language}": language.title() for language in ("arabic", "french", "german", "italian", "portuguese")},
}
_PUBLISHED_ON_TEST = {
    "V-reg": "Amobee 0.843",
    "V-oc": "Amobee 0.813",
    "EI-reg": "Amobee 0.721",
    "EI-oc": "Amobee 0.646",
    "E-c": "Amobee 0.566",
    "Spanish V-reg": "Amobee 0.770",
    "Spanish V-oc": "Amobee 0.765",
    "TweetEval macro recall": "RoBERTa-base 0.713",
    "Spanglish weighted F1": "Palomino and Ochoa 0.755, on the full set",
    "UMSAB Arabic macro-F1": "XLM-R 0.64",
    "UMSAB English macro-F1": "XLM-R 0.69",
    "UMSAB French macro-F1": "XLM-R 0.71",
    "UMSAB German macro-F1": "XLM-R 0.73",
    "UMSAB Hindi macro-F1": "XLM-R 0.53",
    "UMSAB Italian macro-F1": "XLM-R 0.69",
    "UMSAB Portuguese macro-F1": "XLM-R 0.70",
    "UMSAB Spanish macro-F1": "XLM-T 0.685",
    "Dong 2014 macro-F1": "RoBERTa 0.764",
}


def evaluate_official(scorer: Scorer, registry: DatasetRegistry | None, split: Split) -> list[Result]:
    """Skips missing data sets. Includes the target tasks if `scorer` tracks terms (see `list_target_terms`)."""
    caching_scorer = CachingScorer(scorer)
    results = list(_evaluate_datasets(caching_scorer, registry, split)) if registry else []
    if registry and not results:
        raise InputError(f"{registry.directory} has none of the tasks' data sets; docs/data.md says where to get each")
    results += evaluate_behaviour(caching_scorer, split)
    if scorer.schema.terms:
        results += evaluate_targets(caching_scorer, registry, split)
    published = _PUBLISHED_ON_TEST if split == "test" else {}
    return [replace(result, published=published.get(result.task)) for result in results]


def evaluate_custom(scorer: TextScorer, examples: Sequence[Example]) -> list[Result]:
    predictions = Predictions(scorer, examples)
    results = list(_evaluate_affect("", predictions))
    if predictions.has_label("sentiment"):
        results += _evaluate_sentiment("Sentiment", list(_SENTIMENT_METRICS), predictions)
        results.append(_evaluate_calibration("Sentiment", predictions))
    return [*results, Result("Refused", compute_refusal_rate(predictions.records))]


def _evaluate_datasets(scorer: TextScorer, registry: DatasetRegistry, split: Split) -> Iterator[Result]:
    predictions: dict[str, Predictions] = {}
    for name in (*_AFFECT_PREFIXES, *_SENTIMENT_TASKS):
        with suppress(MissingDataError):
            # The evaluation-only set is scored only on test, so that it informs no choice.
            if (split == "test" or name != EVALUATION_ONLY_DATASET) and (examples := registry.read(name, split)):
                predictions[name] = Predictions(scorer, examples)
    for name, dataset_predictions in predictions.items():
        if name in _AFFECT_PREFIXES:
            yield from _evaluate_affect(_AFFECT_PREFIXES[name], dataset_predictions)
        elif dataset_predictions.has_label("sentiment"):
            yield from _evaluate_sentiment(*_SENTIMENT_TASKS[name], dataset_predictions)
    if english := predictions.get("semeval2017"):
        yield _evaluate_calibration("TweetEval", english)
        yield Result(
            "English misidentified", fmean(record.get("lang") not in ("en", None) for record in english.records)
        )
    for name, title in _REFUSAL_TITLES.items():
        if name in predictions:
            yield Result(f"{title} refused", compute_refusal_rate(predictions[name].records))
    with suppress(MissingDataError):
        if texts := [text for texts in registry.read_other_languages(split).values() for text in texts]:
            yield Result("Other languages refused", compute_refusal_rate(scorer.score(texts)))
    if split == "test":
        with suppress(MissingDataError):
            yield from evaluate_equity(scorer, registry.directory)


def _evaluate_sentiment(title: str, metric_names: Sequence[str], predictions: Predictions) -> Iterator[Result]:
    pair = predictions.get_sentiments()
    return (evaluate_classification(f"{title} {name}", _SENTIMENT_METRICS[name], pair) for name in metric_names)


def _evaluate_calibration(title: str, predictions: Predictions) -> Result:
    return Result(f"{title} calibration error", metrics.compute_calibration_error(*predictions.get_probabilities()))


def _evaluate_affect(prefix: str, predictions: Predictions) -> Iterator[Result]:
    for task, scales in (("V", ["valence"]), ("EI", INTENSITIES)):
        for kind, key, label_suffix in (("reg", "score", ""), ("oc", "class", "_class")):
            labelled_scales = [scale for scale in scales if predictions.has_label(scale + label_suffix)]
            if labelled_scales:
                pairs = (predictions.get_scale(scale, key) for scale in labelled_scales)
                correlation = fmean(metrics.compute_pearson(*pair) for pair in pairs)
                yield Result(f"{prefix}{task}-{kind}", correlation, 0.0)
    if predictions.has_label("is_joy"):
        gold, predicted = predictions.get_emotions()
        constant_predictions = (np.tile(label_set, (len(gold), 1)) for label_set in np.unique(gold, axis=0))
        constant = max(metrics.compute_jaccard(gold, prediction) for prediction in constant_predictions)
        yield Result(f"{prefix}E-c", metrics.compute_jaccard(gold, predicted), constant)
