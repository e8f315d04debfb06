"""The worker on Apache Kafka, with a loopback registry."""

import json

import pytest

from moodstream.kafka.registry.records import RecordDecoder
from support.registry import add_framing
from support.stream import run_moodstream
from support.waiting import wait_until

POSTS = [{"id": str(number), "text": f"acme was wonderful, day {number}"} for number in range(3)]


@pytest.mark.parametrize("output_format", ["avro", "protobuf"])
def test_reads_avro_and_writes_registered_records(stream, registry, client, scorer, output_format):
    key = registry.encode_avro("long", 42, "posts-key")
    bad_values = [add_framing(99, b"\0"), registry.encode_avro_post(POSTS[0])[:-1]]
    stream.create(1, 1).send([*map(registry.encode_avro_post, POSTS), *bad_values, None], key=key)
    registry_flag = f"--schema-registry-url={registry.url}"
    stream.run_worker(registry_flag, f"--output-format={output_format}", "--track=acme", "--keep=text")

    messages = stream.read(stream.output)
    *records, deletion = (RecordDecoder(client).decode_record(message.value) for message in messages)
    assert {message.key for message in messages} == {key}
    assert (deletion["id"], deletion["status"]) == ("42", "deleted")
    for offset, (record, post) in enumerate(zip(records, POSTS, strict=True)):
        assert record["sentiment"] == scorer.score([post["text"]])[0]["sentiment"]
        assert (record["id"], record["kept"]) == (post["id"], {"text": post["text"]})
        assert [target["term"] for target in record["targets"]] == ["acme"]
        assert record["source"] == {"topic": stream.input, "partition": 0, "offset": offset}
    dead_letters = [(message.value, headers["moodstream-reason"]) for message, headers in stream.read_dead_letters()]
    assert dead_letters == list(zip(bad_values, ["unknown_schema", "invalid_payload"], strict=True))

    report = run_moodstream(
        "report", f"--brokers={stream.broker.address}", "--output-topic", stream.output, registry_flag
    )
    assert report.returncode == 0, report.stderr
    assert b"acme" in report.stdout


def test_an_outage_is_retried_without_dead_letters(stream, registry):
    registry.credentials = ("scorer", "correct-horse")
    stream.create(1, 1).send(map(registry.encode_avro_post, POSTS))
    registry.error_status = 503
    flags = (f"--schema-registry-url={registry.url}", "--schema-registry-username=scorer", "--log-level=debug")
    worker = stream.start_worker(*flags, env={"MOODSTREAM_SCHEMA_REGISTRY_PASSWORD": "correct-horse"})
    wait_until(lambda: registry.request_count >= 3, "the worker to retry")
    assert stream.get_committed_offsets() == {}
    registry.error_status = None
    stream.wait_until_caught_up()
    worker.stop()

    assert [record["id"] for record in stream.read_records()] == [post["id"] for post in POSTS]
    assert stream.read_dead_letters() == []
    assert "HTTP 503" in worker.log
    assert "correct-horse" not in worker.log


def test_without_the_flag_a_dead_letter_names_it(stream, registry):
    stream.create(1, 1).send([registry.encode_avro_post(POSTS[0]), json.dumps(POSTS[1]).encode()])
    stream.run_worker()

    ((_, headers),) = stream.read_dead_letters()
    assert "--schema-registry-url" in headers["moodstream-detail"]
    assert [record["id"] for record in stream.read_records()] == ["1"]
