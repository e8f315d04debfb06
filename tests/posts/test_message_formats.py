import json

import pytest

from moodstream.posts.connect import read_tombstone
from support.messages import CASES, process_message, read_posts

BLUESKY_URI = "at://did:plc:a/app.bsky.feed.post/1"
LONG_TWEET = {
    "rest_id": "7",
    "legacy": {"full_text": "lo…"},
    "note_tweet": {"note_tweet_results": {"result": {"text": "long text"}}},
}


def make_timeline(*results):
    entries = [{"content": {"itemContent": {"tweet_results": {"result": result}}}} for result in results]
    return {"data": {"home": {"instructions": [{"type": "TimelineAddEntries", "entries": entries}]}}}


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_case(scorer, case):
    result = process_message(scorer, case["message"].encode())
    records = [json.loads(record) for record in result.records] + [{"status": "rejected"}] * len(result.rejections)

    assert len(records) == len(case["expect"])
    for record, expected in zip(records, case["expect"], strict=True):
        expected_fields = dict(expected)
        if "text" in expected_fields:
            expected_fields = scorer.score([expected_fields.pop("text")])[0] | expected_fields
            assert expected_fields["status"] == "scored"
        assert {key: record[key] for key in expected_fields} == expected_fields


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"statuses": [{"id_str": "1", "full_text": "a"}], "search_metadata": {}}, [("1", "a")]),
        ({"schema": {"type": "string"}, "payload": "plain words"}, [(None, "plain words")]),
        ({"schema": {"type": "string"}, "payload": '{"id": 1, "text": "a"}'}, [("1", "a")]),
        ({"Id": 1, "Text": "RT @a: cu…", "RetweetedStatus": {"Text": "cut no more"}}, [("1", "cut no more")]),
        ({"event": "update", "payload": '{"id": "1", "account": {}, "content": "a<br>b"}'}, [("1", "a b")]),
        ({"stream": ["public"], "event": "delete", "payload": "1"}, [("1", None)]),
        ({"stream": ["user"], "event": "notification", "payload": "{}"}, []),
        (
            {
                "id": "1",
                "account": {},
                "content": "",
                "reblog": {"spoiler_text": "cw", "content": "<a>#<span>tag</span></a> &lt;3"},
            },
            [("1", "cw #tag <3")],
        ),
        ({"stream": ["user"], "event": "filters_changed"}, []),
        ({"event": "filters_changed", "payload": "undefined"}, []),
        ({"event": "comment", "payload": "awful service"}, [(None, "awful service")]),
        ({"$type": "error", "error": "ConsumerTooSlow", "message": "too far behind"}, []),
        ({"$type": "message", "payload": {"$type": "network.bsky.jetstream.subscribeEvents#info"}}, []),
        ({"warning": {"code": "FALLING_BEHIND", "message": "Your connection is falling behind"}}, []),
        ({"data": {"event_uuid": "9", "event_type": "post.create", "payload": {"id": "1", "text": "a"}}}, [("1", "a")]),
        ({"data": {"event_uuid": "9", "event_type": "post.delete", "payload": {"id": "1"}}}, [("1", None)]),
        ({"data": {"event_uuid": "9", "event_type": "profile.update.bio", "payload": {"after": "a"}}}, []),
        (
            {
                "id": "1",
                "account": {},
                "content": '<p class="quote-inline">RE: <a href="u">love.example</a></p><p>no</p>',
            },
            [("1", "no")],
        ),
        ({"type": "Delete", "object": {"id": "1", "type": "Tombstone"}}, [("1", None)]),
        ({"id": 1, "date": "2021-03-05", "tweet": "twint"}, [("1", "twint")]),
        ({"id": 1, "rawContent": "RT @a: cu…", "retweetedTweet": {"rawContent": "whole"}}, [("1", "whole")]),
        ({"id": "1", "text": "sho…", "fullText": "short no more"}, [("1", "short no more")]),
        ({"columns": ["id", "text"], "index": [0], "data": [[1, "a"]]}, [("1", "a")]),
        ({"0": {"id": 1, "text": "a"}, "1": {"id": 2, "text": "b"}}, [("1", "a"), ("2", "b")]),
        ({"id": {"0": 1}, "date": {"0": None}, "rawContent": {"0": "a"}}, [("1", "a")]),
        ({"feed": [{"post": {"uri": BLUESKY_URI, "record": {"text": "a"}}, "reply": {}}]}, [(BLUESKY_URI, "a")]),
        ({"records": [{"uri": BLUESKY_URI, "value": {"text": "a"}}]}, [(BLUESKY_URI, "a")]),
        ({"posts": [], "cursor": "3"}, []),
        (
            {
                "thread": {
                    "post": {"uri": "2", "record": {"text": "b"}},
                    "parent": {"post": {"uri": "1", "record": {"text": "a"}}, "parent": {"notFound": True}},
                    "replies": [{"blocked": True}, {"post": {"uri": "3", "record": {"text": "c"}}}],
                }
            },
            [("1", "a"), ("2", "b"), ("3", "c")],
        ),
        (make_timeline(), []),
        (
            make_timeline(
                {"__typename": "TweetTombstone"},
                {
                    "tweet": {
                        "rest_id": "1",
                        "legacy": {"full_text": "a"},
                        "quoted_status_result": {"result": LONG_TWEET},
                    }
                },
                {
                    "rest_id": "2",
                    "legacy": {"full_text": "RT @a: lo…", "retweeted_status_result": {"result": LONG_TWEET}},
                },
            ),
            [("1", "a"), ("2", "long text")],
        ),
        ({"did": "did:plc:a", "kind": "identity", "identity": {}}, []),
        ({"data": {"user_protect": {"user": {"id": "5"}}}}, []),
        ({"errors": [{"title": "operational-disconnect"}]}, []),
        ({"event": "follow", "source": {}, "target": {}}, []),
        ({"like": {"tweetId": "1", "fullText": "someone else's"}}, []),
    ],
)
def test_format(document, expected):
    assert [(post.id, post.text) for post in read_posts(document)] == expected


def test_a_text_that_the_source_truncated_is_marked(scorer):
    retweet = {
        "data": {"id": "1", "text": "RT @a: lovely and…", "referenced_tweets": [{"type": "retweeted", "id": "7"}]}
    }
    for document in (
        retweet,
        {"text": "lovely and…", "truncated": True},
        {"Text": "lovely and…", "Truncated": True},
        {"Text": "lovely and…", "Truncated": False, "Retweet": True},
        {"tweet": {"full_text": "RT @a: lovely and…", "truncated": False}},
    ):
        assert json.loads(process_message(scorer, json.dumps(document).encode()).records[0])["truncated"] is True
    for document in ({"Text": "lovely and…", "Retweet": False}, {"tweet": {"full_text": "RT @a: lovely"}}):
        assert not read_posts(document)[0].cut_by_source


@pytest.mark.parametrize(
    "key", [b"7", b"Struct{StatusId=7}", b'{"schema": {"fields": [{"field": "StatusId"}]}, "payload": {"StatusId": 7}}']
)
def test_a_tombstone_key_gives_the_id(key):
    assert read_tombstone(key).id == "7"


def test_link_facets_are_removed_at_byte_offsets():
    text = "qué 😡 example.com/best-happy-love... this awful article #tag.one"

    def make_facet(span, feature):
        start = text.encode().index(span.encode())
        return {
            "index": {"byteStart": start, "byteEnd": start + len(span)},
            "features": [{"$type": f"app.bsky.richtext.facet#{feature}"}],
        }

    links = [make_facet("this awful article", "link"), make_facet("example.com/best-happy-love...", "link")]
    record = {"text": text, "facets": [*links, make_facet("#tag.one", "tag")]}
    commit = {"collection": "app.bsky.feed.post", "record": record}
    for document in (record, {"uri": BLUESKY_URI, "record": record}, {"did": "a", "kind": "commit", "commit": commit}):
        assert read_posts(document)[0].text == "qué 😡  this awful article #tag.one"
