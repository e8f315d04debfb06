"""Loads a language's rule files: `rules/LANGUAGE.toml` and every `rules/LANGUAGE-TOPIC.toml`.

A topic has three or more characters, so `es-en.toml` is a language and not a topic of `es`. Every table is optional,
and a language's files share their slots. A value is a string of alternatives, separated by newlines or `|`;
`templates.py` has their syntax. An alternative that is listed twice is sampled twice as often.

    [slots]                     # slots of the same name in several files are concatenated
    good = "great | {really|so} nice"
    ending = ". | . | ! |"      # required: appended to a sentence that has no final punctuation
    brand = "Acme | @globex"    # required by target rules: replaces the mention that is not the target

    [spellings]                 # a word of any template -> its spellings
    "isn't" = "isn't | is not | isnt"

    [replacements]              # regular expression -> replacement, applied to each expanded sentence
    '\\ba (?=[aeio])' = "an "

    [rules.NAME]                # one construction; its classes are sampled equally often
    weight = 2                  # relative sampling frequency, 1 by default; 0 defines slots only
    frames = "{text} | honestly, {text}"    # optional wrappers that preserve the label
    positive = "the {thing} is {good}"      # any key of LABEL_PROBABILITIES; also the slot {NAME.positive}

    [target_rules.NAME]         # the label is the sentiment toward the mention {A}
    negative = "{A} lost my bag"
    positive_vs_negative = "{A} beats {B}"  # generated twice: with {A} as the target, then with {B}
"""

import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from moodstream_build.grammar.labels import Probabilities, get_class_index, get_probabilities
from moodstream_build.grammar.templates import Template, TemplateParser

RULES_DIRECTORY = Path(__file__).parent / "rules"
EMOJI_PATH = Path(__file__).parent / "emoji.toml"

_FILE_STEM_PATTERN = re.compile(r"(?P<language>[a-z]{2}(-[a-z]{2})?)(-[\w-]{3,})?")


@dataclass(frozen=True)
class LabelledTemplate:
    template: Template
    labels: tuple[Probabilities, ...]  # two for a comparison: toward {A}, then toward {B}


@dataclass(frozen=True)
class Rule:
    weight: float
    frames: list[Template]
    templates_by_class: list[list[LabelledTemplate]]


@dataclass(frozen=True)
class Grammar:
    rules: list[Rule]
    target_rules: list[Rule]
    endings: list[Template]
    brands: list[Template]
    replacements: list[tuple[re.Pattern[str], str]]


def list_languages(rules_directory: Path = RULES_DIRECTORY) -> list[str]:
    return sorted(_group_paths_by_language(rules_directory))


def load_grammar(language: str, rules_directory: Path = RULES_DIRECTORY) -> Grammar:
    """Raises `ValueError` for a language without files, an undefined slot, an unknown label or an unmatched brace."""
    paths = _group_paths_by_language(rules_directory).get(language)
    if not paths:
        raise ValueError(f"no rules for language {language!r}; available: {', '.join(list_languages(rules_directory))}")
    documents = [tomllib.loads(path.read_text(encoding="utf-8")) for path in paths]

    def list_entries(table_name: str) -> list[tuple[str, Any]]:
        return [entry for document in documents for entry in document.get(table_name, {}).items()]

    parser = TemplateParser(dict(list_entries("spellings")))
    for name, source in list_entries("slots"):
        parser.slots[name] += parser.parse_alternatives(source)
    rules = [_parse_rule(name, table, parser) for name, table in list_entries("rules")]
    target_rules = [_parse_rule(name, table, parser) for name, table in list_entries("target_rules")]
    grammar = Grammar(
        rules=rules,
        target_rules=target_rules,
        endings=parser.slots["ending"],
        brands=parser.slots["brand"] if target_rules else [],
        replacements=[(re.compile(pattern), replacement) for pattern, replacement in list_entries("replacements")],
    )
    if undefined_slots := parser.list_undefined_slots():
        raise ValueError(f"undefined slots in the rules for {language!r}: {', '.join(undefined_slots)}")
    return grammar


def load_emoji_labels() -> dict[str, Probabilities]:
    """Returns the label of each emoji (a single code point) and emoticon when it is a post's entire text."""
    document = tomllib.loads(EMOJI_PATH.read_text(encoding="utf-8"))
    return {
        symbol: get_probabilities(label)
        for table in document.values()
        for label, symbols in table.items()
        for symbol in symbols.split()
    }


def _group_paths_by_language(rules_directory: Path) -> dict[str, list[Path]]:
    paths_by_language = defaultdict(list)
    for path in sorted(rules_directory.glob("*.toml")):
        match = _FILE_STEM_PATTERN.fullmatch(path.stem)
        if match is None:
            raise ValueError(f"rule file {path.name!r} must be named LANGUAGE.toml or LANGUAGE-TOPIC.toml")
        paths_by_language[match["language"]].append(path)
    return paths_by_language


def _parse_rule(name: str, table: dict[str, Any], parser: TemplateParser) -> Rule:
    """Also defines the slot `name.key` for each label key in `table`."""
    templates_by_class: defaultdict[tuple[int, ...], list[LabelledTemplate]] = defaultdict(list)
    for key, source in table.items():
        if key in ("weight", "frames"):
            continue
        labels = tuple(map(get_probabilities, key.split("_vs_")))
        templates = parser.parse_alternatives(source)
        parser.slots[f"{name}.{key}"] += templates
        class_indices = tuple(map(get_class_index, labels))
        templates_by_class[class_indices] += [LabelledTemplate(template, labels) for template in templates]
    frames = parser.parse_alternatives(table.get("frames", "{text}"))
    return Rule(table.get("weight", 1), frames, list(templates_by_class.values()))
