"""Combines the lexicons, the derived lists and the exclusion lists into one alias table."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from moodstream_build.identity import sources
from moodstream_build.identity.inflection import attach_clitics, generate_spellings, inflect_lemma, starts_with_vowel
from moodstream_build.identity.lexicon import (
    GROUP,
    LOCATION,
    MAX_KEY_RUNS,
    NAME,
    Lexicon,
    normalize_text,
    parse_terms,
    read_lexicons,
    split_key,
)

MEASURED_EXCLUSIONS_PATH = Path(__file__).with_name("exclusions") / "measured.txt"
REVIEWED_EXCLUSIONS_PATH = MEASURED_EXCLUSIONS_PATH.with_name("reviewed.txt")

_KEY_PATTERN = re.compile(r"[^\W\d_]+(?:[' .+&-]+[^\W\d_]*)*")


def load_aliases() -> dict[str, str]:
    """Maps normalized words and phrases to space-separated replacement tokens.

    A key has at most `MAX_KEY_RUNS` runs, and its value has no more tokens than that. The longest key must take
    precedence, and a replacement must not be looked up again.
    """
    lexicons = read_lexicons()
    excluded_keys = read_exclusions(MEASURED_EXCLUSIONS_PATH) | read_exclusions(REVIEWED_EXCLUSIONS_PATH)
    aliases = {key: token for key, token in collect_candidates(lexicons).items() if key not in excluded_keys}
    gender = {
        normalize_text(word): normalize_text(alias) for lexicon in lexicons for word, alias in lexicon.gender.items()
    }
    # A representative word that is also a name must stay a word, to equal its counterpart's replacement.
    for word in gender.values():
        aliases.pop(word, None)
    aliases |= gender
    aliases |= dict(_generate_article_aliases(generate_group_keys(_get_english_lexicon(lexicons)), aliases))
    for lexicon in lexicons:
        for phrase, replacement in lexicon.phrases.items():
            tokens = normalize_text(replacement).split()
            aliases[normalize_text(phrase)] = " ".join(gender.get(token, token) for token in tokens)
    return aliases


def collect_candidates(lexicons: list[Lexicon]) -> dict[str, str]:
    """Returns every key's class token, before exclusions. A key in two classes takes the later one below."""
    populations = sources.read_state_and_city_populations()
    major_cities = [city for city, population in populations.items() if population >= sources.MAJOR_CITY_POPULATION]
    candidates = dict.fromkeys(generate_keys(populations), LOCATION)
    candidates |= dict.fromkeys(generate_keys(sources.read_personal_names()), NAME)
    candidates |= dict.fromkeys(generate_keys(major_cities), LOCATION)
    for lexicon in lexicons:
        candidates |= dict.fromkeys(generate_keys(lexicon.names, lexicon.language), NAME)
    for lexicon in lexicons:
        candidates |= dict.fromkeys(generate_group_keys(lexicon), GROUP)
    for lexicon in lexicons:
        locations = sources.read_countries(lexicon.language) + lexicon.locations
        candidates |= dict.fromkeys(generate_keys(locations, lexicon.language), LOCATION)
    # An English demonym can be a country in another language, as "Argentine" is in French.
    candidates |= dict.fromkeys(generate_group_keys(_get_english_lexicon(lexicons)), GROUP)
    return candidates


def generate_group_keys(lexicon: Lexicon) -> list[str]:
    forms = [form for lemma in lexicon.inflected_groups for form in inflect_lemma(lemma, lexicon.language)]
    forms += lexicon.groups
    if lexicon.language == "ar":
        forms += [f"ال{form}" for form in forms]
    return generate_keys(forms, lexicon.language)


def generate_keys(terms: Iterable[str], language: str = "en") -> list[str]:
    """Returns the normalized spellings of `terms`, with their clitic forms in `language`."""
    keys = (
        normalize_text(spelling)
        for term in terms
        for form in attach_clitics(term, language)
        for spelling in generate_spellings(form)
    )
    return [key for key in keys if _KEY_PATTERN.fullmatch(key) and len(split_key(key)) <= MAX_KEY_RUNS]


def read_exclusions(path: Path) -> set[str]:
    """Reads a term list. A line that starts with `#` is a comment."""
    lines = [line for line in path.read_text("utf-8").splitlines() if not line.startswith("#")]
    return {normalize_text(key) for line in lines for key in parse_terms(line)}


def _get_english_lexicon(lexicons: list[Lexicon]) -> Lexicon:
    return next(lexicon for lexicon in lexicons if lexicon.language == "en")


def _generate_article_aliases(group_keys: list[str], aliases: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Replaces "an" with "a" before a group, so that the article does not identify the group."""
    for key in group_keys:
        takes_an = starts_with_vowel(key) or key.startswith("lgb")
        if takes_an and aliases.get(key) == GROUP and len(split_key(key)) < MAX_KEY_RUNS:
            yield f"an {key}", f"a {GROUP}"
