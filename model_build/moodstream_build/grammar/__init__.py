"""Generates rule-labelled training sentences from the TOML files in `rules/`; `loading.py` documents their format."""

from moodstream_build.grammar.generation import generate_sentences, generate_target_sentences
from moodstream_build.grammar.loading import list_languages, load_emoji_labels
from moodstream_build.grammar.templates import TARGET_MARKER

__all__ = ["TARGET_MARKER", "generate_sentences", "generate_target_sentences", "list_languages", "load_emoji_labels"]
