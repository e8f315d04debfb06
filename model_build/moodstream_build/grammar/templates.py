"""Parses and expands templates: `{name}` is a slot reference, and `{a|b|}` is an inline choice, which may nest."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

# A template is a sequence of literals and choices. A choice is a list of templates, sampled uniformly.
type Template = tuple[str | list[Template], ...]

TARGET_MARKER = "\ue003"
SECOND_TARGET_MARKER = "\ue004"
TEXT_MARKER = "\ue005"

_RESERVED_SLOTS = {"A": TARGET_MARKER, "B": SECOND_TARGET_MARKER, "text": TEXT_MARKER}
_TOKEN_PATTERN = re.compile(r"\{[^{}|]*\}|[{}|]|[^{}|]+")
_SEPARATOR_PATTERN = re.compile(r"(?: |(?<= ))\|(?: |$)")
_WORD_PATTERN = re.compile(r"([\w']+)")


class TemplateParser:
    """Parses the templates of one language. A slot may be referenced before it is defined."""

    def __init__(self, spellings: Mapping[str, str]) -> None:
        self.slots: defaultdict[str, list[Template]] = defaultdict(list)
        self._spellings: dict[str, list[Template]] = {
            word: [(spelling.strip(),) for spelling in source.split("|")] for word, source in spellings.items()
        }

    def parse_alternatives(self, source: str) -> list[Template]:
        """Returns one template for each alternative in `source`; newlines and top-level `|` separate them."""
        alternatives = []
        for line in filter(str.strip, source.splitlines()):
            tokens = iter(_TOKEN_PATTERN.findall(_SEPARATOR_PATTERN.sub("|", line.strip()) + "}"))
            try:
                alternatives += self._parse_choice(tokens)
                if next(tokens, None) is not None:
                    raise ValueError("unmatched '}'")
            except ValueError as error:
                raise ValueError(f"{error} in template {line!r}") from None
        return alternatives

    def list_undefined_slots(self) -> list[str]:
        return sorted(name for name, alternatives in self.slots.items() if not alternatives)

    def _parse_choice(self, tokens: Iterator[str]) -> list[Template]:
        """Consumes `tokens` through the `}` that closes the current choice."""
        alternatives: list[list[str | list[Template]]] = [[]]
        for token in tokens:
            if token == "}":
                return [tuple(parts) for parts in alternatives]
            if token == "|":
                alternatives.append([])
            elif token == "{":
                alternatives[-1].append(self._parse_choice(tokens))
            elif token.startswith("{"):
                name = token[1:-1]
                alternatives[-1].append(_RESERVED_SLOTS.get(name) or self.slots[name])
            else:
                alternatives[-1] += self._parse_literal(token)
        raise ValueError("unmatched '{'")

    def _parse_literal(self, literal: str) -> list[str | list[Template]]:
        """Splits `literal` at each word that has alternative spellings, which becomes a choice."""
        parts: list[str | list[Template]] = []
        for word in _WORD_PATTERN.split(literal):
            if word in self._spellings:
                parts.append(self._spellings[word])
            elif parts and isinstance(parts[-1], str):
                parts[-1] += word
            else:
                parts.append(word)
        return parts


def expand_choice(alternatives: list[Template], draw_uniform: Callable[[], float]) -> str:
    """Samples one of `alternatives` and expands it recursively. `draw_uniform` returns a float in [0, 1)."""
    text = ""
    for part in alternatives[int(draw_uniform() * len(alternatives))]:
        text += part if isinstance(part, str) else expand_choice(part, draw_uniform)
    return text
