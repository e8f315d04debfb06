"""Reads a file's content as `score` does, without a model."""

import io

from moodstream.posts.files import read_batches, read_file
from moodstream.posts.messages import MessageReader
from moodstream.posts.options import Columns, FileOptions
from moodstream.posts.post import Rejected


def open_stream(content):
    return io.BufferedReader(io.BytesIO(content if isinstance(content, bytes) else content.encode()))


def read_entries(content, name="posts", **columns):
    return [entry for batch in read_file(open_stream(content), name, Columns(**columns)) for entry in batch]


def read_posts(content, name="posts", options=None, **columns):
    """A Post for each post, and the reason for each rejected message."""
    reader, results = MessageReader(keep=columns.get("keep", ())), []
    for batch in read_batches(open_stream(content), name, Columns(**columns), options or FileOptions()):
        for origin, message in batch.get_entries():
            try:
                if isinstance(message, Rejected):
                    raise message
                for post in reader.read(message):
                    post.id = post.id or f"{batch.id_prefix}{origin}"
                    results.append(post)
            except Rejected as rejection:
                results.append(rejection.reason)
    return results


def read_texts(content, name="posts", options=None, **columns):
    """Like `read_posts`, with each post as its id and text."""
    return [
        result if isinstance(result, str) else (result.id, result.text.replace("\r\n", "\n"))
        for result in read_posts(content, name, options, **columns)
    ]
