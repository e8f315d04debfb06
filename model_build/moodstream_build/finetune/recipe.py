"""The fine-tuning hyperparameters of each architecture."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FinetuneRecipe:
    epochs: int
    batch_size: int
    learning_rate: float
    replay_batch_size: int
    """Synthetic posts in each step, on which the network must keep its original outputs."""
    replay_weight: float
    labelled_noise_rate: float = 0.0
    """The mean fraction of a labelled post's tokens that are replaced at random, against overfitting."""
    replay_noise_rate: float = 0.0
    """The same for a synthetic post, so that replay covers the vocabulary."""
    word_learning_rate: float = 0.0
    """For `compact`'s word vectors, as a fraction of their standard deviation."""
    trained_layer_count: int = 0
    """The number of a transformer's top layers that are not frozen."""


_COMPACT_RECIPE = FinetuneRecipe(
    epochs=12,
    batch_size=32,
    learning_rate=2e-3,
    replay_batch_size=64,
    replay_weight=4.0,
    labelled_noise_rate=0.1,
    replay_noise_rate=0.5,
    word_learning_rate=0.01,
)
_TRANSFORMER_RECIPE = FinetuneRecipe(
    epochs=2, batch_size=16, learning_rate=4e-5, replay_batch_size=8, replay_weight=1.0, trained_layer_count=4
)
RECIPES = {"compact": _COMPACT_RECIPE, **dict.fromkeys(("teacher", "codemixed", "classifier"), _TRANSFORMER_RECIPE)}
