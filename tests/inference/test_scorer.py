import random
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodstream.inference.batching import split_micro_batches
from moodstream_build.datasets.unlabelled import read_benchmark_tweets
from support.prerequisites import ROOT
from support.records import get_scores
from support.stream import parse_records

CASES = parse_records((ROOT / "tests/cases/texts.jsonl").read_bytes())


@pytest.mark.parametrize("case", CASES, ids=[case["text"] for case in CASES])
def test_text_case(scorer, case):
    assert scorer.score([case["text"]])[0]["sentiment"]["label"] == case["label"]


def test_a_record_has_the_contracts_fields_and_no_text(scorer):
    (record,) = scorer.score(["so happy today"])
    assert list(record) == [
        "schema",
        "id",
        "status",
        "lang",
        "sentiment",
        "valence",
        "intensity",
        "emotions",
        "truncated",
        "model",
    ]
    assert (record["id"], record["lang"], record["sentiment"]["label"]) == ("1", "en", "positive")
    assert record["valence"]["class"] > 0
    assert max(record["intensity"], key=lambda emotion: record["intensity"][emotion]["score"]) == "joy"
    assert "joy" in record["emotions"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the train is late again", "en"),
        ("el tren llega tarde otra vez", "es"),
        ("mañana no puedo porque I have to work all day", "es-en"),
        ("", "empty"),
        ("\u200b\x00\ufe0f", "empty"),
        ("@someone https://example.com/photo", "empty"),
        ("Сегодня был очень хороший день", "unsupported_language"),
    ],
)
def test_language_and_status(scorer, text, expected):
    (record,) = scorer.score([text])
    assert record.get("lang", record["status"]) == expected
    assert ("sentiment" in record) == (record["status"] == "scored")


def test_languages_that_training_never_saw_are_refused(scorer):
    texts = (ROOT / "tests/cases/unseen_languages.txt").read_text().splitlines()
    assert np.mean([record["status"] == "unsupported_language" for record in scorer.score(texts)]) >= 0.9


def test_scores_do_not_depend_on_the_batch(scorer, data):
    texts = random.Random(0).sample(read_benchmark_tweets(data), 1500)
    together = scorer.score(texts)
    beside_a_long_post = [scorer.score(["awful " * 200, text])[1] for text in texts]
    for text, first, second in zip(texts, together, beside_a_long_post, strict=True):
        alone = get_scores(scorer.score([text])[0])
        assert get_scores(first) == pytest.approx(alone, abs=0.002)
        assert get_scores(second) == pytest.approx(alone, abs=0.002)


@pytest.mark.parametrize(
    "text",
    [
        "😀" * 20_000,
        "😀🎉" * 10_000,
        "good " + "ab" * 12_500,
        "good #" + "sohappy" * 3000,
        "good " * 5000,
        "good a" + "\u0301\u0316" * 12_000,
        "good " + "@" * 25_000,
        "good " + "(" * 25_000,
    ],
    ids=lambda text: ascii(text[:9]),
)
def test_a_huge_post_gets_a_record(scorer, text):
    (record,) = scorer.score([text])
    assert record["status"] in ("scored", "unsupported_language")
    assert record.get("truncated", True) is True


def test_a_post_that_fits_the_window_is_not_marked(scorer):
    max_sequence_length = scorer.manifest.models["compact"].max_sequence_length
    assert [
        record["truncated"]
        for record in scorer.score(["good " * max_sequence_length, "good " * (max_sequence_length + 1)])
    ] == [False, True]


@given(st.lists(st.text(st.characters()), max_size=4))
def test_any_text_gets_a_consistent_record(scorer, texts):
    records = scorer.score(texts)
    assert len(records) == len(texts)
    for record in records:
        if sentiment := record.get("sentiment"):
            label = sentiment.pop("label")
            assert sentiment[label] == max(sentiment.values())
            assert sum(sentiment.values()) == pytest.approx(1, abs=0.002)


def test_misuse_is_named(scorer):
    with pytest.raises(TypeError, match="list of texts"):
        scorer.score("one text")
    with pytest.raises(TypeError, match="text 2 is NoneType"):
        scorer.score(["a", None])
    with pytest.raises(ValueError, match="the limit is 100,000"):
        scorer.score(["a" * 100_001])


@given(st.lists(st.lists(st.integers(1, 65_535), max_size=12), min_size=1, max_size=30), st.integers(0, 24))
def test_micro_batches_hold_each_row_once_within_the_budgets(rows, max_padding):
    packed_rows = [np.array(row, "<u2").tobytes() for row in rows]
    batches = split_micro_batches(packed_rows, np.dtype("<u2"), 10, 24, max_padding)
    assert all(tokens.size <= 24 and (tokens[:, 1:] == 0).sum() <= max_padding for tokens in batches.tokens)
    assert batches.truncated.tolist() == [len(row) > 10 for row in rows]
    assert batches.compute_max_ids().tolist() == [max(row[:10], default=0) for row in rows]
    padded = [np.pad(tokens, [(0, 0), (0, 10 - tokens.shape[1])]) for tokens in batches.tokens]
    assert [list(filter(None, row)) for row in batches.restore_order(padded)] == [row[:10] for row in rows]


def test_scoring_loads_no_training_library_and_turns_telemetry_off():
    program = "import os, sys, moodstream; moodstream.Scorer().score(['a']); "
    program += "print(os.environ['ORT_DISABLE_TELEMETRY'], *sys.modules)"
    flag, *modules = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True, env={}
    ).stdout.split()
    assert flag == "1"
    assert {"torch", "transformers", "moodstream_build", "faust"}.isdisjoint(modules)
