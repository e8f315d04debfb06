"""Tweets from the GraphQL API of X's web client, as scrapers and Zeeschuimer save them."""

from typing import Any

from moodstream.posts.post import Json, Results, get_object, make_post, read_page
from moodstream.posts.timestamps import parse_time
from moodstream.posts.twitter import is_truncated_retweet

_RESULT_KEYS = ("tweet_results", "tweetResult")
_UNAVAILABLE_TYPES = ("TweetTombstone", "TweetUnavailable")


def is_tweet(document: Json) -> bool:
    return "full_text" in get_object(_unwrap_tweet(document), "legacy")


def read_tweet(result: Json) -> Results:
    """A retweet gives the original's full text, under its own id."""
    if not result or result.get("__typename") in _UNAVAILABLE_TYPES:
        return []
    tweet = _unwrap_tweet(result)
    legacy = get_object(tweet, "legacy")
    original = _unwrap_tweet(get_object(get_object(legacy, "retweeted_status_result"), "result"))
    if not is_tweet(original):
        original = tweet
    note = get_object(get_object(get_object(original, "note_tweet"), "note_tweet_results"), "result")
    text = note.get("text") or get_object(original, "legacy").get("full_text")
    post = make_post(tweet.get("rest_id") or legacy.get("id_str"), text, parse_time(legacy.get("created_at")), tweet)
    post.cut_by_source = original is tweet and is_truncated_retweet(post, is_retweet=False)
    return [post]


def read_timeline(data: Json) -> Results | None:
    """None if `data` is no timeline. Each operation nests its entries differently, so this searches the whole tree."""
    results, is_timeline = [], False
    stack: list[Any] = [data]
    while stack:
        node = stack.pop()
        if type(node) is list:
            stack += reversed(node)
        elif type(node) is dict:
            if keys := [key for key in _RESULT_KEYS if type(node.get(key)) is dict]:
                results.append(get_object(node[keys[0]], "result"))
                continue
            is_timeline |= str(node.get("type")).startswith("Timeline") and ("entries" in node or "entry" in node)
            stack += reversed(node.values())
    return read_page(results, read_tweet) if results or is_timeline else None


def _unwrap_tweet(result: Json) -> Json:
    """A tweet with limited visibility is nested one level deeper."""
    return get_object(result, "tweet") or result
