"""Mastodon statuses and ActivityPub activities, whose text is HTML that the server has sanitized."""

import html
import re

from moodstream.posts.post import Json, Post, Results, get_object, make_deleted_post, make_post
from moodstream.posts.timestamps import parse_time

# Servers prepend a link to the quoted post for clients that cannot display quotes.
_QUOTE_LINK = re.compile(r'<(p|span) class="[^"<>]{0,99}\bquote-inline\b[^<>]{0,99}>(?:(?!</\1>|quote-inline).)*+</\1>')
_LINE_BREAK = re.compile(r"</?(?:p|br|li|blockquote|pre|h\d)\b[^<>]*>")
_TAG = re.compile(r"<[^<>]*>")
_OVERLONG_REFERENCE = re.compile(r"&#\d{8,}")  # html.unescape raises on thousands of digits


def read_status(status: Json) -> Post:
    """A boost gives the original's text, under its own id."""
    original = get_object(status, "reblog") or status
    text = _extract_text(original.get("content"), original.get("spoiler_text"))
    return make_post(status.get("id"), text, parse_time(status.get("created_at")), status)


def is_activity(document: Json) -> bool:
    return "object" in document and document.get("type") in ("Create", "Update", "Announce", "Like", "Delete")


def read_activity(activity: Json) -> Results:
    """An item of an account archive's outbox.json. A boost there has only the original's URL, and gives no record."""
    note = get_object(activity, "object")
    if activity["type"] == "Delete":
        return [make_deleted_post(note.get("id") if note else activity["object"])]
    if activity["type"] == "Like" or (activity["type"] == "Announce" and not note):
        return []
    post = activity if activity["type"] == "Announce" else note
    text = _extract_text(note.get("content"), note.get("summary"))
    return [make_post(post.get("id"), text, parse_time(post.get("published")), note)]


def _extract_text(content: object, content_warning: object) -> str | None:
    """The content warning is part of the text."""
    if type(content) is not str:
        return None
    if "quote-inline" in content:
        content = _QUOTE_LINK.sub(" ", content)
    text = html.unescape(_OVERLONG_REFERENCE.sub("", _TAG.sub("", _LINE_BREAK.sub(" ", content))))
    return " ".join((f"{content_warning} {text}" if type(content_warning) is str else text).split())
