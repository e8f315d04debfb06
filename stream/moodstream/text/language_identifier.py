"""Identifies the language of a post that the base model refuses."""

import re

from py3langid import langid

from moodstream.text.cleaning import MENTION, URL, normalize_text

_NON_LINGUISTIC = re.compile(rf"{URL}|{MENTION}|#\w+|\bRT\b")


class LanguageIdentifier:
    """Chooses among all of its languages, so a post in an unrouted language is not assigned to a routed one."""

    def __init__(self) -> None:
        self._model = langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE)
        self.languages = frozenset(self._model.labels)

    def identify_language(self, text: str) -> str:
        """Returns an ISO 639 code, or "" for a text without letters."""
        text = _NON_LINGUISTIC.sub(" ", normalize_text(text)).lower()
        return str(self._model.classify(text)[0]) if any(map(str.isalpha, text)) else ""
