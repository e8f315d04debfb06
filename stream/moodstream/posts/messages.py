"""Reads the posts of a message, with the fields that the user selected."""

from collections.abc import Sequence
from typing import Any, cast

import orjson

from moodstream.posts.decoding import decode_exact_numbers, decode_message, make_depth_rejection
from moodstream.posts.fields import MISSING, Selection, get_field, iterate_fields, split_path
from moodstream.posts.formats import read_posts
from moodstream.posts.post import (
    MAX_ID_CHARACTERS,
    MAX_TEXT_CHARACTERS,
    InexactId,
    Page,
    PartlyRejected,
    Post,
    Reason,
    Rejected,
    Results,
    as_object,
    format_id,
    make_post,
    read_page,
)
from moodstream.posts.repair import repair_text
from moodstream.posts.timestamps import parse_time

_MAX_FLAT_BYTES = 1 << 16

SHADOWED_COLUMNS_KEY = "kept_columns"
"""Where a table's message has the kept columns whose names are also fields of a tweet."""


class MessageReader:
    def __init__(self, text_field: str | None = None, id_field: str | None = None, keep: Sequence[str] = ()) -> None:
        self._text_field = text_field
        self._id_field = id_field
        self._keep = keep
        self._has_default_fields = not (text_field or id_field or keep)

    def read(self, value: bytes) -> list[Post]:
        """Empty for an event that is no post. Raises Rejected, or PartlyRejected for a page with invalid posts."""
        document = decode_message(value)
        if type(document) is str and self._has_default_fields:
            return cast("list[Post]", read_posts(document))
        try:
            return _unpack_results(self._read_results(document))
        except InexactId:
            return self.read_document(decode_exact_numbers(value))

    def read_document(self, document: Any) -> list[Post]:
        """Like `read`, for a message that is already decoded."""
        try:
            return _unpack_results(self._read_results(document))
        except InexactId:
            raise Rejected(
                Reason.INVALID_ID, "the id is a floating-point number, which loses digits; send it as a string"
            ) from None

    def read_flat_posts(self, messages: Sequence[Any], start: int) -> list[Post]:
        """The fast path: reads from index `start` until a message is not just an id, a text and optionally a time."""
        posts: list[Post] = []
        if not self._has_default_fields:
            return posts
        loads, append = orjson.loads, posts.append
        try:
            for index in range(start, len(messages)):
                message = messages[index]
                if len(message) > _MAX_FLAT_BYTES:
                    break
                document = message if type(message) is dict else loads(message)
                post_id, text = document["id"], document["text"]
                if type(post_id) is int:
                    post_id = str(post_id)
                if not (
                    type(post_id) is type(text) is str
                    and 0 < len(post_id) <= MAX_ID_CHARACTERS
                    and len(text) <= MAX_TEXT_CHARACTERS
                ):
                    break
                if len(document) == 2:
                    append(Post(post_id, repair_text(text)))
                elif len(document) == 3:
                    append(Post(post_id, repair_text(text), parse_time(document["created_at"])))
                else:
                    break
        except (orjson.JSONDecodeError, KeyError, TypeError):
            pass
        return posts

    def _read_results(self, document: Any) -> Results:
        if type(document) is list:
            return read_page(document, lambda item: self._read_results(as_object(item)))
        if self._text_field and type(document) is dict:
            return self._read_text_field(document, self._text_field)
        results = read_posts(document)
        if self._has_default_fields:
            return results
        if type(results) is Page:
            return read_page(results, lambda result: [self._select_fields(result, document, {})])
        return [self._select_fields(result, document, {}) for result in results]

    def _read_text_field(self, document: dict[str, Any], path: str) -> Results:
        def read_match(match: tuple[Any, Selection]) -> Results:
            text, selection = match
            if type(text) is not str:
                raise Rejected(Reason.NO_TEXT, f"no string at --text-field {path}")
            source = as_object(list(selection.values())[-1]) if selection else document
            identifier = None if self._id_field else source.get("id_str") or source.get("id")
            post = make_post(identifier, text, parse_time(source.get("created_at") or source.get("createdAt")), source)
            return [self._select_fields(post, document, selection)]

        matches = [(document[path], {})] if path in document else list(iterate_fields(document, split_path(path), {}))
        return read_match(matches[0]) if matches and not matches[0][1] else read_page(matches, read_match)

    def _select_fields(self, post: Post | Rejected, document: Any, selection: Selection) -> Post | Rejected:
        """Applies --id-field and --keep. Each path is followed in the post, then in the whole message."""
        if isinstance(post, Rejected):
            return post
        scopes = (as_object(document).get(SHADOWED_COLUMNS_KEY), post.fields, document)

        def find_field(path: str) -> Any:
            for scope in scopes:
                if scope and (value := get_field(scope, path, selection)) is not MISSING:
                    return value
            return MISSING

        if self._id_field and post.text is not None:
            post.id = None if (identifier := find_field(self._id_field)) is MISSING else format_id(identifier)
        values = {
            path: post.text if path == "text" and post.text is not None else find_field(path) for path in self._keep
        }
        if kept := {path: value for path, value in values.items() if value is not MISSING}:
            try:
                post.kept = orjson.dumps(kept, default=str)
            except orjson.JSONEncodeError:
                raise make_depth_rejection() from None
        return post


def _unpack_results(results: Results) -> list[Post]:
    """Also releases each post's source object: freed while still in the CPU cache, a full tweet costs half as much."""
    if type(results) is not Page:
        posts = cast("list[Post]", results)
        for post in posts:
            post.fields = None
        return posts
    posts, rejections = [], {}
    for index, result in enumerate(results):
        if isinstance(result, Rejected):
            rejections[index] = result
        else:
            result.fields, result.page_index = None, index
            posts.append(result)
    if rejections:
        raise PartlyRejected(posts, rejections)
    return posts
