import json
from collections import Counter
from types import SimpleNamespace

import pytest

from moodstream.bundle.schema import SENTIMENTS
from moodstream.cli import main
from moodstream.errors import InputError
from moodstream_build.datasets.behaviour.suite import Case
from moodstream_build.datasets.examples import build_example
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.evaluation.behaviour import run_cases
from moodstream_build.evaluation.tasks import evaluate_custom, evaluate_official
from support.prerequisites import ROOT
from support.tiny_data import SENTIMENT_WORDS, write_data

MODEL_CARD_TOLERANCE = 0.002
REFUSED_RECORD = {"status": "unsupported_language"}


def build_record(label, probability=1.0):
    return {"status": "scored", "lang": "en", "sentiment": {"label": label, label: probability}}


class FakeScorer:
    def __init__(self, get_record, terms=()):
        self._get_record, self.schema, self.text_counts = get_record, SimpleNamespace(terms=terms), Counter()

    def score(self, texts):
        texts = list(texts)
        self.text_counts.update(texts)
        return list(map(self._get_record, texts))


def run_evaluate(capsys, *flags):
    assert main(["evaluate", "--format=json", *flags]) == 0
    return {result["task"]: result for result in json.loads(capsys.readouterr().out)}


def test_a_refused_post_counts_as_wrong_even_if_it_is_neutral():
    examples = [build_example("scored", "neutral"), build_example("refused", "neutral")]
    scorer = FakeScorer({"scored": build_record("neutral"), "refused": REFUSED_RECORD}.get)
    results = {result.task: result.value for result in evaluate_custom(scorer, examples)}
    assert results["Sentiment macro recall"] == results["Refused"] == 0.5


def test_targets_are_scored_from_their_entries_and_each_text_is_scored_once(tmp_path):
    def get_record(text):
        words_by_label = zip(SENTIMENTS, SENTIMENT_WORDS["en"], strict=True)
        label = next((label for label, words in words_by_label if set(words) & set(text.split())), "neutral")
        entries = [{"term": "globex", **build_record("negative")}, {"term": "acme", **build_record(label)}]
        return build_record("positive") | {"targets": entries}

    scorer = FakeScorer(get_record, ("acme", "globex"))
    results = {
        result.task: result for result in evaluate_official(scorer, DatasetRegistry(write_data(tmp_path)), "test")
    }

    for title in ("SemEval-2017 4C", "Dong 2014", "Twitter-2015", "Twitter-2017"):
        assert (results[f"{title} macro-F1"].value, results[f"{title} macro-F1"].whole_post) == (
            1,
            pytest.approx(1 / 6),
        )
    share_error = results["SemEval-2017 4C negative share error"]
    assert (share_error.value, share_error.whole_post) == (0, pytest.approx(1 / 3))
    assert results["Brand comparisons accuracy"].whole_post == 0.5
    assert set(scorer.text_counts.values()) == {1}


def test_umsab_spanish_is_not_scored_on_dev(tmp_path):
    results = evaluate_official(FakeScorer(lambda _: REFUSED_RECORD), DatasetRegistry(write_data(tmp_path)), "dev")
    values = {result.task: result.value for result in results}
    assert "UMSAB Spanish macro-F1" not in values
    assert (values["UMSAB French macro-F1"], values["French refused"], values["Other languages refused"]) == (0, 1, 1)


def test_a_directory_without_data_sets_is_an_error(tmp_path):
    with pytest.raises(InputError, match="has none of the tasks' data sets"):
        evaluate_official(FakeScorer(lambda _: REFUSED_RECORD), DatasetRegistry(tmp_path), "test")


@pytest.mark.parametrize(
    ("case", "has_failed"),
    [
        (Case("kind", "en", ("strong", "weak"), SENTIMENTS), False),
        (Case("kind", "en", ("strong", "neutral"), SENTIMENTS), True),
        (Case("kind", "en", ("refused", "refused"), SENTIMENTS), True),
        (Case("kind", "en", ("strong",), ("negative", "neutral")), True),
        (Case("kind", "en", ("weak", "strong"), ("positive",), is_monotonic=True), False),
        (Case("kind", "en", ("strong", "weak"), ("positive",), is_monotonic=True), True),
    ],
)
def test_a_case_fails_on_a_changed_unexpected_weakened_or_missing_label(case, has_failed):
    records = {"strong": build_record("positive"), "weak": build_record("positive", 0.6)}
    records |= {"neutral": build_record("neutral"), "refused": REFUSED_RECORD}
    assert run_cases(FakeScorer(records.get), [case]) == [(case, has_failed)]


def test_evaluate_runs_the_suite_without_data_sets(capsys, monkeypatch):
    monkeypatch.delenv("MOODSTREAM_DATA", raising=False)
    results = run_evaluate(capsys)
    assert {"Suite failures, en", "Suite failures, fr", "Hard texts accuracy"} < results.keys()
    assert 0 < results["Brand comparisons accuracy"]["whole_post"] <= 0.5


def test_the_shipped_bundle_beats_vader_and_matches_its_model_card(capsys, data):
    values = {task: result["value"] for task, result in run_evaluate(capsys, f"--data={data}").items()}
    rows = (line.split("|")[1:3] for line in (ROOT / "docs/models.md").read_text().splitlines() if line.startswith("|"))
    card_values = {task.strip(): float(value) for task, value in rows if task.strip() in values}

    assert len(card_values) > 20
    assert card_values == pytest.approx({task: values[task] for task in card_values}, abs=MODEL_CARD_TOLERANCE)
    assert values["TweetEval macro recall"] > 0.570
    assert values["V-reg"] > 0.714


def test_spanglish_without_test_labels_is_held_out_but_not_scored(tmp_path):
    (write_data(tmp_path) / "semeval2020-task9/Spanglish/Spanglish_test_labels.csv").unlink()
    registry = DatasetRegistry(tmp_path)
    tasks = {result.task for result in evaluate_official(FakeScorer(lambda _: REFUSED_RECORD), registry, "test")}

    assert {task for task in tasks if task.startswith("Spanglish")} == {"Spanglish refused"}
    assert not registry.is_trainable(registry.read("spanglish", "test")[0].text)
