"""Sentiment, valence and emotion scores for streams of tweets."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from moodstream.api import Scorer

__all__ = ["Scorer"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that commands which score nothing don't wait for NumPy.
    if name == "Scorer":
        from moodstream.api import Scorer

        return Scorer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
