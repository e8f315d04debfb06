"""Samples distinct labelled sentences from a grammar. The output depends only on the rule files and the arguments."""

import random
import re
from collections.abc import Callable
from itertools import accumulate

from moodstream_build.grammar.labels import Probabilities
from moodstream_build.grammar.loading import Grammar, Rule, load_grammar
from moodstream_build.grammar.templates import SECOND_TARGET_MARKER, TARGET_MARKER, TEXT_MARKER, expand_choice

type LabelledSentence = tuple[str, Probabilities]

MAX_CONSECUTIVE_DUPLICATES = 2_000
UPPERCASE_PROBABILITY = 0.02
LOWERCASE_PROBABILITY = 0.28

_SENTENCE_START_PATTERN = re.compile(r"^\w|(?<=[.!?] )\w")


def generate_sentences(language: str, count: int, seed: int = 0) -> list[LabelledSentence]:
    """Returns `count` distinct texts with (negative, neutral, positive) probabilities; fewer if the rules run out."""
    grammar = load_grammar(language)
    return sample_sentences(grammar, grammar.rules, count, seed)


def generate_target_sentences(language: str, count: int, seed: int = 0) -> list[LabelledSentence]:
    """Like `generate_sentences`, but labels are toward the mention, which is `TARGET_MARKER` between spaces."""
    grammar = load_grammar(language)
    return sample_sentences(grammar, grammar.target_rules, count, seed)


def sample_sentences(grammar: Grammar, rules: list[Rule], count: int, seed: int) -> list[LabelledSentence]:
    """Samples a rule by weight, then one template of each of its classes, until `count` texts are distinct."""
    generator = random.Random(seed)
    cumulative_weights = list(accumulate(rule.weight for rule in rules))
    sentences: dict[str, Probabilities] = {}
    duplicate_count = 0
    while rules and len(sentences) < count and duplicate_count < MAX_CONSECUTIVE_DUPLICATES:
        [rule] = generator.choices(rules, cum_weights=cumulative_weights)
        for templates in rule.templates_by_class:
            entry = generator.choice(templates)
            body = expand_choice([entry.template], generator.random)
            text = expand_choice(rule.frames, generator.random).replace(TEXT_MARKER, body)
            variants = [text] if len(entry.labels) == 1 else _expand_comparison(text, grammar, generator.random)
            for variant, probabilities in zip(variants, entry.labels, strict=True):
                sentence = _format_sentence(variant, grammar, generator.random)
                duplicate_count = duplicate_count + 1 if sentence in sentences else 0
                sentences.setdefault(sentence, probabilities)
    return list(sentences.items())[:count]


def _expand_comparison(text: str, grammar: Grammar, draw_uniform: Callable[[], float]) -> list[str]:
    """Returns `text` with {A} as the target, then with {B}; a sampled brand replaces the other mention."""
    brand = expand_choice(grammar.brands, draw_uniform)
    return [
        text.replace(SECOND_TARGET_MARKER, brand),
        text.replace(TARGET_MARKER, brand).replace(SECOND_TARGET_MARKER, TARGET_MARKER),
    ]


def _format_sentence(text: str, grammar: Grammar, draw_uniform: Callable[[], float]) -> str:
    """Normalizes whitespace, applies the grammar's replacements, and samples the final punctuation and the case."""
    text = " ".join(text.split()).replace(" ,", ",").replace(" .", ".")
    for pattern, replacement in grammar.replacements:
        text = pattern.sub(replacement, text)
    if text[-1:].isalnum() or text.endswith(TARGET_MARKER):
        text += expand_choice(grammar.endings, draw_uniform)
    case_sample = draw_uniform()
    if case_sample < UPPERCASE_PROBABILITY:
        text = text.upper()
    elif case_sample < UPPERCASE_PROBABILITY + LOWERCASE_PROBABILITY:
        text = text.lower()
    else:
        text = _SENTENCE_START_PATTERN.sub(lambda match: match[0].upper(), text)
    return text.replace(TARGET_MARKER, f" {TARGET_MARKER} ").replace("  ", " ")
