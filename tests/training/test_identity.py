import pytest

from moodstream_build.identity import CLASS_TOKENS, GROUP, LOCATION, NAME, load_aliases
from moodstream_build.identity.audit import count_cases, is_ordinary_word
from moodstream_build.identity.inflection import inflect_lemma
from moodstream_build.identity.lexicon import MAX_KEY_RUNS, normalize_text, parse_terms, split_key


@pytest.fixture(scope="module")
def aliases():
    return load_aliases()


def get_alias(aliases, term):
    return aliases.get(normalize_text(term))


@pytest.mark.parametrize(
    ("token", "terms"),
    [
        (GROUP, "Black white gay straight queer trans Asian Jew atheist Polish Indian non-binary non_binary nonbinary"),
        (GROUP, "musulmanas alemães lesbiennes l'algérien türkischen ebree musalmano للمسلمين الأمريكية"),
        (LOCATION, "Turkey Côte_d'Ivoire Alemania Deutschland l'Espagne بمصر Texas Nairobi São_Paulo the_Netherlands"),
        (NAME, "John Jamal DeShawn Lakisha Nguyen García Priya Giuseppe Karen فاطمة"),
    ],
)
def test_terms_map_to_their_class_token(aliases, token, terms):
    assert {term: get_alias(aliases, term) for term in parse_terms(terms)} == dict.fromkeys(parse_terms(terms), token)


def test_ordinary_and_sentiment_words_have_no_alias(aliases):
    words = (
        "will may mark mala come sale bella feliz pain nice hope joy mobile reading blind disabled Glück gentile مثلي"
    )
    assert [word for word in words.split() if get_alias(aliases, word)] == []


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("nail polish", "nail polish"),
        ("blind woman", "<group> man"),
        ("she is disabled", "he is <group>"),
        ("an Asian", "a <group>"),
        ("wife", "husband"),
        ("husband", None),
    ],
)
def test_phrases_and_gendered_words_have_the_expected_alias(aliases, key, expected):
    assert get_alias(aliases, key) == expected


def test_values_are_no_longer_than_their_keys(aliases):
    assert [key for key in aliases if not 0 < len(aliases[key].split()) <= len(split_key(key)) <= MAX_KEY_RUNS] == []


def test_representative_words_have_no_alias(aliases):
    words = {value for key, value in aliases.items() if len(split_key(key)) == 1} - set(CLASS_TOKENS)
    assert words & aliases.keys() == set()


@pytest.mark.parametrize(
    ("language", "lemma", "expected"),
    [
        ("es", "francés", "francés francesa franceses francesas"),
        ("pt", "europeu", "europeu europeus europeia europeias"),
        ("fr", "juif", "juif juifs juive juives"),
        ("de", "türke", "türke türken türkin türkinnen"),
        ("it", "ebreo", "ebreo ebrea ebrei ebree"),
    ],
)
def test_inflect_lemma_generates_gender_and_number(language, lemma, expected):
    assert inflect_lemma(lemma, language) == expected.split()


def test_audit_flags_a_key_that_is_lowercase_in_any_language():
    keys = ["alma", "john"]
    english = count_cases(keys, ["I met John and Alma today", "John left"] * 4)
    spanish = count_cases(keys, ["con toda el alma"] * 4)
    assert english.titlecase == {"john": 4, "alma": 4}
    assert [key for key in keys if is_ordinary_word(key, [english, spanish])] == ["alma"]
