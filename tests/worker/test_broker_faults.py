"""Brokers and topics that fail. Each test checks every input against the outputs and dead letters."""

import signal
import time

from support.stream import encode_post, inject_fault
from support.waiting import wait_until


def test_a_broker_restart_loses_nothing(stream):
    stream.create().send_posts(range(15_000))
    worker = stream.start_worker(**inject_fault("slow")).wait_until_scored(1000)
    stream.broker.kill()
    try:
        time.sleep(3)
        assert worker.get("/healthz")[0] == 200
        assert worker.get_metric("moodstream_posts_total") < 15_000
    finally:
        stream.broker.start()
    worker.wait_until_scored(15_000)
    stream.wait_until_caught_up()

    stream.count_duplicates(range(15_000))


def test_refused_outputs_are_retried_and_never_dead_lettered(stream):
    stream.create().send_posts(range(1000))
    stream.configure(stream.output, {"max.message.bytes": "100"})
    worker = stream.start_worker()
    wait_until(lambda: worker.get_metric("moodstream_delivery_retries_total") >= 3, "retries")
    assert stream.get_committed_offsets() == {}
    stream.configure(stream.output, {"max.message.bytes": "1000000"})
    stream.wait_until_caught_up()

    assert stream.count_duplicates(range(1000)) == 0


def test_outputs_that_stay_refused_end_the_worker_with_nothing_committed(stream):
    stream.create().send_posts(range(100))
    stream.configure(stream.output, {"max.message.bytes": "100"})
    worker = stream.start_worker("--retry-seconds=2")

    assert worker.process.wait(60) == 1
    assert "max.message.bytes" in worker.log.splitlines()[-1]
    assert stream.get_committed_offsets() == {}
    assert stream.read_dead_letters() == []


def test_a_deleted_output_topic_is_waited_for(stream):
    stream.create()
    worker = stream.start_worker().wait_until_ready()
    stream.send_posts(range(100, 110))
    worker.wait_until_scored(10)
    stream.broker.admin.delete_topics([stream.output])
    stream.send_posts(range(100))
    wait_until(lambda: worker.get_metric("moodstream_delivery_retries_total"), "a retry")
    stream.create_topic(stream.output, 1)
    stream.wait_until_caught_up()

    assert stream.count_duplicates(range(100)) == 0


def test_one_record_too_large_for_the_output_topic_is_dead_lettered(stream):
    stream.create(2, 1).send(
        [encode_post(number, "very long " * 3000 if number == 150 else None) for number in range(300)]
    )
    stream.configure(stream.output, {"max.message.bytes": "20000"})
    stream.run_worker("--keep=text", "--compression=none")

    assert stream.count_duplicates(range(300), dead_numbers=[150]) == 0
    assert stream.read_dead_letters()[0][1]["moodstream-reason"] == "record_too_large"


def test_a_message_too_large_for_the_dead_letter_topic_is_truncated_and_marked(stream):
    invalid_json = b'{"id": "' + b"9" * 50_000
    stream.create(1, 1).send([encode_post(0), invalid_json, b'{"small', encode_post(1)])
    stream.send([b'{"headers'], headers=[("large", b"h" * 50_000)])
    stream.configure(stream.dead_letter, {"max.message.bytes": "5000"})
    stream.run_worker("--compression=none")

    assert [record["id"] for record in stream.read_records()] == ["0", "1"]
    letters = {
        headers["moodstream-offset"]: (message.value, headers.get("moodstream-truncated"))
        for message, headers in stream.read_dead_letters()
    }
    assert letters == {
        "1": (invalid_json[: len(invalid_json) // 16], "true"),
        "2": (b'{"small', None),
        "4": (b'{"headers', "true"),
    }


def test_aborted_transactions_are_never_scored_and_their_gaps_are_committed(stream):
    stream.create(2, 2)
    with stream.open_producer(transactional_id=stream.group) as producer:
        producer.init_transactions()
        for start in range(0, 400, 100):
            producer.begin_transaction()
            for number in range(start, start + 100):
                producer.send(stream.input, encode_post(number), partition=number % 2)
            producer.flush()
            producer.abort_transaction() if start % 200 else producer.commit_transaction()
    stream.run_worker()

    assert stream.count_duplicates([*range(100), *range(200, 300)]) == 0


def test_offset_gaps_from_compaction(stream):
    stream.create(1, 1)
    stream.configure(
        stream.input, {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0.01"}
    )
    stream.send_posts([0], key=b"first")
    stream.send_posts(range(1, 500), key=b"overwritten")
    time.sleep(0.3)
    stream.send_posts([500], key=b"last")
    wait_until(lambda: len(stream.read(stream.input)) == 3, "compaction")
    stream.run_worker()

    assert stream.count_duplicates([0, 499, 500]) == 0


def test_a_recreated_topic_is_read_from_its_start_even_if_it_outgrows_the_old_offsets(stream):
    stream.create(1, 1).send_posts(range(100))
    worker = stream.start_worker().wait_until_scored(100)
    stream.wait_until_caught_up()
    worker.process.send_signal(signal.SIGSTOP)  # so that it never sees the topic missing or short
    stream.broker.admin.delete_topics([stream.input])
    stream.create_topic(stream.input, 1)
    stream.send_posts(range(100, 400))
    worker.process.send_signal(signal.SIGCONT)
    worker.wait_until_scored(400)
    stream.wait_until_caught_up()

    assert {record["id"] for record in stream.read_records()} == set(map(str, range(400)))
    assert "recreated" in worker.log


def test_a_commit_past_the_topics_end_starts_again_from_its_beginning(stream):
    stream.create(1, 1).send_posts(range(50))
    stream.set_commit(0, 5000)
    stream.run_worker()

    assert stream.count_duplicates(range(50)) == 0
