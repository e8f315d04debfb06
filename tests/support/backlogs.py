"""Backlogs that expand greatly when they are decompressed or parsed."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from confluent_kafka import Producer

from support.stream import generate_text


@dataclass(frozen=True)
class Backlog:
    create_document: Callable[[int], object]
    message_count: int
    records_per_message: int
    dead_letters_per_message: int = 0


def create_page(number):
    posts = range(8500 * number, 8500 * (number + 1))
    return {"data": [{"id": str(post), "text": f"{generate_text(post)} {post}"} for post in posts]}


BACKLOGS = {
    "pages of 8,500 posts": Backlog(create_page, 72, 8500),
    "arrays of 76,000 tiny posts": Backlog(lambda _: [{"text": "a"}] * 76_000, 6, 76_000),
    "posts with 900 KB of other fields": Backlog(lambda _: {"text": "good", "padding": "x" * 900_000}, 1500, 1),
    "posts with 900 KB of text": Backlog(lambda _: {"text": "good day " * 100_000}, 1500, 0, 1),
    "posts with 99 KB of text": Backlog(lambda number: {"text": f"{number} " + "good day " * 11_000}, 1500, 1),
}


def send_compressed(stream, values, partition_count):
    """A message of over 100 KB is a zstd record batch of its own."""
    producer = Producer({"bootstrap.servers": stream.broker.address, "compression.type": "zstd", "batch.size": 100_000})
    for number, value in enumerate(values):
        producer.produce(stream.input, value, None, number % partition_count)
        while len(producer) > 100 and len(value) > 100_000:
            producer.poll(0.01)
    assert producer.flush(120) == 0


def measure_backlog(stream, backlog):
    """Runs a worker through `backlog`, and returns its peak resident memory in MiB."""
    stream.create(6, 6)
    documents = map(backlog.create_document, range(backlog.message_count))
    send_compressed(stream, (json.dumps(document, separators=(",", ":")).encode() for document in documents), 6)
    worker = stream.start_worker()
    stream.wait_until_caught_up(600)

    for topic, count in (
        (stream.output, backlog.records_per_message),
        (stream.dead_letter, backlog.dead_letters_per_message),
    ):
        assert sum(stream.get_end_offsets(topic).values()) == backlog.message_count * count
    status = Path(f"/proc/{worker.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024
