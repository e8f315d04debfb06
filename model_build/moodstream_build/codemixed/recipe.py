"""The hyperparameters of Palomino and Ochoa's model."""

from dataclasses import dataclass

MAX_SEQUENCE_LENGTH = 70
BATCH_SIZE = 16
WEIGHT_DECAY = 0.01
PAIR_LANGUAGES = {"spanglish": ("es", "es-en"), "hinglish": ("hi-en",)}


@dataclass(frozen=True)
class CodeMixedRecipe:
    base: str = "nlptown/bert-base-multilingual-uncased-sentiment"
    pair: str = "spanglish"
    cleaning: str = "keeping"
    """`none`, the paper's `rules`, or those rules `keeping` hashtags and emoji as words."""
    ulmfit: bool = True
    epochs: int = 1
    learning_rate: float = 5e-5
    """Of the encoder's middle layers. Without ULMFiT, of every layer."""
