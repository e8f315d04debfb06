"""The format of a dead letter: the whole message, with its reason and origin in headers."""

from confluent_kafka import Message

from moodstream.kafka.clients import read_headers
from moodstream.kafka.topic_limits import Row, get_headers_size
from moodstream.posts.post import Rejected

HEADER_PREFIX = "moodstream-"
REASON_HEADER = f"{HEADER_PREFIX}reason"
DETAIL_HEADER = f"{HEADER_PREFIX}detail"
TOPIC_HEADER = f"{HEADER_PREFIX}topic"
PARTITION_HEADER = f"{HEADER_PREFIX}partition"
OFFSET_HEADER = f"{HEADER_PREFIX}offset"
TRUNCATED_HEADER = f"{HEADER_PREFIX}truncated"
GENERATED_KEY_HEADER = f"{HEADER_PREFIX}generated-key"


def create_dead_letter(message: Message, rejection: Rejected) -> Row:
    added_headers = {
        REASON_HEADER: rejection.reason,
        DETAIL_HEADER: rejection.detail,
        TOPIC_HEADER: message.topic(),
        PARTITION_HEADER: message.partition(),
        OFFSET_HEADER: message.offset(),
    }
    headers = [header for header in read_headers(message) or () if not header[0].startswith(HEADER_PREFIX)]
    headers += [(name, str(value).encode()) for name, value in added_headers.items()]
    return message.key(), message.value(), headers


def add_origin_key(letter: Row) -> Row:
    """Sets the key to `topic:partition:offset`, for a compacted dead-letter topic."""
    _, value, headers = letter
    header_values = dict(headers or ())
    key = b":".join(header_values[name] or b"" for name in (TOPIC_HEADER, PARTITION_HEADER, OFFSET_HEADER))
    return key, value, [*(headers or ()), (GENERATED_KEY_HEADER, b"true")]


def truncate_dead_letter(letter: Row) -> Row:
    """Halves the value or the key, or drops the message's headers, whichever is largest."""
    key, value, headers = letter
    added_headers = {name: content for name, content in headers or () if name.startswith(HEADER_PREFIX)}
    added_headers[TRUNCATED_HEADER] = b"true"
    original_headers = [header for header in headers or () if header[0] not in added_headers]
    headers_size = get_headers_size(original_headers)
    if value and len(value) >= max(len(key or b""), headers_size):
        value = value[: len(value) // 2]
    elif key and len(key) > headers_size:
        key = key[: len(key) // 2]
    elif original_headers:
        original_headers = []
    else:
        added_headers[DETAIL_HEADER] = b""
    return key, value, [*original_headers, *added_headers.items()]


def restore_message(letter: Message) -> Row:
    """Returns the message that `letter` was made from."""
    headers = read_headers(letter) or []
    key = None if GENERATED_KEY_HEADER in dict(headers) else letter.key()
    return key, letter.value(), [header for header in headers if not header[0].startswith(HEADER_PREFIX)]
