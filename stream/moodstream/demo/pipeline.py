"""The demo's pipeline: an embedded broker, the real worker, and a client that feeds one and reads the other."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

from moodstream.demo.views import View
from moodstream.errors import MoodstreamError
from moodstream.kafka.clients import create_client, read_headers
from moodstream.kafka.cluster import Cluster
from moodstream.kafka.dead_letters import DETAIL_HEADER
from moodstream.kafka.settings import Connection, Topics
from moodstream.kafka.topic_limits import Row
from moodstream.kafka.writer import Writer, WriteRequest
from moodstream.posts.files import Entry
from moodstream.posts.messages import MessageReader
from moodstream.posts.post import PartlyRejected, Rejected

TOPICS = Topics("posts", "scores", "dead-letters")
_DEMO_HEADER = ("demo", b"")  # distinguishes the demo's records from those of other clients
_RETRY_SECONDS = 20
_POLL_SECONDS = 0.005
_MAX_POLL_MESSAGES = 4096


@contextmanager
def start_embedded_broker() -> Iterator[str]:
    """Yields the address of librdkafka's in-process cluster, which lives as long as the client that started it."""
    client = Producer({"test.mock.num.brokers": 1, "log_level": 0, "enable.metrics.push": False})
    for topic in TOPICS.names:
        broker = next(iter(client.list_topics(topic, timeout=10).brokers.values()))  # the request creates the topic
    yield f"{broker.host}:{broker.port}"


@contextmanager
def start_worker_process(address: str, flags: Sequence[str]) -> Iterator[subprocess.Popen[bytes]]:
    # The user's variables configure their real cluster.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MOODSTREAM_")}
    command = [sys.executable, "-m", "moodstream", "worker", f"--brokers={address}", "--http-port=0"]
    command += ["--log-level=error", "--compression=none", *flags]
    with subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL) as worker:
        try:
            yield worker
        finally:
            worker.kill()  # its broker ends with this process, so there is nothing to commit


def stream_batches(
    batches: Iterable[list[Entry]],
    address: str,
    worker: subprocess.Popen[bytes],
    reader: MessageReader,
    view: View,
    pause_seconds: float,
    keep_watching: bool,
) -> None:
    """The broker keeps about 5 MB a partition, so a batch is sent only after the previous one's outputs are read."""
    cluster = Cluster(Connection((address,)), TOPICS.names)
    writer = Writer(cluster, "none", _RETRY_SECONDS)
    config = {"group.id": "demo", "enable.auto.commit": False, "fetch.wait.max.ms": 10}
    with closing(create_client(Consumer, cluster.connection, config)) as consumer:
        consumer.assign(
            [
                TopicPartition(topic, partition, OFFSET_BEGINNING)
                for topic in (TOPICS.output, TOPICS.dead_letter)
                for partition in range(cluster.partition_counts[topic])
            ]
        )
        for batch in batches:
            rows: list[Row] = []
            pending_count = 0
            for _, message in batch:
                if isinstance(message, Rejected):
                    view.show_rejected(message.detail)
                else:
                    rows.append((None, message, [_DEMO_HEADER]))
                    pending_count += _count_outputs(message, reader)
            writer.write_with_retries(WriteRequest(TOPICS.input, rows, [0] * len(rows)))  # one partition keeps order
            while pending_count > 0:
                pending_count -= _show_outputs(consumer, worker, view)
            time.sleep(pause_seconds)
        view.finish()
        while keep_watching:
            _show_outputs(consumer, worker, view)


def _show_outputs(consumer: Consumer, worker: subprocess.Popen[bytes], view: View) -> int:
    """Returns the number of outputs that came from the demo's own messages."""
    if worker.poll() is not None:
        raise MoodstreamError(f"the worker exited with status {worker.returncode}")
    messages = [message for message in consumer.consume(_MAX_POLL_MESSAGES, _POLL_SECONDS) if not message.error()]
    if records := [message.value() or b"" for message in messages if message.topic() == TOPICS.output]:
        view.show(records)
    for message in messages:
        if message.topic() == TOPICS.dead_letter:
            view.show_rejected((dict(read_headers(message) or ()).get(DETAIL_HEADER) or b"").decode())
    return sum(_DEMO_HEADER in (read_headers(message) or ()) for message in messages)


def _count_outputs(message: bytes, reader: MessageReader) -> int:
    try:
        return len(reader.read(message))
    except Rejected as rejection:
        return 1 + (len(rejection.posts) if isinstance(rejection, PartlyRejected) else 0)
