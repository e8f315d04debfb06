"""Bluesky: Jetstream in both of its envelopes, and the API's searches, feeds, threads and record listings."""

from collections.abc import Iterator

from moodstream.posts.post import (
    Json,
    Post,
    Results,
    get_object,
    get_objects,
    make_deleted_post,
    make_post,
    read_page,
)
from moodstream.posts.timestamps import parse_time

POST_TYPE = "app.bsky.feed.post"
_LINK_TYPE = "app.bsky.richtext.facet#link"


def is_event(document: Json) -> bool:
    if str(document.get("$type")).startswith("network.bsky."):
        return True
    return "did" in document and (
        document.get("kind") in ("commit", "identity", "account", "sync") or "collection" in document
    )


def read_event(event: Json) -> Results:
    commit = get_object(event, "commit") or event
    if commit.get("collection") != POST_TYPE:
        return []
    uri = f"at://{event.get('did')}/{POST_TYPE}/{commit.get('rkey')}"
    if commit.get("operation") == "delete":
        return [make_deleted_post(uri)]
    record = get_object(commit, "record")
    return [read_record(uri, record, record)]


def is_post_view(document: Json) -> bool:
    return f"/{POST_TYPE}/" in str(document.get("uri")) and ("record" in document or "value" in document)


def read_post_view(view: Json) -> Post:
    return read_record(view["uri"], get_object(view, "record") or get_object(view, "value"), view)


def read_thread(thread: Json) -> Results:
    """Ancestors first, then replies depth first. A blocked or deleted post has no view, and gives no record."""
    return read_page(_iterate_post_views(thread), lambda view: [read_post_view({"uri": None} | view)])


def read_record(uri: object, record: Json, fields: Json) -> Post:
    text = record.get("text")
    if type(text) is str and record.get("facets"):
        text = _remove_links(text, get_objects(record, "facets"))
    # The Python SDK saves its models with snake_case keys.
    return make_post(uri, text, parse_time(record.get("createdAt") or record.get("created_at")), fields)


def _iterate_post_views(thread: Json) -> Iterator[Json]:
    ancestors, node = [], thread
    while node := get_object(node, "parent"):
        ancestors.append({"post": node.get("post")})
    stack = [thread, *ancestors]
    while stack:
        node = stack.pop()
        if view := get_object(node, "post"):
            yield view
        stack += reversed(get_objects(node, "replies"))


def _remove_links(text: str, facets: list[Json]) -> str:
    """Links are stored without a scheme, so they would be scored as words. Anchor text that is no URL stays."""
    spans = []
    for facet in facets:
        index = get_object(facet, "index")
        start, end = index.get("byteStart", index.get("byte_start")), index.get("byteEnd", index.get("byte_end"))
        types = [feature.get("$type", feature.get("py_type")) for feature in get_objects(facet, "features")]
        if _LINK_TYPE in types and type(start) is int and type(end) is int:
            spans.append((start, end))
    encoded, parts, offset, scanned_offset = text.encode(), [], 0, 0
    for start, end in sorted(spans):
        if scanned_offset <= start < end:
            scanned_offset, link = end, encoded[start:end].strip()
            if b"." in link.rstrip(b".") and len(link.split()) == 1:
                parts.append(encoded[offset:start])
                offset = end
    return b"".join([*parts, encoded[offset:]]).decode(errors="ignore")
