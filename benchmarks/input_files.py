"""Writes the benchmarks' tweets in each input format."""

import csv
import gzip
import io
import random
from datetime import datetime, timedelta
from html import escape
from itertools import batched

import orjson
import pandas
import polars
import xlsxwriter

from benchmarks.common import FIRST_ID, encode_bare_post, encode_v1_tweet

_TIME = "2026-03-01T10:00:00.000Z"
_START_TIME = datetime(2026, 3, 1)
_PAGE_SIZE = 100
_MENTION_INTERVAL = 10


def encode_bare_posts(texts):
    return b"\n".join(encode_bare_post(*pair) for pair in enumerate(texts))


def generate_formats(texts):
    """Yields each format's name and a file's content."""
    numbered = list(enumerate(texts))
    message_formats = {
        "X API v2 stream": ({"data": _make_v2_tweet(*pair)} for pair in numbered),
        "X API v2 pages": (
            {"data": [_make_v2_tweet(*pair) for pair in page]} for page in batched(numbered, _PAGE_SIZE)
        ),
        "Bluesky": (_make_bluesky_event(*pair) for pair in numbered),
        "Mastodon": (_make_mastodon_status(*pair) for pair in numbered),
    }
    for name, messages in message_formats.items():
        yield name, b"\n".join(map(orjson.dumps, messages))
    yield "4 KB v1.1 tweets", b"\n".join(encode_v1_tweet(*pair) for pair in numbered)
    rows = [{"id": str(FIRST_ID + index), "text": text} for index, text in numbered]
    yield "JSON array", orjson.dumps(rows)
    yield "gzip", gzip.compress(encode_bare_posts(texts), 1)
    yield "plain text", "\n".join(texts).encode()
    yield "CSV", _format_csv(rows).encode()
    yield "UTF-16 CSV", _format_csv(rows).encode("utf-16")
    yield "Windows-1252 CSV", _format_csv(rows).encode("cp1252", "replace")
    times = (f"{_START_TIME + timedelta(seconds=7 * index):%B %d, %Y %I:%M:%S %p}" for index, _ in numbered)
    timed_rows = [row | {"created_at": time} for row, time in zip(rows, times, strict=True)]
    yield "CSV with month names", _format_csv(timed_rows).encode()
    yield "xlsx", _encode_workbook(rows)
    polars.DataFrame(rows).write_parquet(buffer := io.BytesIO())
    yield "Parquet", buffer.getvalue()
    yield "pandas JSON", pandas.DataFrame(rows).to_json().encode()
    items = [
        {"type": "Create", "object": {"id": row["id"], "content": f"<p>{escape(row['text'])}</p>"}} for row in rows
    ]
    yield "Mastodon outbox", orjson.dumps({"type": "OrderedCollection", "orderedItems": items})


def write_terms(directory, alias_count):
    """Returns the flag that tracks `alias_count` invented names, and the names."""
    generator, aliases = random.Random(0), {}
    while len(aliases) < alias_count:
        aliases["".join(generator.choice("bcdfgklmnprstvz") + generator.choice("aeiou") for _ in range(4))] = None
    (path := directory / f"terms-{alias_count}").write_text("\n".join(aliases))
    return f"--track-file={path}", list(aliases)


def insert_mentions(texts, aliases):
    """Inserts one of `aliases` into every tenth text."""
    generator, results = random.Random(0), list(texts)
    for index in range(0, len(texts), _MENTION_INTERVAL):
        words = texts[index].split(" ")
        words.insert(generator.randrange(len(words)), generator.choice(aliases).title())
        results[index] = " ".join(words)
    return results


def _make_v2_tweet(number, text):
    return {"id": str(FIRST_ID + number), "text": text, "created_at": _TIME, "edit_history_tweet_ids": ["1"]}


def _make_bluesky_event(number, text):
    record = {"$type": "app.bsky.feed.post", "createdAt": _TIME, "text": text}
    commit = {"operation": "create", "collection": record["$type"], "rkey": f"k{number}", "record": record}
    return {"did": "did:plc:example", "time_us": 1, "kind": "commit", "commit": commit}


def _make_mastodon_status(number, text):
    extras = {"account": {"id": "1"}, "spoiler_text": "", "reblog": None, "uri": f"https://example.com/{number}"}
    return {"id": str(number), "created_at": _TIME, "content": f"<p>{escape(text)}</p>"} | extras


def _format_csv(rows):
    csv.writer(buffer := io.StringIO()).writerows([list(rows[0]), *(row.values() for row in rows)])
    return buffer.getvalue()


def _encode_workbook(rows):
    options = {"strings_to_urls": False, "strings_to_formulas": False}
    with xlsxwriter.Workbook(buffer := io.BytesIO(), options) as workbook:
        sheet = workbook.add_worksheet()
        for index, cells in enumerate([list(rows[0]), *(row.values() for row in rows)]):
            sheet.write_row(index, 0, cells)
    return buffer.getvalue()
