"""Reads `lexicons/LANGUAGE.toml`.

A term list is a string of whitespace-separated terms, with `_` for a space inside a phrase. Every field is optional:

- `inflected_groups`: lemmas that `inflection.py` inflects. `groups`: forms that take no suffix.
- `locations`, `names`: additions to the derived lists. The frequency check never excludes them.
- `exceptions`: phrases that map to themselves, because they contain a listed word in another sense.
- `contexts`: each of `words` becomes `token` only inside one of `templates`.
- `gender`: a representative word, and the words that it replaces.
"""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

GROUP, LOCATION, NAME = CLASS_TOKENS = ("<group>", "<location>", "<name>")
LEXICON_DIRECTORY = Path(__file__).with_name("lexicons")
MAX_KEY_RUNS = 3

_ACCENT_TABLE = str.maketrans("áéíóúüñ’", "aeiouun'")
_RUN_PATTERN = re.compile(r"\w+(?:'\w+)*|\S")


@dataclass(frozen=True)
class Lexicon:
    language: str
    inflected_groups: list[str]
    groups: list[str]
    locations: list[str]
    names: list[str]
    phrases: dict[str, str]
    """Exceptions and contexts, with their replacements."""
    gender: dict[str, str]


def normalize_text(text: str) -> str:
    """Folds case and accents as the tokenizer does, and preserves the length of `text`."""
    return text.replace("İ", "i").lower().translate(_ACCENT_TABLE)


def split_key(key: str) -> list[str]:
    """Returns the tokenizer runs of `key`."""
    return _RUN_PATTERN.findall(key)


def parse_terms(text: str) -> list[str]:
    return [term.replace("_", " ") for term in text.split()]


def read_lexicons() -> list[Lexicon]:
    return [_read_lexicon(path) for path in sorted(LEXICON_DIRECTORY.glob("*.toml"))]


def _read_lexicon(path: Path) -> Lexicon:
    fields = tomllib.loads(path.read_text("utf-8"))
    phrases = {
        template.format(word): template.format(context["token"])
        for context in fields.get("contexts", [])
        for word in parse_terms(context["words"])
        for template in parse_terms(context["templates"])
    }
    phrases |= {phrase: " ".join(split_key(phrase)) for phrase in parse_terms(fields.get("exceptions", ""))}
    return Lexicon(
        language=path.stem,
        inflected_groups=parse_terms(fields.get("inflected_groups", "")),
        groups=parse_terms(fields.get("groups", "")),
        locations=parse_terms(fields.get("locations", "")),
        names=parse_terms(fields.get("names", "")),
        phrases=phrases,
        gender={word: alias for alias, words in fields.get("gender", {}).items() for word in parse_terms(words)},
    )
