"""Unusual input topics and committed offsets."""

import signal
import time
from contextlib import suppress
from dataclasses import replace

import pytest
from confluent_kafka import Producer
from kafka import TopicPartition

from support.backlogs import BACKLOGS, measure_backlog, send_compressed
from support.stream import encode_post, inject_fault
from support.waiting import wait_until

MAX_MEMORY_MIB = 320


class Latin1String(str):
    """Makes kafka-python write a header name that is not UTF-8."""

    def encode(self, *_):
        return super().encode("latin-1")


def test_a_header_name_that_is_not_utf8_costs_only_that_messages_headers(stream):
    headers = [("trace", b"a"), (Latin1String("café"), b"b"), (Latin1String("ñ"), b"c")]
    stream.create(1, 1).send([encode_post(0), b'{"cut'], headers=headers)
    stream.send_raw(stream.input, encode_post(1), [("trace", b"a"), ("empty", None)])
    worker = stream.run_worker()

    assert [message.headers for message in stream.read(stream.output)] == [[], [("trace", b"a"), ("empty", None)]]
    assert [message.value for message, _ in stream.read_dead_letters()] == [b'{"cut']
    assert worker.log.count("header name is not UTF-8") == 1


def test_an_empty_control_batch_in_a_compacted_topic_is_skipped(stream):
    stream.create(1, 1)
    compaction = {"cleanup.policy": "compact", "min.cleanable.dirty.ratio": "0"}
    stream.configure(stream.input, compaction | {"segment.ms": "100", "delete.retention.ms": "0"})
    # The second producer aborts the first one's transaction. The cleaner empties that marker, but keeps its batch.
    config = {"bootstrap.servers": stream.broker.address, "transactional.id": stream.group, "log_level": 0}
    producer = Producer(config)
    producer.init_transactions(60)
    producer.begin_transaction()
    producer.produce(stream.input, encode_post(0), b"key")
    producer.flush(60)
    Producer(config).init_transactions(60)

    def has_empty_control_batch():
        stream.send_posts([1], key=b"key", enable_idempotence=False)  # rolls the segment, so that the cleaner runs
        time.sleep(0.3)
        with suppress(FileNotFoundError):  # while the cleaner replaces the segment
            header = min(stream.broker.directory.glob(f"data/{stream.input}-0/*.log")).read_bytes()[:61]
            return len(header) == 61 and header[22] & 0x20 and header[57:] == bytes(4)  # control flag, record count
        return False

    wait_until(has_empty_control_batch, "the cleaner to empty the transaction marker")
    stream.send_posts([2], key=b"last")
    stream.run_worker()

    stream.count_duplicates([1, 2])


@pytest.mark.parametrize(
    ("name", "message_count"),
    [("pages of 8,500 posts", 18), ("arrays of 76,000 tiny posts", 2), ("posts with 900 KB of text", 400)],
)
def test_a_backlog_that_expands_stays_within_the_memory_bound(stream, name, message_count):
    assert measure_backlog(stream, replace(BACKLOGS[name], message_count=message_count)) < MAX_MEMORY_MIB


def test_a_message_with_too_many_objects_is_dead_lettered_unparsed(stream):
    stream.create(1, 1).send([b'[{"text":"a"}' + b",{}" * 80_000 + b"]", encode_post(0)])
    stream.run_worker()

    assert [record["id"] for record in stream.read_records()] == ["0"]
    [(_, headers)] = stream.read_dead_letters()
    assert headers["moodstream-reason"] == "message_too_large"
    assert "80,000 JSON objects" in headers["moodstream-detail"]


@pytest.mark.parametrize("metadata", ["topic-id={}", "moodstream cluster=another topic={} crash=5:61;"])
def test_an_offset_from_another_cluster_is_resumed_with_a_warning(stream, metadata):
    stream.create(1, 1).send_posts(range(100))
    stream.set_commit(0, 60, metadata.format("ab" * 16))
    worker = stream.run_worker()

    assert stream.count_duplicates(range(60, 100)) == 0
    assert "resuming at offset 60, which another cluster committed" in worker.log


def test_quiet_partitions_do_not_wait_for_a_backlog(stream):
    stream.create(6, 6)
    send_compressed(stream, map(encode_post, range(90_000)), 1)
    worker = stream.start_worker(**inject_fault("very slow")).wait_until_scored(1)  # the backlog would take 30 minutes
    for partition in range(1, 6):
        stream.send([encode_post(partition, "long " * 2000)], partition=partition)  # too large to share a fetch
    wait_until(lambda: len(stream.get_end_offsets(stream.output)) == 6, "a record from every partition")
    scored_count = worker.get_metric("moodstream_posts_total")
    worker.wait_until_scored(scored_count + 100).stop()

    offsets = [record["source"]["offset"] for record in stream.read_records() if record["source"]["partition"] == 0]
    assert offsets == list(range(len(offsets)))


def test_messages_that_expire_unread_are_logged_and_counted(stream):
    stream.create(1, 1).send_posts(range(10))
    worker = stream.start_worker("--session-seconds=60").wait_until_scored(10)
    worker.process.send_signal(signal.SIGSTOP)
    time.sleep(0.5)  # for its last fetch to expire
    stream.send_posts(range(10, 50))
    stream.broker.admin.delete_records({TopicPartition(stream.input, 0): 40})
    worker.process.send_signal(signal.SIGCONT)
    stream.wait_until_caught_up()

    assert stream.count_duplicates([*range(10), *range(40, 50)]) == 0
    assert "retention removed offsets 10 to 39" in worker.log
    assert worker.get_metric("moodstream_expired_messages_total") == 30


@pytest.mark.parametrize("delivery", ["at-least-once", "exactly-once"])
def test_a_new_group_commits_on_empty_and_fully_expired_partitions(stream, delivery):
    stream.create(2, 2).send_posts(range(50), partition=0)
    stream.broker.admin.delete_records({TopicPartition(stream.input, 0): 50})
    worker = stream.start_worker(f"--delivery={delivery}")
    stream.wait_until_caught_up()

    assert (stream.get_commit(0).offset, stream.get_commit(1).offset) == (50, 0)
    assert worker.get_metric("moodstream_expired_messages_total") == 0
