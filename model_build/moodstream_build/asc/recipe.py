"""The hyperparameters of Amobee's system, and the names of its intermediate files."""

from dataclasses import dataclass, field

from moodstream.networks.asc import AscConfig

CORPUS_FILE = "ids.npy"
KEYWORDS_FILE = "keywords.json"


def get_vectors_filename(name: str) -> str:
    """`name` is one of EMBEDDINGS or, for tags, a cleaning."""
    return f"vectors-{name}.npy"


@dataclass(frozen=True)
class AscRecipe:
    """The defaults are the paper's where it states them, and were chosen on dev where it does not."""

    config: AscConfig = field(default_factory=AscConfig)
    unlabelled: int = 200_000_000
    embedding_epochs: int = 4
    distant_examples: int = 2_000_000
    """The maximum number of tweets with an emotion's keywords. As many without them are added."""
    distant_epochs: tuple[int, int] = (1, 6)
    """With the word vectors frozen, then unfrozen."""
    gold_epochs: float = 3
    labeller: str | None = None
    """`teacher` or `compact`, to distil that model as a substitute for the paper's 200 million unlabelled tweets."""
    soft_labels: int = 200_000_000
    soft_epochs: int = 3
    batch_size: int = 256
    learning_rate: float = 0.01
    head_epochs: float = 1.0
    """As a fraction of the paper's epochs."""
    translators: tuple[str, ...] = ("Helsinki-NLP/opus-mt-es-en", "google/flan-t5-base")
    """The first that can be downloaded is used."""
