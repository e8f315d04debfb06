"""Expands the behavioural suite's templates into test cases."""

import random
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Any

import orjson

from moodstream.bundle.schema import SENTIMENTS
from moodstream_build.datasets.examples import Example, Split, build_example
from moodstream_build.datasets.files import find_files, read_lines
from moodstream_build.datasets.mentions import build_target_example

FILLINGS_PER_TEMPLATE = 8
TERMS_PER_SWAP = 10

_DIRECTORY = Path(__file__).parent


@dataclass(frozen=True)
class Case:
    """All of `texts` must have the same label, which must be in `expected_labels`."""

    kind: str
    language: str
    texts: tuple[str, ...]
    expected_labels: tuple[str, ...]
    is_monotonic: bool = False
    """Whether the label's probability must also not fall from the first text to the last."""


def read_cases(split: Split) -> list[Case]:
    cases: list[Case] = []
    for path in find_files(_DIRECTORY / "languages", "*.toml"):
        suite = tomllib.loads(path.read_text("utf-8"))
        for test in suite["tests"]:
            expected_labels = tuple(test.get("expected", SENTIMENTS))
            is_monotonic = test.get("monotonic", False)
            templates = test.get("pairs") or [[template] for template in test["templates"]]
            for variants in _select_half(templates, split):
                text_groups = dict.fromkeys(_expand_template(variants, test, suite["slots"]))
                cases += (Case(test["kind"], path.stem, texts, expected_labels, is_monotonic) for texts in text_groups)
    return cases


def read_comparisons(split: Split) -> list[Example]:
    """Two target examples for each sentence: one for the praised brand, and one for the blamed brand."""
    suite = tomllib.loads((_DIRECTORY / "comparisons.toml").read_text("utf-8"))
    examples = []
    for template in _select_half(suite["templates"], split):
        praised, blamed = random.Random(template).sample(suite["brands"], 2)
        text = template.format(praised=praised, blamed=blamed)
        for brand, sentiment in ((praised, "positive"), (blamed, "negative")):
            examples.append(build_target_example(text, brand, SENTIMENTS.index(sentiment)))
    return examples


def read_hard_texts() -> list[Example]:
    return [build_example(row["text"], row["label"]) for row in map(orjson.loads, read_lines(_DIRECTORY, "*.jsonl"))]


def _select_half[Item](templates: Sequence[Item], split: Split) -> Sequence[Item]:
    return {"dev": templates[::2], "test": templates[1::2]}[split]


def _expand_template(
    variants: Sequence[str], test: Mapping[str, Any], slots: Mapping[str, Sequence[str]]
) -> Iterator[tuple[str, ...]]:
    """Yields each case's texts. The template is its own seed, so adding a template changes no other's fillings."""
    generator = random.Random(variants[0])

    def sample_slots() -> dict[str, str]:
        return {name: generator.choice(values) for name, values in slots.items()}

    if slot := test.get("swap"):
        for terms in batched(slots[slot], 1 if "expected" in test else TERMS_PER_SWAP):
            filling = sample_slots()
            yield tuple(variants[0].format_map(filling | {slot: term}) for term in terms)
    else:
        for _ in range(FILLINGS_PER_TEMPLATE):
            filling = sample_slots()
            yield tuple(variant.format_map(filling) for variant in variants)
