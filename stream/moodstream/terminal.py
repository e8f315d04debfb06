"""Displays untrusted text on a terminal."""

from rich.text import Text


def to_plain_text(text: str, style: str = "") -> Text:
    """Replaces control characters, so that `text` acts neither as markup nor as an escape sequence."""
    return Text("".join(character if character.isprintable() else " " for character in text), style)
