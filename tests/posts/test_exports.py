"""The invented exports in tests/cases/files."""

import pytest

from moodstream.errors import InputError
from moodstream.posts.files import STANDARD_INPUT
from support.files import read_posts
from support.prerequisites import ROOT

DIRECTORY = ROOT / "tests/cases/files"
TEXTS = [
    "Loving the new bakery, best bread in town",
    "This bus is late again and I am furious",
    "The council meets on Tuesday at noon",
]
IDS = ["1700000000000000101", "1700000000000000102", "1700000000000000103"]
BLUESKY_IDS = [f"at://did:plc:example/app.bsky.feed.post/{post_id}" for post_id in IDS]
TIME_2023, TIME_2024 = "2023-03-05T14:20:00Z", "2024-03-05T14:20:00Z"
# The ids, the texts and the first post's time.
EXPECTED = {
    "apify.json": (IDS, TEXTS, TIME_2023),
    "bluesky_search.json": (BLUESKY_IDS, TEXTS, TIME_2024),
    "bluesky_thread.json": (BLUESKY_IDS, TEXTS, TIME_2024),
    "bytes_literal.csv": (
        IDS,
        ["It isn’t good and I won’t be back", "New shoes arrived 😍😍", "Qué día más fantástico"],
        TIME_2024,
    ),
    "date_and_time_columns.csv": (IDS, TEXTS, "2021-03-05T20:08:12Z"),
    "excel_rounded_ids.csv": (["line:2", "line:3", "line:4"], TEXTS, None),
    "getoldtweets_bare_quotes.csv": (
        IDS,
        ['Just finished "Harbour Lights" and loved it', *TEXTS[1:]],
        "2019-03-05T14:20:00Z",
    ),
    "graphql_search.json": (IDS, TEXTS, TIME_2023),
    "mastodon_outbox.json": ([f"https://example.com/s/{post_id}" for post_id in IDS], TEXTS, TIME_2023),
    "meltwater_utf16.csv": (["2", "3", "4"], TEXTS, TIME_2024),
    "mojibake.csv": (IDS, ["It isn’t good and I won’t be back", "Monday again 😡", "Qué día más fantástico"], None),
    "month_name_times.csv": (IDS, TEXTS, TIME_2024),
    "nan_from_python.jsonl": (IDS, TEXTS, None),
    "pandas_default.json": (IDS, TEXTS, None),
    "piped_unknown_column.csv": (["2", "4", "5"], [f"{TEXTS[0]}\nwill go back", *TEXTS[1:]], None),
    "snscrape.jsonl": (IDS, TEXTS, TIME_2023),
    "snscrape_old.jsonl": (IDS, TEXTS, TIME_2023),
    "twint.csv": (IDS, TEXTS, "2021-03-05T14:38:12Z"),
    "unquoted_last_column.csv": (
        ["1", "2", "3"],
        ["lovely bread, lovely people", '"on time" they said and it never came', "the council meets at noon"],
        TIME_2024,
    ),
    "windows_1252.csv": (["1", "2", "3"], ["Qué día tan bonito", "I don’t like it", TEXTS[0]], None),
    "workbook.xlsx": (IDS, TEXTS, None),
    "zeeschuimer.ndjson": (IDS, TEXTS, TIME_2023),
}
HEADERLESS = "headerless_six_columns.csv"


@pytest.mark.parametrize("is_piped", [False, True], ids=["named", "piped"])
@pytest.mark.parametrize("name", sorted({path.name for path in DIRECTORY.iterdir()} - {HEADERLESS}))
def test_an_export_is_read_with_no_flag(name, is_piped):
    posts = read_posts((DIRECTORY / name).read_bytes(), STANDARD_INPUT if is_piped else name)
    assert ([post.id for post in posts], [post.text for post in posts], posts[0].created_at) == EXPECTED[name]


@pytest.mark.parametrize("name", [HEADERLESS, STANDARD_INPUT])
def test_a_headerless_export_names_the_flag_and_loses_no_row(name):
    content = (DIRECTORY / HEADERLESS).read_bytes()
    for text_column in (None, "6", TEXTS[0], TEXTS[2], "user_b"):
        with pytest.raises(InputError, match="--no-header"):
            read_posts(content, name, text=text_column)
    for text_column in (None, "6"):
        texts = [post.text for post in read_posts(content, name, text=text_column, has_header=False)]
        assert texts == [TEXTS[0], "Late again, I am furious!", TEXTS[2], "What a lovely park!"]
