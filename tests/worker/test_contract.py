"""The worker's inputs and outputs, on Apache Kafka."""

import json
import subprocess
import sys

import jsonschema
import psutil
import pytest

from support.prerequisites import ROOT
from support.stream import encode_post, parse_records, run_moodstream
from support.waiting import wait_until


def test_tweeteval_records_equal_those_of_score_and_keep_partition_order(stream, data):
    texts = (data / "tweeteval-sentiment/test_text.txt").read_bytes().decode().removesuffix("\n").split("\n")
    messages = [encode_post(number, text) for number, text in enumerate(texts)]
    stream.create().send(messages)
    stream.run_worker()

    assert len(texts) == 12_284
    assert stream.count_duplicates(range(len(texts))) == 0
    records_by_id = {record["id"]: record for record in stream.read_records()}
    for expected in parse_records(run_moodstream("score", stdin=b"\n".join(messages)).stdout):
        number = int(expected["id"])
        assert records_by_id[expected["id"]] == expected | {
            "source": {"topic": stream.input, "partition": number % 3, "offset": number // 3}
        }


def test_a_post_after_a_pause_is_sent_immediately_and_later_ones_wait_to_fill_a_batch(stream):
    stream.create(1, 1).send_posts([0])
    worker = stream.start_worker("--batch-wait-ms=3600000", "--batch-size=3").wait_until_scored(1)
    for number in (1, 2, 3):
        stream.send_posts([number])
    worker.wait_until_scored(4)

    assert worker.get_metric("moodstream_batch_size_messages_count") == 2
    assert stream.count_duplicates(range(4)) == 0


def test_every_message_case_matches_score_and_the_schema(stream):
    messages = [case["message"].encode() for case in parse_records((ROOT / "tests/cases/messages.jsonl").read_bytes())]
    stream.create(1, 1).send(messages)
    stream.run_worker("--keep=matching_rules")

    expected_records = parse_records(
        run_moodstream("score", "--keep=matching_rules", stdin=b"\n".join(messages)).stdout
    )
    records = stream.read_records()
    schema = json.loads((ROOT / "docs/record.schema.json").read_text())
    for record in records + expected_records:
        jsonschema.validate(record, schema)
    for record in records:
        offset = record.pop("source")["offset"]
        record["id"] = record["id"].replace(f"{stream.input}:0:{offset}", f"line:{offset + 1}")
    assert records == [record for record in expected_records if record["status"] != "rejected"]
    assert [message.value for message, _ in stream.read_dead_letters()] == [
        messages[int(record["line"]) - 1] for record in expected_records if "line" in record
    ]


def test_keys_headers_tombstones_and_missing_ids(stream):
    stream.create(1, 1).send([encode_post(7), None], key=b"k", headers=[("trace", b"abc"), ("trace", b"")])
    stream.send([None], key=b"Struct{StatusId=1845120937465811001}")
    stream.send([encode_post(8), b"lovely day", b'{"data": [{"text": "good"}, {"text": "bad"}]}', b"", b"\r\n"])
    stream.run_worker()

    messages = stream.read(stream.output)
    origin = f"{stream.input}:0"
    assert [
        (message.key.decode(), record["id"], record["status"])
        for message, record in zip(messages, stream.read_records(), strict=True)
    ] == [
        ("k", "7", "scored"),
        ("k", "k", "deleted"),
        ("Struct{StatusId=1845120937465811001}", "1845120937465811001", "deleted"),
        ("8", "8", "scored"),
        (f"{origin}:4", f"{origin}:4", "scored"),
        (f"{origin}:5:0", f"{origin}:5:0", "scored"),
        (f"{origin}:5:1", f"{origin}:5:1", "scored"),
    ]
    assert messages[0].headers == [("trace", b"abc"), ("trace", b"")]
    assert stream.read_dead_letters() == []


def test_a_dead_letter_is_whole_and_can_be_replayed_once(stream):
    unknown_message = b'{"ref": 5, "body": {"words": "my secret diary is wonderful"}}'
    stream.create(2, 2).send(
        [encode_post(1), unknown_message, b"\x00\x00\x00\x00\x07\x02a"], key=b"k", headers=[("trace", b"abc")]
    )
    worker = stream.run_worker("--log-level=debug")

    letters = {headers["moodstream-reason"]: (message, headers) for message, headers in stream.read_dead_letters()}
    message, headers = letters["no_text"]
    assert (message.key, message.value) == (b"k", unknown_message)
    assert "--text-field" in headers.pop("moodstream-detail")
    assert headers == {
        "trace": "abc",
        "moodstream-reason": "no_text",
        "moodstream-topic": stream.input,
        "moodstream-partition": "1",
        "moodstream-offset": "0",
    }
    assert "Avro" in letters["avro_or_protobuf"][1]["moodstream-detail"]
    assert "diary" not in worker.log
    assert worker.log.count("first dead letter for no_text;") == 1

    for count in (1, 0):
        assert f"replayed {count} dead" in run_moodstream("replay", *stream.flags, "--reason=no_text").stdout.decode()
    stream.run_worker("--text-field=body.words", "--id-field=ref")
    replayed = next(message for message in stream.read(stream.output) if json.loads(message.value)["id"] == "5")
    assert (replayed.partition, replayed.key, replayed.headers) == (1, b"k", [("trace", b"abc")])


@pytest.mark.parametrize("outputs", [2, 7])
def test_input_partition_p_writes_to_output_partition_p_mod_n(stream, outputs):
    stream.create(5, outputs).send_posts(range(3000))
    stream.run_worker()

    assert stream.count_duplicates(range(3000)) == 0
    assert all(
        message.partition == json.loads(message.value)["source"]["partition"] % outputs
        for message in stream.read(stream.output)
    )


def test_compressed_input(stream):
    stream.create()
    for number, codec in enumerate(("gzip", "snappy", "lz4", "zstd")):
        stream.send_posts(range(300 * number, 300 * number + 300), compression_type=codec)
    stream.run_worker()

    assert stream.count_duplicates(range(1200)) == 0


def test_metrics_count_what_was_delivered(stream):
    texts = ["I love Acme, it is wonderful", "@ACME your service is awful, I hate it", "acmeville is lovely", " "]
    stream.create(1, 1).send(
        [*(encode_post(number, text) for number, text in enumerate(texts)), b'{"limit": {}}', b'{"cut']
    )
    worker = stream.start_worker("--track=Acme,#other").wait_until_ready()
    stream.wait_until_caught_up()
    records = stream.read_records()

    assert worker.get_metric("moodstream_posts_total", status="scored", lang="en", label="positive") == 2
    assert worker.get_metric("moodstream_posts_total", status="empty") == 1
    assert worker.get_metric("moodstream_posts_total") == 4
    assert worker.get_metric("moodstream_skipped_events_total") == 1
    assert worker.get_metric("moodstream_dead_letters_total", reason="invalid_json") == 1
    assert (
        worker.get_metric("moodstream_end_to_end_latency_seconds_count")
        == worker.get_metric("moodstream_batch_size_messages_sum")
        == 6
    )
    assert worker.get_metric("moodstream_score_points_total", scale="valence") == pytest.approx(
        sum(record["valence"]["score"] for record in records[:3])
    )
    assert worker.get_metric("moodstream_emotion_posts_total") == sum(len(record["emotions"]) for record in records[:3])
    assert [
        worker.get_metric("moodstream_tracked_posts_total", term="acme", label=label)
        for label in ("negative", "neutral", "positive")
    ] == [1, 0, 1]
    assert worker.get_metric("moodstream_model_info", lang="en", model=records[0]["model"], engine="cpu") == 1
    assert all(
        worker.get_metric("moodstream_stage_duration_seconds_sum", stage=stage) > 0
        for stage in ("read", "tokenise", "infer", "render", "publish")
    )
    wait_until(lambda: 'moodstream_lag_messages{partition="0"} 0.0' in worker.get("/metrics")[1], "the lag")
    assert worker.get("/healthz")[0] == 200

    sockets = psutil.Process(worker.process.pid).net_connections()
    assert {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_feed_keys_each_post_by_its_id_and_the_example_consumer_reads_the_scores(stream, tmp_path):
    table_path = tmp_path / "posts.csv"
    table_path.write_text('Tweet ID;Tweet\n11;"awful;\nI hate it"\n12;what a lovely day\n')
    stream.create()
    result = run_moodstream(
        "feed",
        table_path,
        f"--brokers={stream.broker.address}",
        "--rate=50",
        env={"MOODSTREAM_INPUT_TOPIC": stream.input},
    )
    assert result.returncode == 0, result.stderr
    assert {message.key: json.loads(message.value)["text"] for message in stream.read(stream.input)} == {
        b"11": "awful;\nI hate it",
        b"12": "what a lovely day",
    }
    stream.run_worker()

    with subprocess.Popen(
        [sys.executable, "-u", ROOT / "examples/consumer.py", stream.broker.address, stream.output],
        stdout=subprocess.PIPE,
    ) as consumer:
        lines = sorted(consumer.stdout.readline().split()[:2] for _ in range(2))
        consumer.kill()
    assert lines == [[b"11", b"negative"], [b"12", b"positive"]]


def test_feed_reports_a_message_that_the_topic_refuses_and_sends_the_rest(stream):
    stream.create_topic(stream.input, 1, {"max.message.bytes": "3000"})
    result = run_moodstream(
        "feed",
        "-",
        f"--brokers={stream.broker.address}",
        f"--topic={stream.input}",
        stdin=b"one\n" + b"x" * 5000 + b"\nthree\n",
    )

    assert result.returncode == 1
    assert b"line 2 was not published" in result.stderr
    assert [message.value for message in stream.read(stream.input)] == [b"one", b"three"]


def test_doctor_names_missing_topics_creates_them_and_reports_lag(stream):
    stream.create_topic(stream.input, 2)
    stream.send_posts(range(5))
    first_result = run_moodstream("doctor", *stream.flags)
    assert first_result.returncode == 1
    assert f"{stream.output}, {stream.dead_letter}" in first_result.stdout.decode()

    second_result = run_moodstream("doctor", *stream.flags, "--create-topics")
    assert second_result.returncode == 0, second_result.stdout + second_result.stderr
    assert f"{stream.output} (created, 2 partitions)" in second_result.stdout.decode()
    assert b"a lag of 5" in second_result.stdout
    assert b"passes the canaries" in second_result.stdout
