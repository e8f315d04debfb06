"""How much each build trains."""

from dataclasses import dataclass, replace
from typing import Self

from moodstream.networks.asc import AscConfig
from moodstream.networks.compact import CompactConfig
from moodstream_build.asc.recipe import AscRecipe
from moodstream_build.codemixed.recipe import CodeMixedRecipe
from moodstream_build.compact.recipe import CompactRecipe, StudentRecipe
from moodstream_build.teacher.recipe import ENGLISH, LARGE_MULTILINGUAL, MULTILINGUAL, TeacherRecipe

_STUDENT_CONFIG = CompactConfig(vocabulary=65_000, word=64, width=64, dilations=(1, 3), hidden=192)
_TARGET_CONFIG = replace(_STUDENT_CONFIG, dilations=(1, 2, 4, 8), hidden=96)
_TINY_CONFIG = CompactConfig(vocabulary=3500, word=16, width=16, hidden=32)
_TINY_MAIN_SETS = ("affect-en", "affect-es", "semeval2017", "custom")


@dataclass(frozen=True)
class PresetOverrides:
    """The command line's changes to a preset."""

    english_base: str | None = None
    spanish_base: str | None = None
    base: str | None = None
    pair: str = "spanglish"
    epochs: int | None = None
    translator: str | None = None
    soft_labels: bool = False
    labeller: str = "teacher"


@dataclass(frozen=True)
class Preset:
    teachers: tuple[TeacherRecipe, ...]
    """The last is multilingual."""
    compact: CompactRecipe
    asc: AscRecipe
    codemixed: CodeMixedRecipe
    max_examples: int | None = None
    """In any split of a public set."""

    def apply_overrides(self, overrides: PresetOverrides) -> Self:
        *english_teachers, multilingual = self.teachers
        if overrides.english_base:
            english = next(
                iter(english_teachers), replace(multilingual, name=ENGLISH.name, languages=ENGLISH.languages)
            )
            english_teachers = [replace(english, base=overrides.english_base)]
        translators = (
            () if overrides.translator == "none" else (overrides.translator,) if overrides.translator else None
        )
        return replace(
            self,
            teachers=(*english_teachers, replace(multilingual, base=overrides.spanish_base or multilingual.base)),
            asc=replace(
                self.asc,
                labeller=overrides.labeller if overrides.soft_labels else None,
                translators=self.asc.translators if translators is None else translators,
            ),
            codemixed=replace(
                self.codemixed,
                base=overrides.base or self.codemixed.base,
                pair=overrides.pair,
                epochs=overrides.epochs or self.codemixed.epochs,
            ),
        )


def _shrink_teacher(recipe: TeacherRecipe) -> TeacherRecipe:
    """For a small encoder with random weights, on a few hundred texts."""
    passes = {name: 20.0 if name in _TINY_MAIN_SETS else 0.5 for name in recipe.passes}
    return replace(recipe, passes=passes, grammar_counts={"en": 30}, frozen_layers=0, learning_rate=1e-3)


_CPU = Preset(
    (ENGLISH, MULTILINGUAL),
    CompactRecipe(
        StudentRecipe(_STUDENT_CONFIG, 500_000, 100_000, epochs=8, gold_passes=0.3, batch_size=512),
        StudentRecipe(_TARGET_CONFIG, 100_000, 30_000, epochs=8, gold_passes=0.3, batch_size=512),
    ),
    AscRecipe(
        unlabelled=1_000_000, distant_examples=5000, gold_epochs=1.5, soft_labels=200_000, soft_epochs=1, batch_size=64
    ),
    CodeMixedRecipe(),
)
PRESETS = {
    "paper": Preset(
        (LARGE_MULTILINGUAL,),
        CompactRecipe(
            StudentRecipe(_STUDENT_CONFIG, 4_400_000, 400_000, epochs=8, batch_size=4096),
            StudentRecipe(
                _TARGET_CONFIG, 1_000_000, 150_000, epochs=10, gold_passes=1, gold_weight=2, word_dropout=0.25
            ),
        ),
        AscRecipe(batch_size=512),
        CodeMixedRecipe(),
    ),
    "cpu": _CPU,
    "gold": replace(
        _CPU,
        compact=CompactRecipe(
            StudentRecipe(_STUDENT_CONFIG, 0, 50_000, epochs=2, batch_size=256, word_dropout=0.4),
            StudentRecipe(_TARGET_CONFIG, 0, 15_000, epochs=2, batch_size=256, word_dropout=0.4),
        ),
    ),
    "tiny": Preset(
        (_shrink_teacher(ENGLISH), _shrink_teacher(MULTILINGUAL)),
        CompactRecipe(
            StudentRecipe(_TINY_CONFIG, 600, 20, epochs=6, batch_size=64, learning_rate=1e-2),
            StudentRecipe(_TINY_CONFIG, 100, 20, epochs=1, batch_size=64, learning_rate=1e-2),
        ),
        AscRecipe(
            AscConfig((500, 500), (12, 8), state=8, filters=4, emotions_hidden=16, voters=10),
            unlabelled=2000,
            distant_examples=32,
            gold_epochs=12,
            soft_labels=300,
            batch_size=64,
            learning_rate=0.1,
            head_epochs=0.1,
        ),
        CodeMixedRecipe(epochs=30, learning_rate=8e-4),
        max_examples=400,
    ),
}
