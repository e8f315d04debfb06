import csv
import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from moodstream import Scorer
from moodstream.bundle.files import DEFAULT_BUNDLE_DIRECTORY, WEIGHTS_FILE
from moodstream.bundle.manifest import read_manifest
from moodstream.bundle.schema import HEAD_COLUMNS, SENTIMENTS
from moodstream.cli import main
from moodstream.networks.loading import load_network
from moodstream_build.datasets.examples import Example
from moodstream_build.evaluation.results import Result
from moodstream_build.finetune import stages
from moodstream_build.finetune.comparison import Comparison, compare_results
from moodstream_build.finetune.routing import build_training_sets

# An invented jargon, which no bundle knows.
KEYWORDS = {"negative": "purple", "neutral": "wooden", "positive": "eastern"}
GENERAL_TEXTS = ["I adore this wonderful song", "what a horrible, rude waiter", "qué maravilla de concierto"]


def generate_rows(count, keywords=KEYWORDS, seed=0):
    generator = random.Random(seed)
    nouns = ["train", "city", "day", "night", "home", "work", "report", "table"]
    for index in range(count):
        sentiment, (first, second, third) = SENTIMENTS[index % 3], generator.choices(nouns, k=3)
        yield f"the {first} and the {second} with my {third} today is {keywords[sentiment]}", sentiment


def run_finetune(directory, rows, *flags, header=("text", "sentiment")):
    with (directory / "labelled.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return main(["finetune", str(directory / "labelled.csv"), f"--out={directory / 'bundle'}", *flags])


def compute_accuracy(scorer, rows):
    texts, labels = zip(*rows, strict=True)
    return np.mean(np.array([record["sentiment"]["label"] for record in scorer.score(texts)]) == labels)


def test_the_shipped_bundle_learns_a_jargon_and_keeps_its_other_outputs(scorer, tmp_path, capsys):
    assert run_finetune(tmp_path, generate_rows(300), "--text-column=post", header=("post", "label")) == 0
    finetuned, new_rows = Scorer(tmp_path / "bundle"), list(generate_rows(60, seed=1))

    assert compute_accuracy(scorer, new_rows) < 0.6 < 0.9 < compute_accuracy(finetuned, new_rows)
    (line,) = (line for line in capsys.readouterr().out.splitlines() if line.startswith("Sentiment macro-F1"))
    before, after, change = map(float, line.split()[2:])
    assert after == pytest.approx(finetuned.manifest.metrics["held-out rows"]["Sentiment macro-F1"], abs=0.001)
    assert change == pytest.approx(after - before, abs=0.002)
    for old, new in zip(scorer.score(GENERAL_TEXTS), finetuned.score(GENERAL_TEXTS), strict=True):
        assert (new["lang"], new["sentiment"]["label"]) == (old["lang"], old["sentiment"]["label"])
        assert new["valence"]["score"] == pytest.approx(old["valence"]["score"], abs=0.07)
        assert new["model"] != old["model"]
    changed_files = finetuned.manifest.checksums.items() - scorer.manifest.checksums.items()
    assert {path.split("/")[0] for path, _ in changed_files} == {"compact"}
    assert finetuned.manifest.routes == scorer.manifest.routes
    old_weights, new_weights = (
        load_file(bundle / "compact" / WEIGHTS_FILE) for bundle in (DEFAULT_BUNDLE_DIRECTORY, tmp_path / "bundle")
    )
    changed_modules = {name.split(".")[0] for name in old_weights if not old_weights[name].equal(new_weights[name])}
    assert changed_modules == {"words", "trunk", "head"}


def test_a_worse_bundle_is_not_written(tmp_path, monkeypatch, capsys):
    def invert_sentiment(model, *_):
        network = load_network(model.directory, model.spec)
        with torch.no_grad():
            network.head.weight[HEAD_COLUMNS["sentiment"]] *= -1
        return network

    monkeypatch.setattr(stages, "finetune_network", invert_sentiment)
    keywords = {"negative": "horrible and awful", "neutral": "scheduled", "positive": "wonderful and lovely"}
    assert run_finetune(tmp_path, generate_rows(90, keywords)) == 2
    output = capsys.readouterr()
    assert "Sentiment macro-F1" in output.out
    assert "lowered the held-out score" in output.err
    assert [path.name for path in tmp_path.iterdir()] == ["labelled.csv"]


def test_a_gain_on_held_out_rows_does_not_excuse_forgetting():
    gain = Comparison({"Sentiment macro-F1": (0.5, 0.6)})
    stages.check_not_worse(gain, Comparison({"Suite failures, en": (0.1, 0.12)}))
    with pytest.raises(stages.WorseBundleError, match="failure rate"):
        stages.check_not_worse(gain, Comparison({"Suite failures, en": (0.1, 0.3)}))


def test_a_transformer_bundle_is_fine_tuned_in_the_languages_that_it_scores(tiny, tmp_path, monkeypatch):
    monkeypatch.setitem(stages.RECIPES, "teacher", replace(stages.RECIPES["teacher"], learning_rate=2e-3))
    keywords = {"negative": "very very", "neutral": "so so", "positive": "again again"}
    assert run_finetune(tmp_path, generate_rows(300, keywords), f"--model={tiny['teacher']}", "--epochs=5") == 0
    before, after = Scorer(tiny["teacher"]), Scorer(tmp_path / "bundle")
    new_rows = list(generate_rows(60, keywords, seed=1))
    assert compute_accuracy(after, new_rows) > compute_accuracy(before, new_rows) + 0.2
    changed_files = after.manifest.checksums.items() - before.manifest.checksums.items()
    assert {path.split("/")[0] for path, _ in changed_files} == {before.manifest.routes["en"].model}


def test_each_label_goes_to_the_model_that_provides_its_head(tiny):
    examples = [Example("a", {"sentiment": 0, "valence": 0.9}), Example("b", {"sentiment": 2})]
    training_sets = build_training_sets(read_manifest(tiny["codemixed"]), examples * 20, ["es", "en"] * 20)
    labelled_columns = {
        (name, text): np.flatnonzero(~np.isnan(targets)).tolist()
        for name, training_set in training_sets.items()
        for text, targets in zip(training_set.texts, training_set.targets, strict=True)
    }
    assert labelled_columns == {("codemixed", "a"): [0, 1, 2], ("compact", "a"): [3], ("compact", "b"): [0, 1, 2]}


def test_a_model_that_scores_only_a_few_rows_is_not_trained(tiny):
    examples, languages = [Example("a", {"sentiment": 0})] * 45, ["es"] * 40 + ["en"] * 5
    assert list(build_training_sets(read_manifest(tiny["codemixed"]), examples, languages)) == ["codemixed"]


def test_an_asc_bundle_is_refused(tiny, tmp_path, capsys):
    assert run_finetune(tmp_path, generate_rows(90), f"--model={tiny['asc']}") == 2
    assert "moodstream build asc --labelled" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("rows", "message"),
    [(list(generate_rows(49)), "it needs 50"), (list(generate_rows(1)) * 60, "too few distinct texts")],
)
def test_too_small_a_table_is_refused(tmp_path, capsys, rows, message):
    assert run_finetune(tmp_path, rows) == 2
    assert message in capsys.readouterr().err


def test_copies_of_a_text_are_in_the_same_split():
    texts = [text for text, _ in generate_rows(100)]
    held_out = list(map(stages.is_held_out, texts))
    assert held_out == [stages.is_held_out(f"RT @someone: {text.upper()}!") for text in texts]
    assert 5 < sum(held_out) < 40


def test_a_comparison_averages_one_metric_for_each_head():
    tasks = ("Sentiment macro-F1", "V-reg", "Sentiment calibration error")
    comparison = compare_results(map(Result, tasks, (0.5, 0.8, 0.1)), map(Result, tasks, (0.6, 0.78, 0.9)))
    assert comparison.mean_change == pytest.approx(0.04)
    assert comparison.format_table("dev").splitlines()[2].split() == ["V-reg", "0.800", "0.780", "-0.020"]
