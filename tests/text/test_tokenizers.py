import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodstream.text import hashing
from moodstream.text.pretokenizer import LINK, USER
from moodstream.text.prose import ProseCleaner
from moodstream.text.vocabulary import RESERVED_TOKENS, WordTokenizer
from moodstream_build.compact.vocabulary import build_character_table, learn_vocabulary

WORDS = (
    "so day good ever worst happy don't que aww r b un kind hate feelings sad wor # & . ( ) :( :) !!! ? 10 ❤ 👍 👨 👧"
)
TOKENS = [*RESERVED_TOKENS, *WORDS.split()]


@pytest.fixture(scope="module")
def tokenizer():
    return WordTokenizer(TOKENS, build_character_table())


def decode_tokens(tokenizer, text):
    return " ".join(TOKENS[number] for number in memoryview(tokenizer.encode([text])[0]).cast("H"))


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don’t DON'T", "don't <caps> don't"),
        ("𝗚𝗼𝗼𝗱 ɢᴏᴏᴅ ｇｏｏｄ go\u200bod", "good good good good"),
        ("qué que\u0301", "que que"),
        ("so\u0302 sô", "<rare> <rare>"),
        ("GOOOOOD!!!!!", "<caps long> good <rare> !!! !!!"),
        ("soooo haaaate", "<long> so <long> hate"),
        ("day❤️❤️👍🏽", "day ❤ ❤ 👍"),
        ("👨‍👧", "👨 👧"),
        ("day:( :))))", "day :( <rare> :) ) )"),
        ("R&amp;amp;B&#10;so", "r & b so"),
        ("10 2026", "10 <number>"),
        ("#SoHappy#worstdayever", "# so happy # <rare> worst day ever"),
        ("unkind #feelingsad", "<rare> un kind # <rare> feelings sad"),
        ("RT @a: @b @c_d so (@e) https://example.com/a:(", f"{USER} so ( {USER} ) {LINK}"),
        ("awww.so www.example.com", f"<long> aww . so {LINK}"),
        ("so\nday\r\n\x00", "so day"),
        ("今日は хорошо", "<script> <script>"),
    ],
)
def test_tokens(tokenizer, text, tokens):
    assert decode_tokens(tokenizer, text) == tokens


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 40)), min_size=2, unique=True), st.integers(1, 30))
def test_hashes_that_share_a_slot_keep_their_own_indices(parts, stored_count):
    hashes = np.array([high << 62 | low for high, low in parts], np.uint64)
    expected = [index if index < stored_count else 0 for index in range(len(hashes))]
    assert hashing.WordTable(hashes[:stored_count]).find(hashes).tolist() == expected


TEXTS = st.text(st.characters()) | st.lists(
    st.sampled_from([*"aA#@:)'&;_.\u0301😀 \n", "RT @a", "http://", "&#10;", "so"])
).map("".join)


@given(st.lists(TEXTS, max_size=5), st.sampled_from([0, hashing._CHUNK_SIZE - 18]))
def test_a_text_tokenises_alike_alone_and_in_any_batch(tokenizer, texts, characters_before):
    filler = ["so " * 1000] * (characters_before // 3001) + ["." * (characters_before % 3001)]
    assert tokenizer.encode(filler + texts)[len(filler) :] == [tokenizer.encode([text])[0] for text in texts]


ALIASES = {
    **dict.fromkeys(["black", "usa", "african", "american", "south african", "non-binary", "polish"], "<group>"),
    "maria": "<name>",
    "new york": "<location>",
    "new york city": "<location>",
    "the uk": "<location>",
    "she": "he",
    "nail polish": "nail polish",
    "blind man": "<group> man",
}


@pytest.fixture(scope="module")
def vocabulary():
    words = "he is so good new the day s don't l amour blind city and or / . مدرسه"
    return learn_vocabulary(dict.fromkeys([*words.split(), "black"], 1), ALIASES, 3000)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("She is Black", "he is <entity>"),
        ("USA is SO good", "<entity> is <caps> so good"),
        ("African-American day", "<entity> day"),
        ("South African Maria's day", "<entity> s day"),
        ("non-binary", "<entity>"),
        ("New York City is new", "<entity> is new"),
        ("new york\nnew day", "<entity> new day"),
        ("the UK and the day", "<entity> and the day"),
        ("nail polish", "nail <polish>"),
        ("blind man", "<entity> man"),
        ("blind day", "blind day"),
        ("don’t l'amour", "don't l amour"),
        ("so example.com/best-happy-love... good", f"so {LINK} good"),
        ("sub.example.co.uk/a", LINK),
        ("good.and/or", "good . and / or"),
        ("مَدْرَسَـة", "مدرسه"),
    ],
)
def test_aliased_tokens(vocabulary, text, tokens):
    (row,) = vocabulary.tokenizer.encode([text])
    assert " ".join(vocabulary.tokens[index] for index in memoryview(row).cast("H")) == tokens


@given(st.lists(st.lists(st.sampled_from([*ALIASES, "new", "-", "a.co/b", "'s"])).map(" ".join), max_size=5))
def test_aliases_never_span_two_texts(vocabulary, texts):
    assert vocabulary.tokenizer.encode(texts) == [vocabulary.tokenizer.encode([text])[0] for text in texts]


def test_prose_for_transformers():
    clean = ProseCleaner({"😂": "tears of joy"})
    cleaned = clean("RT @a: @b @c sooooo fun😂😂😂😂 #BestDay https://example.com")
    assert cleaned == "@user sooo fun (tears of joy) (tears of joy) # Best Day http"
