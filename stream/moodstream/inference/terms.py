"""Parses the definitions of tracked terms: `NAME`, or `NAME=ALIAS|ALIAS|...`."""

import re
import unicodedata
from collections.abc import Iterable
from json import detect_encoding
from pathlib import Path

from moodstream.errors import SettingsError

MAX_ALIAS_COUNT = 5000
MAX_ALIAS_LENGTH = 64
MAX_TERM_FILE_BYTES = 4 * 1024 * 1024

type Terms = dict[str, tuple[str, ...]]
"""Each term's aliases, by its lower-cased name, in order of definition."""

_COMMENT = re.compile(r"#+(?:\s|$)")  # without the space, it is a hashtag
_COLUMN_DELIMITER = re.compile(r"[,;](?![\s\d])|[^\s=|]\s*\t\s*[^\s=|]")


class TermError(SettingsError, ValueError):
    """An invalid term definition."""


def parse_terms(definitions: Iterable[str]) -> Terms:
    """Merges definitions that share a name. A name is an alias only if it has no `=`."""
    if isinstance(definitions, str | bytes):
        raise TypeError("track must be a list of term definitions, not a single string")
    aliases_by_name: dict[str, dict[str, None]] = {}
    alias_count = 0
    for definition in definitions:
        name, aliases = _parse_definition(definition)
        merged_aliases = aliases_by_name.setdefault(name, {})
        alias_count += len(set(aliases) - merged_aliases.keys())
        if alias_count > MAX_ALIAS_COUNT:
            raise TermError(f"the tracked terms exceed the limit of {MAX_ALIAS_COUNT:,} aliases at term {name!r}")
        merged_aliases.update(dict.fromkeys(aliases))
    return {name: tuple(aliases) for name, aliases in aliases_by_name.items()}


def normalize_term_name(name: str) -> str:
    return _normalize_alias(name).lower()


def read_term_file(path: Path) -> list[str]:
    """Returns the file's definitions, one for each line that is neither blank nor a `# comment`."""
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_TERM_FILE_BYTES + 1)
        if len(content) > MAX_TERM_FILE_BYTES:
            raise TermError(f"term file {path} exceeds the limit of {MAX_TERM_FILE_BYTES:,} bytes")
        lines = content.decode(detect_encoding(content)).splitlines()
    except OSError as error:
        raise TermError(f"can't read term file {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise TermError(f"term file {path} is not UTF-8; save it with that encoding") from None
    definitions = []
    for line_number, line in enumerate(lines, 1):
        try:
            if definition := _parse_line(line):
                _parse_definition(definition)
                definitions.append(definition)
        except TermError as error:
            raise TermError(f"{path}, line {line_number}: {error}") from None
    if not definitions:
        raise TermError(f"term file {path} defines no terms")
    return definitions


def _parse_line(line: str) -> str:
    """Removes what a spreadsheet adds to one column: delimiters of empty cells, and quotes."""
    line = line.strip().strip(",;\t \ufeff")
    if len(line) > 1 and line[0] == line[-1] == '"' and '"' not in line[1:-1].replace('""', ""):
        line = line[1:-1].replace('""', '"').strip()
    elif _COLUMN_DELIMITER.search(line) and not _COMMENT.match(line):
        raise TermError("found several columns; write one term a line, as NAME or NAME=ALIAS|ALIAS")
    return "" if _COMMENT.match(line) else line


def _parse_definition(definition: str) -> tuple[str, list[str]]:
    if not isinstance(definition, str):
        raise TypeError(f"a term definition must be str, not {type(definition).__name__}")
    name, separator, alias_list = definition.partition("=")
    name = _normalize_alias(name)
    aliases = list(filter(None, map(_normalize_alias, alias_list.split("|")))) if separator else [name]
    if not name or not aliases or "|" in name or "=" in alias_list:
        raise TermError(f"invalid term {definition[:80]!r}; expected NAME or NAME=ALIAS|ALIAS")
    for text in (name, *aliases):
        if len(text) > MAX_ALIAS_LENGTH:
            raise TermError(f"name or alias {text[:80]!r} exceeds the limit of {MAX_ALIAS_LENGTH} characters")
        if not text.isprintable() and any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
            raise TermError(f"name or alias {text!r} contains a control character or is not UTF-8")
    return name.lower(), aliases


def _normalize_alias(alias: str) -> str:
    # Text that is copied from a web page often has zero-width or direction marks at its ends.
    return " ".join(unicodedata.normalize("NFC", alias).strip("\u200b\u200e\u200f\u202a\u202c\u2066\u2069").split())
