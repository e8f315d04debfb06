"""Kafka Connect's Twitter source: its capitalized fields, and the keys of its tombstones."""

import re

from moodstream.posts.post import Json, Post, get_object, make_deleted_post, make_post
from moodstream.posts.timestamps import parse_time
from moodstream.posts.twitter import is_truncated_retweet

_STATUS_ID = re.compile(r'StatusId"?\s*[:=]\s*"?(\d+)')


def read_status(status: Json) -> Post:
    original = get_object(status, "RetweetedStatus") or status
    identifier = status.get("Id", status.get("ID", status.get("id")))
    post = make_post(identifier, original.get("Text"), parse_time(status.get("CreatedAt")), status)
    post.cut_by_source = original.get("Truncated") is True or (
        original is status and is_truncated_retweet(post, status.get("Retweet") is True)
    )
    return post


def read_tombstone(key: bytes) -> Post:
    text = key.decode(errors="backslashreplace")
    match = _STATUS_ID.search(text)
    return make_deleted_post(match[1] if match else text)
