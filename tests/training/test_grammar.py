"""Tests the template engine on small rule files, and the invariants of the shipped rule files."""

import re
from collections import Counter

import pytest

from moodstream_build.grammar import (
    TARGET_MARKER,
    generate_sentences,
    generate_target_sentences,
    list_languages,
    load_emoji_labels,
)
from moodstream_build.grammar.generation import sample_sentences
from moodstream_build.grammar.labels import LABEL_PROBABILITIES, get_class_index
from moodstream_build.grammar.loading import load_grammar

NEGATIVE, NEUTRAL, POSITIVE = range(3)


def write_and_load_grammar(directory, source):
    (directory / "xx.toml").write_text('[slots]\nending = "| |"\nbrand = "acme"\n')
    (directory / "xx-topic.toml").write_text(source)
    return load_grammar("xx", directory)


def sample_class_indices(grammar, rules):
    """Returns the class index of every text that `rules` can generate, in lower case."""
    return {text.lower(): get_class_index(label) for text, label in sample_sentences(grammar, rules, 1_000, seed=0)}


def test_slots_choices_spellings_replacements_and_frames_are_expanded(tmp_path):
    grammar = write_and_load_grammar(
        tmp_path,
        r"""
        slots = {adjective = "{|very} good | ideal"}
        spellings = {"it's" = "it's | it is"}
        replacements = {'\ba (?=i)' = "an "}
        rules.statement = {frames = "so, {text}", positive = "a {adjective} day", negative = "it's bad"}
        """,
    )
    assert sample_class_indices(grammar, grammar.rules) == {
        "so, a good day": POSITIVE,
        "so, a very good day": POSITIVE,
        "so, an ideal day": POSITIVE,
        "so, it's bad": NEGATIVE,
        "so, it is bad": NEGATIVE,
    }


def test_comparison_is_generated_once_for_each_target(tmp_path):
    grammar = write_and_load_grammar(tmp_path, 'target_rules.pair.positive_vs_negative = "{A} beats {B}"')
    assert sample_class_indices(grammar, grammar.target_rules) == {
        f" {TARGET_MARKER} beats acme": POSITIVE,
        f"acme beats {TARGET_MARKER} ": NEGATIVE,
    }


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('rules.a.positive = "{missing}"', "undefined slots .*: missing"),
        ('rules.a.happy = "yes"', "unknown label 'happy'"),
        ('rules.a.positive = "{a|b"', "unmatched '{'"),
        ('rules.a.positive = "a|b}"', "unmatched '}'"),
    ],
)
def test_invalid_rule_file_raises_error_with_cause(tmp_path, source, message):
    with pytest.raises(ValueError, match=message):
        write_and_load_grammar(tmp_path, source)


def test_code_mixed_language_is_not_loaded_as_topic(tmp_path):
    for stem in ("es", "es-targets", "es-en", "hi-en-targets"):
        (tmp_path / f"{stem}.toml").touch()
    assert list_languages(tmp_path) == ["es", "es-en", "hi-en"]
    with pytest.raises(ValueError, match="no rules for language 'hi'"):
        load_grammar("hi", tmp_path)


@pytest.mark.parametrize("language", list_languages())
def test_shipped_rules_generate_distinct_fully_expanded_sentences(language):
    sentences = generate_sentences(language, 1_000)
    assert len(dict(sentences)) == 1_000
    assert not [text for text, _ in sentences if re.search("[{}|\ue003-\ue005]", text)]
    for text, _ in generate_target_sentences(language, 1_000):
        assert f" {TARGET_MARKER} " in text
        assert not re.search("[{}|\ue004\ue005]", text)


def test_output_is_determined_by_seed():
    assert generate_sentences("en", 50, seed=1) == generate_sentences("en", 50, seed=1) != generate_sentences("en", 50)


def test_english_function_words_do_not_predict_class():
    sentences = [(text.lower().split(), get_class_index(label)) for text, label in generate_sentences("en", 20_000)]
    for word in ("the", "not", "no", "never", "but", "was", "i", "so"):
        class_counts = Counter(class_index for words, class_index in sentences if word in words)
        assert max(class_counts.values()) < 0.6 * class_counts.total(), (word, class_counts)


def test_label_probabilities_sum_to_one():
    assert [sum(label) for label in LABEL_PROBABILITIES.values()] == pytest.approx([1] * len(LABEL_PROBABILITIES))


def test_emoji_are_single_code_points_with_expected_classes():
    labels = load_emoji_labels()
    assert all(symbol.isascii() or len(symbol) == 1 for symbol in labels)
    class_indices = [get_class_index(labels[symbol]) for symbol in ("👎", ":(", "📅", "❤", ":)")]
    assert class_indices == [NEGATIVE, NEGATIVE, NEUTRAL, POSITIVE, POSITIVE]
