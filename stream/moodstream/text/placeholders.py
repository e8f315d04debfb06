"""The cleaner of imported models, which receive each post as its author wrote it."""

import re

from moodstream.text.cleaning import MENTION, URL

_URL = re.compile(URL)
_MENTION = re.compile(MENTION)


class PlaceholderCleaner:
    """Replaces each mention and link, if the model was trained on placeholders for them."""

    def __init__(self, mention: str = "", link: str = "") -> None:
        self._mention, self._link = mention, link

    def __call__(self, text: str) -> str:
        if not text.isascii():
            text = text.encode(errors="ignore").decode()  # tokenizers raise on a lone surrogate
        if self._link:
            text = _URL.sub(lambda _: self._link, text)
        return _MENTION.sub(lambda _: self._mention, text) if self._mention else text
