import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodstream.inference.masking import mask_mention
from moodstream.inference.matching import TermMatcher
from moodstream.inference.terms import parse_terms
from moodstream.text.pretokenizer import TARGET


def find_occurrences(definitions, text):
    """Returns each mentioned term's name and matched substrings, with `text` between other texts of a batch."""
    terms = parse_terms(definitions)
    mentions = TermMatcher(terms).find_mentions(["qué  \u200b😀", "", text, "_"])
    assert {mention.text_index for mention in mentions} <= {2}
    return [
        (list(terms)[mention.term_index], [mention.text[start:end] for start, end in mention.spans])
        for mention in mentions
    ]


@pytest.mark.parametrize(
    ("alias", "text", "expected"),
    [
        ("acme", "ACME's new van", ["ACME"]),
        ("acme", "#Acme and @acme, $ACME", ["#Acme", "@acme", "$ACME"]),
        ("acme", "acmeville, acmeé, macme, acme2, acme\u0331", []),
        ("acme", "Acme™ (acme²) 😀acme😀", ["Acme", "acme", "acme"]),
        ("acme", "＠ＡＣＭＥ 𝗔𝗰𝗺𝗲 ac\u00adme \u2066@acme\u2069", ["＠ＡＣＭＥ", "𝗔𝗰𝗺𝗲", "ac\u00adme", "@acme"]),
        ("acme", "a\ud83d acme\0", ["acme"]),
        ("#sale", "sale#sale #sales #sale_day", ["#sale"]),
        ("@acme", "acme #acme @acme_fans .@Acme.", ["@Acme"]),
        ("acme air", "Acme \u00a0\nAir, acmeair", ["Acme \u00a0\nAir"]),
        ("Q&A", "Q&amp;A, q&amp;amp;a", ["Q&A", "q&a"]),
        ("Bob's", "at Bob’s😀", ["Bob’s"]),
        ("c++", "C++20 or abc++", ["C++"]),
        ("Café Luna", "¡CAFÉ LUNA! Cafe\u0301 Luna", ["CAFÉ LUNA", "Café Luna"]),
        ("uber", "über Uber", ["Uber"]),
        ("weiß", "WEISS WEIẞ", ["WEISS", "WEIẞ"]),
        ("İpek", "İPEK'in ipek", ["İPEK", "ipek"]),
        ("Ήλιος", "ΗΛΙΟΣ ήλιος", ["ΗΛΙΟΣ", "ήλιος"]),
        ("Ромашка", "рОмАшКа ромашками", ["рОмАшКа"]),
        ("星光", "我不喜欢星光手机", ["星光"]),
        ("acme", "今日はAcmeの店 Acme가 وAcme", ["Acme"] * 3),
        ("ดาว", "ชอบดาวมาก", ["ดาว"]),
        ("애플", "애플은 파인애플", ["애플"]),
        ("أكمي", "وأكمي اكمـي أَكْمِي أكميون", ["وأكمي", "اكمـي", "أَكْمِي"]),
        ("النجم", "للنجم", ["للنجم"]),
        ("אקמי", "באקמי", ["באקמי"]),
        ("कमल", "कमल कमला", ["कमल"]),
        ("acme", "https://acme.example/acme HTTP://T.CO/Acme www.acme.example pic.twitter.com/acme", []),
        ("acme", "bit.ly/acme (acme.com/deals) help@acme.com acme@example.org https://example.org/星/acme", []),
        ("acme", "Acme:https://t.co/acme\nacme", ["Acme", "acme"]),
        ("acme", "Acme.com is down.Acme/Globex thanks@acme.never", ["Acme", "Acme", "@acme"]),
        ("booking.com", "Booking.com https://booking.com", ["Booking.com"]),
    ],
)
def test_alias_matches(alias, text, expected):
    assert find_occurrences([f"term={alias}"], text) == ([("term", expected)] if expected else [])


def test_terms_are_ordered_by_first_mention_and_overlapping_aliases_merge():
    definitions = ["acme=acme|@acmehelp|acme air|air cargo", "globex", "airlines=globex|acme air"]
    assert find_occurrences(definitions, "Globex, Acme Air Cargo, @AcmeHelp") == [
        ("globex", ["Globex"]),
        ("airlines", ["Globex", "Acme Air"]),
        ("acme", ["Acme Air Cargo", "@AcmeHelp"]),
    ]


def test_match_never_spans_two_texts():
    matcher = TermMatcher(parse_terms(["acme air", "globex"]))
    mentions = matcher.find_mentions(["acme", "air", "https://example.com/", "globex", "#", "globex"])
    assert [(mention.text_index, mention.spans) for mention in mentions] == [(3, [(0, 6)]), (5, [(0, 6)])]


def test_5000_aliases_match_across_chunks():
    names = [f"бренд{index}" for index in range(5000)]
    mentions = TermMatcher(parse_terms(names)).find_mentions([f"{'word  ' * 9}{name.upper()}" for name in names])
    assert [(mention.text_index, mention.term_index) for mention in mentions] == [(n, n) for n in range(5000)]


PROPERTY_MATCHER = TermMatcher(parse_terms(["ab", "a b"]))


@given(st.lists(st.text("abABá \n!😀", max_size=12), max_size=5))
def test_matcher_agrees_with_a_regular_expression(texts):
    expected = {
        (text_index, term_index, match.span())
        for text_index, text in enumerate(texts)
        for term_index, pattern in enumerate((r"\bab\b", r"\ba\s+b\b"))
        for match in re.finditer(pattern, text, re.IGNORECASE)
    }
    mentions = PROPERTY_MATCHER.find_mentions(texts)
    assert {
        (mention.text_index, mention.term_index, span) for mention in mentions for span in mention.spans
    } == expected


def mask_terms(definitions, text, max_length=400):
    mentions = TermMatcher(parse_terms(definitions)).find_mentions([text])
    return [mask_mention(mention, max_length).replace(TARGET, "T") for mention in mentions]


def test_only_the_target_term_is_masked():
    assert mask_terms(["acme", "globex"], f"@Acme beats{TARGET}Globex. #acme!") == [
        " T  beats Globex.  T !",
        "@Acme beats  T . #acme!",
    ]


@given(st.lists(st.integers(0, 400), min_size=2, max_size=9), st.sampled_from(["word ", "星"]), st.integers(48, 400))
def test_window_is_bounded_and_independent_of_the_name(gap_lengths, filler, max_length):
    gaps = [f" {filler * length}" for length in gap_lengths]
    (window,) = mask_terms(["acme"], "acme".join(gaps), max_length)
    assert window.count("T") >= min(len(gaps) - 1, 4)
    assert len(window) <= max_length
    assert filler != "word " or set(window.split()) <= {"word", "T"}
    assert [window] == mask_terms(["a much longer name"], "a much longer name".join(gaps), max_length)


@pytest.mark.parametrize("filler", ["lorem ipsum ", "星"])
def test_window_keeps_the_context_of_distant_mentions(filler):
    padding = filler * 2000
    (window,) = mask_terms(["acme"], f"{padding} I flew Acme today. {padding} So Acme is awful. {padding}")
    assert "I flew  T  today." in window
    assert "So  T  is awful." in window
