import json

from hypothesis import given
from hypothesis import strategies as st

from support.messages import CASES, process_message

KEYS = [
    "id",
    "id_str",
    "text",
    "full_text",
    "data",
    "statuses",
    "includes",
    "tweets",
    "referenced_tweets",
    "type",
    "retweeted_status",
    "extended_tweet",
    "delete",
    "status",
    "tweet",
    "payload",
    "event",
    "stream",
    "did",
    "kind",
    "commit",
    "collection",
    "record",
    "operation",
    "content",
    "account",
    "reblog",
    "spoiler_text",
    "Text",
    "Id",
    "created_at",
    "truncated",
    "$type",
    "0",
    "columns",
    "posts",
    "post",
    "thread",
    "parent",
    "replies",
    "uri",
    "facets",
    "object",
    "legacy",
    "tweet_results",
    "result",
    "rawContent",
    "date",
    "event_type",
    "errors",
]
WORDS = st.sampled_from(
    [
        "Create",
        "Delete",
        "retweeted",
        "delete",
        "update",
        "app.bsky.feed.post",
        '{"id": 1.5, "text": "a"}',
        "&#99999999999;",
    ]
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | WORDS
    | st.text(st.characters(), max_size=8),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(st.sampled_from(KEYS), values, max_size=6),
    max_leaves=15,
)
DOCUMENTS = st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=6).map(
    lambda document: json.dumps(document).encode()
)


@st.composite
def mutate_case(draw):
    """A valid message with one of its values replaced."""
    document = node = json.loads(
        draw(st.sampled_from([case["message"] for case in CASES if case["message"].endswith("}")]))
    )
    while True:
        key = draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and draw(st.booleans())):
            node[key] = draw(VALUES)
            return json.dumps(document).encode()
        node = node[key]


@given(
    st.binary() | DOCUMENTS | mutate_case(),
    st.sampled_from(
        [
            {},
            {"keep": ["data", "text"], "id_field": "data.0"},
            {"text_field": "data.text"},
            {"text_field": "*.*", "id_field": "*.id"},
        ]
    ),
)
def test_any_bytes_give_records_or_a_reason(scorer, message, options):
    result = process_message(scorer, message, **options)
    assert bool(result.records or result.rejections) + result.skipped_count == 1
    assert all(json.loads(record)["id"] for record in result.records)
    assert all(rejection.reason != "scoring_failed" for rejection in result.rejections.values())
