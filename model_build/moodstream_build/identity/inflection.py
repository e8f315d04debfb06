"""Generates a term's inflections, clitic forms and spelling variants."""

import re
import unicodedata

# The first matching pattern applies: each space-separated suffix replaces the match.
_SUFFIX_RULES = {
    "en": [("$", "s")],
    "es": [
        ("o$", "a os as"),
        ("és$", "esa eses esas"),
        ("(?<=[aeé])$", "s"),
        ("(?<=[íú])$", "s es"),
        ("(?<=al)$", "es"),
        ("z$", "za ces zas"),
        ("(?<=y)$", "s"),
        ("$", "a es as"),
    ],
    "pt": [
        ("o(?<!ão)$", "a os as"),
        ("ão$", "ã ãos ães ões ãs"),
        ("ês$", "esa eses esas"),
        ("eu$", "eus eia eias"),
        ("ol$", "ola óis olas"),
        ("al$", "ais"),
        ("(?<=[rz])$", "es"),
        ("$", "s"),
    ],
    "fr": [
        ("(?<=[eé]n|on)$", "s ne nes"),
        ("(?<=el)$", "s le les"),
        ("er$", "ers ère ères"),
        ("f$", "fs ve ves"),
        ("(?<=s)$", "e es"),
        ("(?<=[eoè])$", "s"),
        ("$", "s e es"),
    ],
    "de": [("(?<=er)$", "n in innen"), ("e$", "en in innen"), ("$", "e er en es em")],
    "it": [
        ("(?<=[cg])o$", "a i hi he"),
        ("io$", "ia i ie"),
        ("o$", "a i e"),
        ("(?<=[cg])a$", "he"),
        ("a$", "i e"),
        ("e$", "i"),
    ],
    "ar": [("$", "ة ون ين ات")],
    "hi-en": [("(?<=i)$", "s yo yon"), ("$", "s o on")],
}
_ELIDED_PREFIXES = {"fr": ("l'", "d'"), "it": ("l'", "d'", "dell'", "all'")}
_HAMZA_TABLE = str.maketrans("أإآ", "ااا")


def inflect_lemma(lemma: str, language: str) -> list[str]:
    """Returns `lemma` and its forms for gender, number and case."""
    for pattern, suffixes in _SUFFIX_RULES[language]:
        if match := re.search(pattern, lemma):
            return [lemma, *(lemma[: match.start()] + suffix for suffix in suffixes.split())]
    return [lemma]


def attach_clitics(term: str, language: str) -> list[str]:
    """Returns `term`, and `term` with each article, conjunction or preposition that joins its first run."""
    if language == "ar":
        return [term, f"و{term}", f"ب{term}", f"ل{term[1:]}" if term.startswith("ال") else f"ل{term}"]
    prefixes = _ELIDED_PREFIXES.get(language, ()) if starts_with_vowel(term) else ()
    return [term, *(prefix + term for prefix in prefixes)]


def starts_with_vowel(term: str) -> bool:
    return unicodedata.normalize("NFD", term)[0].lower() in "aeiou"


def generate_spellings(term: str) -> list[str]:
    """Returns `term` as written, without hamza or diacritics, with heh for teh marbuta, and with spaces for hyphens."""
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", term.translate(_HAMZA_TABLE)))
    unaccented = unicodedata.normalize("NFC", unaccented)
    spellings = dict.fromkeys([term, unaccented, unaccented.replace("ة", "ه")])
    return [variant for spelling in spellings for variant in dict.fromkeys([spelling, spelling.replace("-", " ")])]
