"""Reads and scores single messages."""

import json

from moodstream.pipeline import Pipeline
from moodstream.posts.messages import MessageReader
from moodstream.serialization.json_serializer import JsonSerializer
from support.prerequisites import ROOT
from support.stream import parse_records

CASES = parse_records((ROOT / "tests/cases/messages.jsonl").read_bytes())


def read_posts(document, **options):
    return MessageReader(**options).read(document if isinstance(document, bytes) else json.dumps(document).encode())


def process_message(scorer, message, **options):
    return Pipeline(MessageReader(**options), scorer, JsonSerializer(scorer.schema)).process([message], lambda _: 1)
