"""Identifies the format of a decoded message, and passes it to that format's reader."""

from typing import Any

from moodstream.posts import bluesky, connect, graphql, mastodon, pandas_json, scrapers, twitter
from moodstream.posts.decoding import decode_message
from moodstream.posts.notices import is_notice
from moodstream.posts.post import Json, Reason, Rejected, Results, as_object, make_deleted_post, make_post, read_page

_MAX_ENVELOPE_DEPTH = 4
_PAGE_KEYS = ("posts", "tweets", "feed", "records", "orderedItems")
_ENVELOPE_KEYS = ("tweet", "post")


def read_posts(document: Any, depth: int = 0) -> Results:
    """Empty for an event that is no post. `depth` counts the envelopes around `document`."""
    if type(document) is str:
        return [make_post(None, document)] if document.strip("\r\n") else []  # a bare line break is a keep-alive
    if type(document) is dict and depth <= _MAX_ENVELOPE_DEPTH:
        if (results := _read_single_post(document)) is not None:
            return results
        if (results := _read_container(document, depth + 1)) is not None:
            return results
    raise Rejected(Reason.NO_TEXT, "the JSON has no text field of a known format; name it with --text-field")


def _read_single_post(document: Json) -> Results | None:
    if "text" in document or "full_text" in document or "fullText" in document:
        if type(document.get("text", document.get("full_text"))) is dict:
            return None  # a data frame's column
        if "facets" in document:
            return [bluesky.read_record(document.get("uri", document.get("id")), document, document)]
        return [twitter.read_tweet(document, {})]
    if "data" in document or "statuses" in document:
        return None
    if bluesky.is_event(document):
        return bluesky.read_event(document)
    if type(document.get("content")) is str and ("account" in document or "spoiler_text" in document):
        return [mastodon.read_status(document)]
    if "Text" in document and type(document["Text"]) is not dict:
        return [connect.read_status(document)]
    if scrapers.is_snscrape_tweet(document) and type(document.get("date")) is not dict:
        return [scrapers.read_snscrape_tweet(document)]
    if type(document.get("tweet")) is str:
        return [scrapers.read_twint_tweet(document)]
    if bluesky.is_post_view(document):
        return [bluesky.read_post_view(document)]
    if graphql.is_tweet(document):
        return graphql.read_tweet(document)
    return mastodon.read_activity(document) if mastodon.is_activity(document) else None


def _read_container(document: Json, depth: int) -> Results | None:
    def read_items(items: list[Any]) -> Results:
        return read_page(items, lambda item: read_posts(as_object(item), depth))

    data = document.get("data", document.get("statuses"))
    if type(data) is dict:
        if "text" not in data:
            if (results := _read_single_post(data)) is not None:  # Zeeschuimer
                return results
            if (results := graphql.read_timeline(data)) is not None:
                return results
        return twitter.read_response(document)
    if (rows := pandas_json.get_rows(document)) is not None:
        return read_items(rows)
    if type(data) is list:
        return twitter.read_response(document) if "includes" in document else read_items(data)
    if is_notice(document):
        return []
    if "payload" in document:
        return _read_payload(document, depth)
    if type(document.get("delete")) is dict:
        return [twitter.read_deletion(document)]
    if type(document.get("thread")) is dict:
        return bluesky.read_thread(document["thread"])
    for key in _ENVELOPE_KEYS:
        if type(document.get(key)) is dict:
            return read_posts(document[key], depth)
    for key in _PAGE_KEYS:
        # An empty array beside a string could be an unknown format's post, which must not be skipped.
        if type(items := document.get(key)) is list and (items or "@context" in document or _is_bare_page(document)):
            return read_items(items)
    return None


def _is_bare_page(document: Json) -> bool:
    return document.keys() <= {*_PAGE_KEYS, "cursor", "hitsTotal"}


def _read_payload(envelope: Json, depth: int) -> Results:
    """Kafka Connect, the newer Jetstream and Mastodon's stream all wrap their content in `payload`."""
    payload = envelope["payload"]
    if envelope.get("event") == "delete" and type(payload) is not dict:
        return [make_deleted_post(payload)]
    return read_posts(decode_message(payload.encode()) if type(payload) is str else payload, depth)
