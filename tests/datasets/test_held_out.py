import json
import random

from moodstream_build.datasets.behaviour.suite import read_cases, read_comparisons
from moodstream_build.datasets.definitions import DATASETS, EVALUATION_ONLY_DATASET
from moodstream_build.datasets.examples import build_example
from moodstream_build.datasets.fingerprints import compute_fingerprint, count_words
from moodstream_build.datasets.held_out import MIN_WORD_COUNT, HeldOutTexts
from moodstream_build.datasets.near_copies import NearCopyIndex, is_near_copy
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.datasets.splitting import split_off_dev
from moodstream_build.datasets.unlabelled import read_benchmark_tweets
from support.prerequisites import ROOT
from support.tiny_data import DataWriter, write_data

LONG_TEXT = "the night train to the coast was delayed by three hours again"
NEAR_COPY = "So the night train to the coast was delayed by three hou… via Acme News"


def test_every_dev_test_and_benchmark_text_is_removed_from_training(tmp_path):
    registry = DatasetRegistry(write_data(tmp_path))
    splits = [(name, split) for name in DATASETS for split in ("dev", "test")]
    texts = [example.unmasked_text for name, split in splits for example in registry.read(name, split)[:1]]
    texts += [DATASETS[EVALUATION_ONLY_DATASET].read(tmp_path, "train")[0].text, read_benchmark_tweets(tmp_path)[0]]
    texts += [registry.read_other_languages(split)["pl"][0] for split in ("dev", "test")]
    copies = [f"RT @a: {text.upper()}!! http://example.com" for text in texts]
    rows = (f"1\tneutral\t{text}" for text in [*copies, "this one is kept"])
    DataWriter(tmp_path).write_lines("semeval2017-task4a/twitter-2013train-A.tsv", rows)

    assert [example.text for example in DatasetRegistry(tmp_path).read("semeval2017", "train")] == ["this one is kept"]


def test_near_copies_of_a_test_text_are_in_no_other_split(tmp_path):
    writer = DataWriter(tmp_path)
    writer.write_lines("umsab/german/test_text.txt", [LONG_TEXT])
    writer.write_lines("umsab/german/test_labels.txt", [0])
    writer.write_lines("sb10k/corpus_label_text.tsv", [f"neutral\t{NEAR_COPY} {index}" for index in range(30)])
    writer.write_lines("targeted/dong2014/train.raw", [NEAR_COPY.replace("night train", "$T$"), "night train", 0])
    writer.write_lines("unlabelled/de/a.txt.gz", ["benchmark", NEAR_COPY, "this one is kept"])
    registry = DatasetRegistry(tmp_path)

    assert (
        registry.read("sb10k", "train") == registry.read("sb10k", "dev") == registry.read("target-dong", "train") == []
    )
    assert registry.read_unlabelled("de") == ["this one is kept"]


def test_the_test_cases_and_the_suite_are_held_out_without_any_data(tmp_path):
    def read_rows(name):
        return map(json.loads, (ROOT / "tests/cases" / name).read_text().splitlines())

    texts = [row["text"] for name in ("texts.jsonl", "hard-texts.jsonl") for row in read_rows(name)]
    texts += (ROOT / "tests/cases/unseen_languages.txt").read_text().splitlines()
    for split in ("dev", "test"):
        texts += [text for case in read_cases(split) for text in case.texts]
        texts += [example.original_text for example in read_comparisons(split)]
    trainable_texts = filter(DatasetRegistry(tmp_path).is_trainable, texts)

    assert [text for text in trainable_texts if count_words(text) >= MIN_WORD_COUNT] == []


def test_emoji_and_texts_of_two_words_stay_trainable():
    texts = ["👎", "❤️ ❤️ ❤️", "@user not bad! http://example.com", "not so bad"]
    held_out_texts = HeldOutTexts(texts)
    assert (
        held_out_texts.find_copies(texts) == [text in held_out_texts for text in texts] == [False, False, False, True]
    )


def test_a_short_held_out_phrase_does_not_remove_longer_texts_that_contain_it():
    texts = ["thank you so much for the flowers, they are lovely", "thank you so muchh"]
    assert HeldOutTexts(["thank you so much"]).find_copies(texts) == [False, True]


def test_the_index_finds_the_same_near_copies_as_comparing_every_pair():
    generator = random.Random(0)
    words = ["alpha", "be", "gamma", "día", "مرحبا", "aaaaaaa"]
    texts = ["".join(generator.choices(words, k=generator.randint(0, 12))) for _ in range(240)]
    references, queries = texts[:40], texts[40:]
    expected = [any(is_near_copy(query, reference) for reference in references) for query in queries]

    assert 20 < sum(expected) < 180
    assert NearCopyIndex(references).find_matches(queries) == expected
    assert NearCopyIndex([]).find_matches(["", LONG_TEXT]) == [False, False]


def test_a_derived_dev_split_is_bounded_independent_of_order_and_keeps_copies_together():
    examples = [build_example(f"text {index}{suffix}", "neutral") for index in range(6000) for suffix in ("", "!")]
    dev_texts = {example.text for example in split_off_dev(examples)["dev"]}

    assert len(dev_texts) == 1000
    assert len(set(map(compute_fingerprint, dev_texts))) == 500
    assert dev_texts == {example.text for example in split_off_dev(examples[::-1])["dev"]}


def test_fingerprints_ignore_accents_and_emoji_but_not_words():
    assert compute_fingerprint("¡Qué día! 😍") == compute_fingerprint("que dia") != compute_fingerprint("que noche")
