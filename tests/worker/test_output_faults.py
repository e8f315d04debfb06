"""Compacted topics and size limits, for records, dead letters and `replay`."""

import json
import random

import pytest

from support.stream import encode_post, run_moodstream

both_guarantees = pytest.mark.parametrize("delivery", ["--delivery=at-least-once", "--delivery=exactly-once"])


def generate_random_text(length, seed):
    return random.Random(seed).randbytes(length // 2).hex()


@both_guarantees
def test_a_compacted_dead_letter_topic_takes_a_message_without_a_key(stream, delivery):
    stream.create(1, 1).send([encode_post(0), b'{"cut', b'{"also cut', encode_post(1)])
    stream.configure(stream.dead_letter, {"cleanup.policy": "compact"})
    stream.run_worker(delivery)

    assert [record["id"] for record in stream.read_records()] == ["0", "1"]
    keys = [message.key.decode() for message, _ in stream.read_dead_letters()]
    assert keys == [f"{stream.input}:0:1", f"{stream.input}:0:2"]
    assert b"replayed 2 " in run_moodstream("replay", *stream.flags).stdout
    assert [(message.key, message.headers) for message in stream.read(stream.input)[4:]] == [(None, [])] * 2


def test_doctor_fails_on_a_compacted_dead_letter_topic(stream):
    stream.create(1, 1).configure(stream.dead_letter, {"cleanup.policy": "compact"})
    result = run_moodstream("doctor", *stream.flags)

    assert result.returncode == 1
    assert f"{stream.dead_letter} is compacted" in result.stdout.decode()


def test_each_record_of_a_keyed_page_has_its_own_key(stream):
    page = json.dumps({"data": [{"id": "1", "text": "good"}, {"id": "2", "text": "bad"}]}).encode()
    stream.create(1, 1).send([page, encode_post(3)], key=b"query", headers=[("trace", b"a")])
    stream.run_worker()

    page_headers = [("trace", b"a"), ("moodstream-page-key", b"query")]
    assert [(message.key, message.headers) for message in stream.read(stream.output)] == [
        (b"1", page_headers),
        (b"2", page_headers),
        (b"query", [("trace", b"a")]),
    ]


@both_guarantees
def test_a_page_of_oversized_records_needs_few_requests(stream, delivery):
    page = json.dumps({"data": [{"id": str(number), "text": "good"} for number in range(2000)]}).encode()
    stream.create(1, 1).configure(stream.output, {"max.message.bytes": "2000"})
    stream.send_posts([-1])
    stream.send([page], headers=[("large", generate_random_text(3000, 0).encode())])
    stream.send_posts([-2])
    worker = stream.run_worker(delivery, "--compression=none", "--kafka-property=debug=msg")

    assert [record["id"] for record in stream.read_records()] == ["-1", "-2"]
    [(letter, headers)] = stream.read_dead_letters()
    assert (letter.value, headers["moodstream-reason"]) == (page, "record_too_large")
    assert 0 < worker.log.count("encountered error: Broker: Message size too large") < 15


def test_a_topic_with_a_small_batch_limit_gets_every_record_in_order(stream):
    stream.create(3, 1).send_posts(range(3000))
    stream.configure(stream.output, {"max.message.bytes": "4000"})
    stream.run_worker()

    assert stream.count_duplicates(range(3000)) == 0


@pytest.mark.parametrize(("flags", "codec_id"), [([], 3), (["--compression=zstd"], 4)])
def test_output_compression(stream, flags, codec_id):
    stream.create(1, 1).send_posts(range(20))
    stream.run_worker(*flags, "--batch-wait-ms=0")

    [segment] = stream.broker.directory.glob(f"data/{stream.output}-0/*.log")
    assert segment.read_bytes()[22] & 0x07 == codec_id  # the first record batch's attributes
    assert stream.count_duplicates(range(20)) == 0


def test_replay_sends_each_letter_once_whatever_its_headers_and_size(stream):
    compressible, incompressible = b"a" * 100_000, generate_random_text(100_000, 0).encode()
    stream.create(1, 1).configure(stream.input, {"max.message.bytes": "10000"})
    stream.send_raw(stream.dead_letter, b"first", [("empty", None), ("moodstream-partition", None)])
    with stream.open_producer() as producer:
        for value in (incompressible, compressible, b"last"):
            producer.send(stream.dead_letter, value, headers=[("moodstream-partition", b"x")])
        producer.flush()
    first_output, second_output = (run_moodstream("replay", *stream.flags).stdout for _ in range(2))

    assert b"replayed 3 " in first_output
    assert b"left 1 that exceed the `max.message.bytes`" in first_output
    assert b"replayed 0 " in second_output
    assert [(message.value, message.headers) for message in stream.read(stream.input)] == [
        (b"first", [("empty", None)]),
        (compressible, []),
        (b"last", []),
    ]
