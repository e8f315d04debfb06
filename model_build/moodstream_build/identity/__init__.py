"""Aliases that make scores invariant to the group, person, location or gender that a text names."""

from moodstream_build.identity.aliases import load_aliases
from moodstream_build.identity.lexicon import CLASS_TOKENS, GROUP, LOCATION, NAME

__all__ = ["CLASS_TOKENS", "GROUP", "LOCATION", "NAME", "load_aliases"]
