"""The size of the compact model, and how much it trains."""

from dataclasses import dataclass

from moodstream.networks.compact import CompactConfig


@dataclass(frozen=True)
class StudentRecipe:
    config: CompactConfig
    teacher_label_count: int
    """Over all languages. With 0, the student learns from gold and rule labels alone."""
    grammar_count: int
    """Rule-labelled English sentences. Each other language gets a twentieth as many."""
    epochs: int
    gold_passes: float = 0.5
    """In each epoch, as a multiple of the teacher's passes over each set."""
    gold_weight: float = 0.7
    sentiment_weight: float = 1.5
    batch_size: int = 2048
    learning_rate: float = 5e-3
    word_dropout: float = 0.1


@dataclass(frozen=True)
class CompactRecipe:
    student: StudentRecipe
    target_student: StudentRecipe
