"""Tweets as snscrape, twscrape and twint save them."""

from moodstream.posts.post import Json, Post, get_object, make_post
from moodstream.posts.timestamps import join_date_and_time, parse_time


def is_snscrape_tweet(document: Json) -> bool:
    return "rawContent" in document or ("content" in document and not document.keys().isdisjoint(("_type", "date")))


def read_snscrape_tweet(tweet: Json) -> Post:
    """A retweet gives the original's text, under its own id."""
    original = get_object(tweet, "retweetedTweet") or tweet
    text = original.get("rawContent", original.get("content"))
    return make_post(tweet.get("id_str") or tweet.get("id"), text, parse_time(tweet.get("date")), tweet)


def read_twint_tweet(tweet: Json) -> Post:
    """Its `created_at` is either an epoch time, or a local time with a zone abbreviation that may be ambiguous."""
    time = tweet.get("created_at", tweet.get("date"))
    parts = [part for key in ("date", "time", "timezone") if type(part := tweet.get(key)) is str]
    if type(time) is str and len(parts) == 3:
        time = join_date_and_time(*parts)
    return make_post(tweet.get("id"), tweet["tweet"], parse_time(time), tweet)
