"""Turns a scored batch into output records and dead letters, and writes them."""

from collections.abc import Callable

from moodstream.kafka.clients import Headers
from moodstream.kafka.dead_letters import add_origin_key, create_dead_letter, truncate_dead_letter
from moodstream.kafka.registry.framing import KEY_SCHEMA_HEADER, VALUE_SCHEMA_HEADER
from moodstream.kafka.settings import Topics
from moodstream.kafka.topic_limits import Row
from moodstream.kafka.writer import WriteRequest
from moodstream.pipeline import BatchResult
from moodstream.posts.post import Reason, Rejected
from moodstream.worker.batch import Batch

PAGE_KEY_HEADER = "moodstream-page-key"


def write_outputs(
    write: Callable[[WriteRequest], None], topics: Topics, batch: Batch, result: BatchResult
) -> list[int]:
    """Returns the indices of the records that were too large. Their messages are added to `result.rejections`."""
    partitions = [batch.partitions[index] for index in result.message_indices]
    records = WriteRequest(topics.output, _build_rows(batch, result), partitions)
    write(records)
    detail = "the output topic refuses a record with this key, headers and kept fields"
    for index in records.oversized_indices:
        result.rejections.setdefault(result.message_indices[index], Rejected(Reason.RECORD_TOO_LARGE, detail))

    rejected_indices = sorted(result.rejections)
    letters = [create_dead_letter(batch.messages[index], result.rejections[index]) for index in rejected_indices]
    partitions = [batch.partitions[index] for index in rejected_indices]
    while letters:
        request = WriteRequest(topics.dead_letter, letters, partitions, add_origin_key)
        write(request)
        letters = [truncate_dead_letter(request.rows[index]) for index in request.oversized_indices]
        partitions = [partitions[index] for index in request.oversized_indices]
    return records.oversized_indices


def _build_rows(batch: Batch, result: BatchResult) -> list[Row]:
    """A post of a page is keyed by its id, since compaction would keep only one record of the page's key."""
    keys, headers = batch.keys, batch.headers
    if any(headers):
        headers = [_remove_header(message_headers, VALUE_SCHEMA_HEADER) for message_headers in headers]
    page_headers: dict[int, Headers] = {}
    rows: list[Row] = []
    for index, post, record in zip(result.message_indices, result.posts, result.records, strict=True):
        if (key := keys[index]) is None:
            rows.append((str(post.id).encode(), record, headers[index]))
        elif post.page_index is None:
            rows.append((key, record, headers[index]))
        else:
            if index not in page_headers:
                page_headers[index] = [*_remove_header(headers[index], KEY_SCHEMA_HEADER), (PAGE_KEY_HEADER, key)]
            rows.append((str(post.id).encode(), record, page_headers[index]))
    return rows


def _remove_header(headers: Headers | None, name: str) -> Headers:
    return [header for header in headers or () if header[0] != name]
