"""Trains the language classifier.

Each token's evidence comes from counts, and a small network classifies its sum. That network also sees each unsupported
language with the language's own words and counts left out, and enciphered text, so that it refuses unseen languages.
"""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from moodstream.networks.compact import EVIDENCE_RESOLUTION, CompactNetwork
from moodstream.text.vocabulary import OTHER_SCRIPT, WordTokenizer
from moodstream_build.compact.language_texts import (
    LanguageTexts,
    encipher_text,
    sample_span,
    write_in_other_script,
    write_in_persian_letters,
)
from moodstream_build.compact.vocabulary import Vocabulary
from moodstream_build.languages import LANGUAGES
from moodstream_build.training.loop import fit
from moodstream_build.training.sampling import Rows

UNMIXED_LANGUAGES = [code for code, language in LANGUAGES.items() if not language.components]
EVIDENCE_WIDTH = len(UNMIXED_LANGUAGES) + 6
UNSUPPORTED_CLASS = len(LANGUAGES)

_MAX_COUNTED_TEXTS = 300_000
_TEXTS_PER_WEIGHT = 60_000  # a language's training texts: this times the square root of its weight
_MAX_STEP_COUNT, _BATCH_SIZE = 5000, 512
_MAX_DEV_REFUSAL_RATES = {"en": 0.005, "es": 0.005}
_DEFAULT_MAX_DEV_REFUSAL_RATE = 0.018
_MIN_UNSUPPORTED_BIAS = -1.0  # however clean the dev tweets are, refusal gets only a little more likely

type Table = NDArray[np.float32]


def train_language_classifier(
    network: CompactNetwork, vocabulary: Vocabulary, texts: LanguageTexts, checkpoint: Path
) -> None:
    table, evidence, classes = _build_training_set(vocabulary, texts)
    classifier = network.judge.cpu()
    step_count = min(_MAX_STEP_COUNT, len(classes) // 10)
    batches = list(torch.randint(len(classes), (step_count, _BATCH_SIZE), generator=torch.Generator().manual_seed(0)))
    optimizer = torch.optim.AdamW(classifier.parameters(), lr=1e-2)
    fit(
        classifier,
        optimizer,
        batches,
        lambda rows: functional.cross_entropy(classifier(evidence[rows]), classes[rows]),
        checkpoint,
        log_count=2,
    )
    with torch.no_grad():
        network.evidence.weight.copy_(torch.from_numpy(table))
        thresholds = [_MIN_UNSUPPORTED_BIAS]
        for code, dev_texts in texts.dev.items():
            logits = classifier(torch.from_numpy(_sum_evidence(table, vocabulary.tokenizer, dev_texts)))
            margins = logits[:, UNSUPPORTED_CLASS] - logits[:, :UNSUPPORTED_CLASS].amax(1)
            thresholds.append(
                margins.quantile(1 - _MAX_DEV_REFUSAL_RATES.get(code, _DEFAULT_MAX_DEV_REFUSAL_RATE)).item()
            )
        classifier.get_parameter("layers.2.bias")[UNSUPPORTED_CLASS] -= max(thresholds)


def _build_training_set(vocabulary: Vocabulary, texts: LanguageTexts) -> tuple[Table, torch.Tensor, torch.Tensor]:
    """Returns the evidence table, and each example's summed evidence and class. No example's text was counted."""
    generator, tokens, tokenizer = random.Random(0), vocabulary.tokens, vocabulary.tokenizer

    def count_tokens(sample: Sequence[str]) -> Rows:
        return np.bincount(np.frombuffer(b"".join(tokenizer.encode(sample)), tokenizer.dtype), minlength=len(tokens))

    examples, counts = {}, []
    for code, language in LANGUAGES.items():
        sample = generator.sample(texts.supported[code], min(len(texts.supported[code]), _MAX_COUNTED_TEXTS))
        example_count = round(_TEXTS_PER_WEIGHT * language.weight**0.5)
        split = len(sample) if language.components else min(example_count, len(sample) // 3)
        examples[code] = sample[:split]
        if language.components:
            pairs = zip(*(examples[component][: example_count // 6] for component in language.components), strict=False)
            spans = ([sample_span(text, 3, generator) for text in pair] for pair in pairs)
            examples[code] += [" ".join(generator.sample(pair, len(pair))) for pair in spans]
        else:
            counts.append(count_tokens(sample[split:]))
    unsupported_counts = {code: count_tokens(sample[::2]) for code, sample in texts.unsupported.items()}
    table = _build_evidence_table(tokens, counts, unsupported_counts)

    groups = []
    for class_index, (code, language) in enumerate(LANGUAGES.items()):
        sample = examples[code]
        # A span of a mixed post may not be mixed. Posts without words count as the first language.
        short_texts = (
            [] if language.components else [sample_span(text, 1, generator) for text in sample[: len(sample) // 4]]
        )
        wordless = [
            " ".join(word for word in text.split() if not any(map(str.isalpha, word))) for text in sample[:2000]
        ]
        groups.append(
            (class_index, _sum_evidence(table, tokenizer, sample + short_texts + wordless * (class_index == 0)))
        )
    sources = [text for sample in (*examples.values(), *texts.unsupported.values()) for text in sample[:500]]
    invented = [encipher_text(text, generator) for text in sources]
    invented += [write_in_other_script(text, generator) for text in examples["en"][:1500]]
    invented += [write_in_persian_letters(text, generator) for text in examples["ar"][:2500]]
    groups.append((UNSUPPORTED_CLASS, _sum_evidence(table, tokenizer, invented)))
    for code, sample in texts.unsupported.items():
        sample = sample[1::2]
        groups.append(
            (
                UNSUPPORTED_CLASS,
                _sum_evidence(table, tokenizer, sample + [sample_span(text, 3, generator) for text in sample[::3]]),
            )
        )
        unseen_table = _build_evidence_table(
            tokens, counts, {key: value for key, value in unsupported_counts.items() if key != code}
        )
        groups.append(
            (
                UNSUPPORTED_CLASS,
                _sum_evidence(unseen_table, _hide_words(vocabulary, unsupported_counts[code], counts), sample),
            )
        )
    classes = torch.cat([torch.full([len(sums)], class_index) for class_index, sums in groups])
    return table, torch.from_numpy(np.concatenate([sums for _, sums in groups])), classes


def _hide_words(vocabulary: Vocabulary, language_counts: Rows, supported_counts: Sequence[Rows]) -> WordTokenizer:
    """A tokenizer that lacks the words which are in the vocabulary only because of one unsupported language."""
    is_hidden = language_counts > np.sum(supported_counts, 0) / 2
    tokens = [
        f"<hidden {index}>" if is_hidden[index] and token.isalpha() and len(token) > 1 else token
        for index, token in enumerate(vocabulary.tokens)
    ]
    return Vocabulary(tokens, vocabulary.aliases).tokenizer


def _sum_evidence(table: Table, tokenizer: WordTokenizer, texts: Sequence[str]) -> Table:
    rows = [row or bytes(tokenizer.dtype.itemsize) for row in tokenizer.encode(texts)]
    starts = np.cumsum([0, *map(len, rows[:-1])]) // tokenizer.dtype.itemsize
    return np.add.reduceat(table[np.frombuffer(b"".join(rows), tokenizer.dtype)], starts)


def _build_evidence_table(tokens: Sequence[str], supported: Sequence[Rows], unsupported: Mapping[str, Rows]) -> Table:
    def compute_frequencies(counts: Sequence[Rows]) -> NDArray[np.float64]:
        """Discounted, since one occurrence in a small sample is weak evidence."""
        return np.array([np.maximum(row - 0.8, 0) / max(int(row.sum()), 1) + 2e-7 for row in counts])

    frequencies, other = compute_frequencies(supported), compute_frequencies(list(unsupported.values())).max(0)
    highest, total = frequencies.max(0), frequencies.sum(0) + other + 1e-5
    is_rare = np.array([token.startswith("<rare") for token in tokens])
    is_word = np.array([token[0].isalpha() and token.replace("'", "").isalpha() for token in tokens])
    is_script = np.array([token == OTHER_SCRIPT for token in tokens])
    columns = [
        is_word | is_script,
        *(is_word * frequencies / total),
        is_word * other / total,
        is_word * np.clip(np.log(highest / 1e-5) / 5, -1, 1) * (np.array(list(map(len, tokens))) > 2),
        (is_word | is_rare) * np.clip(np.log(highest / other) / 4, -1.5, 0.5),
        is_rare,
        is_script,
    ]
    return np.asarray((np.stack(columns, 1) * EVIDENCE_RESOLUTION).round() / EVIDENCE_RESOLUTION, np.float32)
