"""Tweets: API v1.1, X API v2, the X Activity API, twarc2 and the account archive."""

from collections.abc import Mapping

from moodstream.posts.notices import is_notice
from moodstream.posts.post import (
    Json,
    Post,
    Results,
    as_object,
    format_id,
    get_object,
    get_objects,
    make_deleted_post,
    make_post,
    read_page,
)
from moodstream.posts.timestamps import parse_time


def read_tweet(tweet: Json, included: Mapping[str | None, Json]) -> Post:
    """A retweet gives the original's full text, under its own id."""
    original, is_retweet = tweet, False
    if "retweeted_status" in tweet or "retweet" in tweet:
        original = get_object(tweet, "retweeted_status") or get_object(tweet, "retweet") or tweet
    if "referenced_tweets" in tweet or "referenced_posts" in tweet:
        for reference in get_objects(tweet, "referenced_tweets", "referenced_posts"):
            if reference.get("type") == "retweeted":
                original = reference if "text" in reference else included.get(format_id(reference.get("id")), tweet)
                is_retweet = True
    full_text = (
        ("extended_tweet" in original and get_object(original, "extended_tweet").get("full_text"))
        or ("note_tweet" in original and get_object(original, "note_tweet").get("text"))
        or ("note_post" in original and get_object(original, "note_post").get("text"))
        or original.get("full_text")
        or original.get("fullText")  # Apify
    )
    text = full_text or original.get("text", original.get("full_text"))
    identifier = tweet.get("id_str") or tweet.get("id", tweet.get("tweet_id"))
    post = make_post(identifier, text, parse_time(tweet.get("created_at") or tweet.get("createdAt")), tweet)
    # A message of only an id and a text is scored as that plain text is.
    may_lack_original = original is tweet and (is_retweet or "id_str" in tweet or "full_text" in tweet)
    post.cut_by_source = (not full_text and original.get("truncated") is True) or (
        may_lack_original and is_truncated_retweet(post, is_retweet)
    )
    return post


def is_truncated_retweet(post: Post, is_retweet: bool) -> bool:
    """For a post whose message lacks the original. The archive marks retweets only by their prefix."""
    text = post.text or ""
    return text.endswith(("…", "...")) and (is_retweet or text.startswith("RT @"))


def read_response(response: Json) -> Results:
    """A v2 stream event or page, an Activity API event, or a v1.1 search page."""
    data = get_object(response, "data")
    if "text" not in data:
        if is_notice(data):
            return []
        if "delete" in data:
            return [read_deletion(data)]
        if "event_type" in data and "payload" in data:
            return _read_activity(data)
    included = _index_included_tweets(response) if "includes" in response else {}
    tweets = response.get("data", response.get("statuses"))
    if type(tweets) is list:
        return read_page(tweets, lambda tweet: [read_tweet(as_object(tweet), included)])
    return [read_tweet(data, included)]


def read_deletion(event: Json) -> Post:
    notice = get_object(event, "delete")
    tweet = get_object(notice, "status") or get_object(notice, "tweet") or get_object(notice, "post")
    return make_deleted_post(tweet.get("id_str") or tweet.get("id"))


def _read_activity(event: Json) -> Results:
    event_type, payload = str(event["event_type"]), get_object(event, "payload")
    if event_type == "post.delete":
        return [make_deleted_post(payload.get("id"))]
    if "event_uuid" in event and not (event_type.startswith("post.") and event_type.endswith(".create")):
        return []
    return [read_tweet(payload, _index_included_tweets(event))]


def _index_included_tweets(response: Json) -> dict[str | None, Json]:
    tweets = get_objects(get_object(response, "includes"), "tweets", "posts")
    return {format_id(tweet.get("id")): tweet for tweet in tweets}
