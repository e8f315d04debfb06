"""The result of reading a message, and the input limits."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from moodstream.posts.repair import repair_text

MAX_MESSAGE_BYTES = 8 * 1024 * 1024
MAX_TEXT_CHARACTERS = 100_000  # X allows 25,000, and an escaped character takes several
MAX_ID_CHARACTERS = 2048

_MAX_LISTED_INDICES = 10

type Json = dict[str, Any]


class Reason(StrEnum):
    MESSAGE_TOO_LARGE = "message_too_large"
    NOT_UTF8 = "not_utf8"
    AVRO_OR_PROTOBUF = "avro_or_protobuf"
    UNKNOWN_SCHEMA = "unknown_schema"
    INVALID_PAYLOAD = "invalid_payload"
    INVALID_JSON = "invalid_json"
    NESTED_TOO_DEEPLY = "nested_too_deeply"
    INVALID_ROW = "invalid_row"
    NO_TEXT = "no_text"
    TEXT_TOO_LONG = "text_too_long"
    INVALID_ID = "invalid_id"
    SCORING_FAILED = "scoring_failed"
    RECORD_TOO_LARGE = "record_too_large"


class Rejected(Exception):
    """An error in one message. `detail` never quotes the message."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail


class InexactId(Exception):
    """The fast parser read an id as a float, which loses digits."""


@dataclass(slots=True)
class Post:
    id: str | None
    text: str | None  # None for a deleted post
    created_at: str | None = None
    cut_by_source: bool = False
    fields: Json | None = None  # the source object, for --keep
    kept: bytes = b""
    page_index: int | None = None  # None unless the message is a page of posts


class PartlyRejected(Rejected):
    """A page with invalid posts. `posts` are the valid ones, and `rejections` is keyed by page index."""

    def __init__(self, posts: list[Post], rejections: dict[int, Rejected]) -> None:
        first_rejection = next(iter(rejections.values()))
        indices = ", ".join(map(str, list(rejections)[:_MAX_LISTED_INDICES]))
        super().__init__(
            first_rejection.reason,
            f"{len(rejections):,} of {len(rejections) + len(posts):,} posts in the page rejected "
            f"(index {indices}{', ...' if len(rejections) > _MAX_LISTED_INDICES else ''}): {first_rejection.detail}",
        )
        self.posts = posts
        self.rejections = rejections


type Results = list[Post | Rejected]
"""What a format's reader returns. Only a `Page` contains rejections; any other reader raises its own."""


class Page(list[Post | Rejected]):
    """The results of a message that can contain several posts."""


def read_page[Item](items: Iterable[Item], read_item: Callable[[Item], Results]) -> Page:
    page = Page()
    shared_rejections: dict[str, Rejected] = {}  # a message can contain millions of invalid items
    for item in items:
        try:
            page += read_item(item)
        except Rejected as rejection:
            page.append(shared_rejections.setdefault(rejection.detail, rejection.with_traceback(None)))
    return page


def make_post(identifier: object, text: object, created_at: str | None = None, fields: Json | None = None) -> Post:
    if type(text) is not str:
        raise Rejected(Reason.NO_TEXT, "the text field is missing or is not a string; name it with --text-field")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise Rejected(
            Reason.TEXT_TOO_LONG, f"the text has {len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}"
        )
    return Post(format_id(identifier), repair_text(text), created_at, False, fields)


def make_deleted_post(identifier: object) -> Post:
    if (post_id := format_id(identifier)) is None:
        raise Rejected(Reason.INVALID_ID, "the deletion event has no post id")
    return Post(post_id, None)


def format_id(identifier: object) -> str | None:
    if type(identifier) is str and len(identifier) <= MAX_ID_CHARACTERS:
        return identifier or None
    if type(identifier) is int:
        return str(identifier)
    if identifier is None:
        return None
    if type(identifier) is float:
        raise InexactId
    raise Rejected(
        Reason.INVALID_ID, f"the id is neither a number nor a string of up to {MAX_ID_CHARACTERS:,} characters"
    )


def as_object(value: object) -> Json:
    """`value` if it is a JSON object, otherwise an empty object."""
    return value if type(value) is dict else {}


def get_object(parent: Json, key: str) -> Json:
    """The object under `key`, or an empty object."""
    value = parent.get(key)
    return value if type(value) is dict else {}


def get_objects(parent: Json, *keys: str) -> list[Json]:
    """The objects in the arrays under `keys`."""
    return [item for key in keys if type(items := parent.get(key)) is list for item in items if type(item) is dict]
