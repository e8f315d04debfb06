import csv
import io
import json
import logging
import shutil
from dataclasses import replace

import numpy as np
import pytest
from jsonschema import Draft202012Validator

from moodstream import Scorer
from moodstream.bundle.files import DEFAULT_BUNDLE_DIRECTORY
from moodstream.bundle.manifest import read_manifest, write_manifest
from moodstream.inference.model import Model
from moodstream.pipeline import Pipeline
from moodstream.posts.messages import MessageReader
from moodstream.serialization.json_serializer import JsonSerializer
from moodstream.text.pretokenizer import TARGET
from moodstream.worker.metrics import Metrics
from support.prerequisites import ROOT
from support.stream import encode_post, generate_text, parse_records, run_moodstream

FORMAT_1_BUNDLE = ROOT / "tests/frozen/format-1"
TERMS = ["Acme=acme|@acmehelp|acme air", "globex"]
POLISH_TEXT = "Acme znowu zgubiło mój bagaż, nigdy więcej z wami nie polecę, to jest skandal"
TEXTS = [
    "Globex cancelled my flight, but @AcmeHelp saved the trip",
    "nothing to see here https://example.com/acme",
    POLISH_TEXT,
    "@acmehelp",
    "I love Acme Air, acme is wonderful",
]
EXPECTED_TERMS = [["globex", "acme"], [], ["acme"], ["acme"], ["acme"]]


@pytest.fixture(scope="module")
def tracking_scorer():
    return Scorer(track=TERMS)


@pytest.fixture(scope="module")
def stub_bundle(tmp_path_factory):
    """Its target model is a copy of its base model, with the `sentiment` output moved to columns 1 to 3."""
    directory = shutil.copytree(DEFAULT_BUNDLE_DIRECTORY, tmp_path_factory.mktemp("stub") / "bundle")
    shutil.copytree(directory / "compact", directory / "stub")
    manifest = read_manifest(directory)
    spec = replace(manifest.models["compact"], output_offsets={"sentiment": 1})
    models = {"compact": manifest.models["compact"], "stub": spec}
    write_manifest(directory, replace(manifest, models=models, target_model="stub"))
    return directory


@pytest.fixture
def target_calls(monkeypatch):
    """Collects each text that the target model reads, with its outputs and whether it was truncated."""
    calls, infer = [], Model.infer

    def record_inference(model, texts, seconds):
        inference = infer(model, texts, seconds)
        if model.name == "stub" and TARGET in texts[0]:
            calls.extend(zip(texts, inference.outputs.copy(), inference.truncated, strict=True))
        return inference

    monkeypatch.setattr(Model, "infer", record_inference)
    return calls


def test_records_list_mentioned_terms_and_match_the_schema(tracking_scorer, scorer):
    records = tracking_scorer.score(TEXTS)
    validator = Draft202012Validator(json.loads((ROOT / "docs/record.schema.json").read_text()))
    for record in records:
        validator.validate(record)
    assert [record["status"] for record in records] == ["scored", "scored", "unsupported_language", "empty", "scored"]
    assert [[target["term"] for target in record.get("targets", [])] for record in records] == EXPECTED_TERMS
    assert "targets" not in records[1]
    assert records[2]["targets"] == records[3]["targets"] == [{"term": "acme"}]
    assert records[4]["targets"][0]["sentiment"]["label"] == "positive"
    assert not validator.is_valid(records[2] | {"targets": records[4]["targets"]})
    assert not validator.is_valid(records[4] | {"targets": records[2]["targets"]})
    assert [{key: record[key] for key in record if key != "targets"} for record in records] == scorer.score(TEXTS)


def test_targets_do_not_depend_on_the_batch(tracking_scorer):
    expected = [record.get("targets") for record in tracking_scorer.score(TEXTS)]
    assert [tracking_scorer.score([text])[0].get("targets") for text in TEXTS] == expected


def test_format_1_bundle_gives_the_sentiment_of_the_post():
    records = Scorer(FORMAT_1_BUNDLE, track=["the", "train"]).score(map(generate_text, range(35)))
    assert any(record["status"] == "scored" for record in records)
    for record in records:
        assert [target.get("sentiment") for target in record["targets"]] == [record.get("sentiment")] * 2


def test_target_model_is_loaded_only_with_terms(stub_bundle):
    assert list(Scorer(stub_bundle).models) == ["compact"]


def test_target_model_scores_one_masked_text_for_each_scored_mention(stub_bundle, target_calls):
    records = Scorer(stub_bundle, track=TERMS).score([TEXTS[1], TEXTS[3], TEXTS[0]])
    assert [text for text, _, _ in target_calls] == [
        f" {TARGET}  cancelled my flight, but @AcmeHelp saved the trip",
        f"Globex cancelled my flight, but  {TARGET}  saved the trip",
    ]
    for target, (_, outputs, _) in zip(records[2]["targets"], target_calls, strict=True):
        label, *probabilities = target["sentiment"].values()
        assert probabilities == pytest.approx(np.exp(outputs[1:4]) / np.exp(outputs[1:4]).sum(), abs=0.00051)
        assert label == ("negative", "neutral", "positive")[outputs[1:4].argmax()]


@pytest.mark.parametrize("filler", ["and then we waited ", "😀🎉", "A.B;"])
def test_target_model_reads_a_mention_at_the_end_of_a_long_post(stub_bundle, target_calls, filler):
    text = f"{'this is the story of my trip ' * 200}{filler * 2000} {filler * 40} so Acme is awful"
    Scorer(stub_bundle, track=TERMS).score([text])
    window, _, is_truncated = target_calls[-1]
    assert window.endswith(f"so  {TARGET}  is awful")
    assert not is_truncated


def test_score_command_writes_the_same_targets_as_json_and_csv(tracking_scorer, tmp_path):
    (tmp_path / "terms.txt").write_text(TERMS[0])
    flags = ["--track=globex", f"--track-file={tmp_path}/terms.txt", "--keep=text"]
    lines = b"\n".join([*(encode_post(number, text) for number, text in enumerate(TEXTS)), b'{"cut'])
    expected = [*(record.get("targets") for record in tracking_scorer.score(TEXTS)), None]
    assert [
        record.get("targets") for record in parse_records(run_moodstream("score", *flags, stdin=lines).stdout)
    ] == expected
    rows = list(
        csv.DictReader(io.StringIO(run_moodstream("score", "--format=csv", *flags, stdin=lines).stdout.decode()))
    )
    assert [json.loads(row["targets"] or "null") for row in rows] == expected
    assert rows[0]["text"] == TEXTS[0]


def test_demo_tracks_terms(tmp_path):
    (tmp_path / "terms.txt").write_text("computer=laptop")
    result = run_moodstream("demo", f"--track-file={tmp_path}/terms.txt", env={"MOODSTREAM_TRACK": "museum,flight"})
    terms = [target["term"] for record in parse_records(result.stdout) for target in record.get("targets", [])]
    assert sorted(terms) == ["computer", "flight", "museum"], result.stderr


@pytest.mark.parametrize("command", ["score", "demo"])
def test_invalid_term_is_reported_in_one_line(command):
    result = run_moodstream(command, "--track=acme|globex", stdin=b"some text")
    assert (result.returncode, result.stdout) == (2, b"")
    assert result.stderr == b"moodstream: invalid term 'acme|globex'; expected NAME or NAME=ALIAS|ALIAS\n"


def test_metrics_count_delivered_mentions_in_a_bounded_number_of_series(caplog):
    scorer = Scorer(track=["acme", *(f"brand{index}" for index in range(4999))])
    texts = [
        "I love Acme",
        "I hate Acme",
        POLISH_TEXT,
        "I hate brand98",
        "I hate brand99 and I hate brand4998",
        "I hate Acme",
    ]
    pipeline = Pipeline(MessageReader(None, None, ()), scorer, JsonSerializer(scorer.schema))
    with caplog.at_level(logging.WARNING):
        metrics = Metrics(scorer, False, 1024, 100)
    metrics.count_delivered(pipeline.process([encode_post(0, text) for text in texts], str), [5], [0] * len(texts), 0)
    counts = {
        (sample.labels["term"], sample.labels.get("label")): sample.value
        for family in metrics.registry.collect()
        for sample in family.samples
        if "term" in sample.labels
    }
    assert len(counts) == 101 * 4
    assert {key: count for key, count in counts.items() if count} == {
        ("acme", "positive"): 1,
        ("acme", "negative"): 1,
        ("acme", None): 1,
        ("brand98", "negative"): 1,
        ("OTHER", "negative"): 2,
    }
    assert "4900 of 5000 terms" in caplog.text


@pytest.mark.parametrize("filler", ["", "The gate was on the second floor and the shops open at nine. " * 100])
def test_the_shipped_model_separates_two_brands_anywhere_in_a_post(filler):
    scorer = Scorer(track=["acme", "globex"])
    first, swapped = scorer.score(
        f"{filler}{helper} saved my trip after {culprit} cancelled my flight"
        for helper, culprit in (("Acme", "Globex"), ("Globex", "Acme"))
    )
    assert [target["sentiment"]["label"] for target in first["targets"]] == ["positive", "negative"]
    assert [target["term"] for target in swapped["targets"]] == ["globex", "acme"]
    assert [target["sentiment"]["label"] for target in swapped["targets"]] == ["positive", "negative"]
