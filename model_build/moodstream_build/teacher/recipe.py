"""What a teacher starts from, and trains on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from moodstream_build.datasets.registry import DATASET_LANGUAGES
from moodstream_build.languages import LANGUAGES
from moodstream_build.training.labelled_sets import CUSTOM_SET


@dataclass(frozen=True)
class TeacherRecipe:
    name: str
    base: str
    languages: tuple[str, ...]
    passes: dict[str, float]
    """Over each data set; fractional passes take a sample."""
    grammar_counts: dict[str, int]
    """Rule-labelled sentences by language. A third as many have a target."""
    frozen_layers: int = 3
    learning_rate: float = 4e-5
    batch_size: int = 32


def find_teacher(teachers: Sequence[TeacherRecipe], language: str) -> TeacherRecipe:
    """The first that lists `language`."""
    return next(teacher for teacher in teachers if language in teacher.languages)


GOLD_PASSES = {
    "affect-en": 4,
    "affect-es": 4,
    "affect-ar": 3,
    CUSTOM_SET: 4,
    "semeval2017": 2,
    "monkeylearn": 0.7,
    "dynasent-1": 0.8,
    "dynasent-2": 2,
    "finance": 1.5,
    "goemotions": 0.3,
    "spanglish": 1.5,
    "hinglish": 1.5,
    "arsarcasm": 1.5,
    "afrisenti-pt": 2,
    "sb10k": 2,
    "potts": 1,
    "deft2017": 2,
    "sentipolc": 2,
    **{f"umsab-{name}": 4 for name in ("arabic", "french", "german", "hindi", "italian", "portuguese")},
    "target-semeval2017": 1.5,
    "target-dong": 3,
    "target-twitter2015": 2,
    "target-twitter2017": 3,
    "target-mams": 1,
    "target-newsmtsc": 1.5,
    "target-sentfin": 1,
    "target-monkeylearn": 0.7,
}
LARGE_MULTILINGUAL = TeacherRecipe(
    name="teacher",
    base="FacebookAI/xlm-roberta-large",
    languages=tuple(LANGUAGES),
    passes=GOLD_PASSES,
    grammar_counts=dict.fromkeys(LANGUAGES, 2400) | {"en": 45_000},
    frozen_layers=0,
    batch_size=192,
)
# For a CPU: base-size encoders, on about a tenth of the examples each.
ENGLISH = TeacherRecipe(
    name="teacher-en",
    base="FacebookAI/roberta-base",
    languages=("en",),
    passes={
        name: passes * (0.75 if name in ("affect-en", CUSTOM_SET) else 0.15)
        for name, passes in GOLD_PASSES.items()
        if DATASET_LANGUAGES.get(name, "en") == "en"
    },
    grammar_counts={"en": 9000},
)
MULTILINGUAL = replace(
    ENGLISH,
    name="teacher",
    base="FacebookAI/xlm-roberta-base",
    languages=tuple(LANGUAGES),
    passes={
        name: passes * (0.05 if DATASET_LANGUAGES.get(name) == "en" else 0.5) for name, passes in GOLD_PASSES.items()
    },
    grammar_counts=dict.fromkeys(LANGUAGES, 600),
)
