import json
import time
from datetime import UTC, datetime

import pytest
from confluent_kafka import Producer

from support.broker import PASSWORD, USER
from support.registry import RegistryServer
from support.stream import encode_post, run_moodstream


def run_report(stream, *flags, env=None):
    result = run_moodstream(
        "report", f"--brokers={stream.broker.address}", f"--output-topic={stream.output}", *flags, env=env
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def encode_record(offset, **fields):
    targets = [{"term": "acme", "sentiment": {"label": "negative", "negative": 0.9}}]
    source = {"topic": "posts", "partition": 0, "offset": offset}
    return json.dumps({"id": str(offset), "status": "scored", "targets": targets, "source": source, **fields})


def test_report_skips_duplicates_and_uncommitted_records_and_joins_no_group(stream):
    stream.create(1, 3)
    assert run_report(stream)["terms"] == []
    producer = Producer({"bootstrap.servers": stream.broker.address, "transactional.id": stream.group})
    producer.init_transactions(60)
    two_days_ago = int((time.time() - 2 * 86400) * 1000)
    for offsets, end_transaction in (
        ([1, 2, 2], producer.commit_transaction),
        ([3], producer.abort_transaction),
        ([4], None),
    ):
        producer.begin_transaction()
        producer.produce(stream.output, encode_record(0), partition=0, timestamp=two_days_ago)
        for offset in offsets:
            producer.produce(stream.output, encode_record(offset), partition=1)
        producer.flush(60)
        if end_transaction:
            end_transaction(60)
    groups = stream.broker.admin.list_groups()

    report = run_report(stream)
    assert sorted(post["id"] for post in report["terms"][0]["most_negative"]) == ["0", "1", "2"]
    assert report["records"]["duplicate"] == 1
    assert (
        report["terms"][0]["hours"][0]["hour"]
        == f"{datetime.fromtimestamp(two_days_ago / 1000, UTC):%Y-%m-%dT%H}:00:00Z"
    )
    recent_report = run_report(stream, "--since=24h")
    assert (recent_report["terms"][0]["mentions"], recent_report["records"]["total"]) == (2, 3)
    assert stream.broker.admin.list_groups() == groups
    producer.abort_transaction(60)


def test_missing_topic_is_reported_and_not_created(stream):
    result = run_moodstream("report", f"--brokers={stream.broker.address}", f"--output-topic={stream.output}")
    assert result.returncode == 2
    assert stream.output.encode() in result.stderr
    assert stream.output not in stream.broker.admin.list_topics()


@pytest.mark.parametrize("output_format", ["json", "avro", "protobuf"])
def test_report_reads_a_workers_records_with_only_the_read_acl(stream, output_format):
    texts = ["I love Acme", "@AcmeHelp I hate this awful service", "@acmehelp", "no mention"]
    stream.create(1, 2).send(encode_post(number, text) for number, text in enumerate(texts))
    stream.allow("TOPIC", stream.output, "READ")
    directory = stream.broker.directory
    credentials = {
        "MOODSTREAM_TLS_CA_FILE": f"{directory}/ca.pem",
        "MOODSTREAM_TLS_CERT_FILE": f"{directory}/client.pem",
        "MOODSTREAM_TLS_KEY_FILE": f"{directory}/client.key",
        "MOODSTREAM_SASL_MECHANISM": "SCRAM-SHA-512",
        "MOODSTREAM_SASL_USERNAME": USER,
        "MOODSTREAM_SASL_PASSWORD": PASSWORD,
    }
    with RegistryServer() as registry:
        registry_flag = f"--schema-registry-url={registry.url}"
        stream.run_worker(
            "--track=acme=acme|@acmehelp", "--keep=text", f"--output-format={output_format}", registry_flag
        )
        report = run_report(stream, registry_flag, f"--brokers={stream.broker.get_address('SASL')}", env=credentials)
    (acme,) = report["terms"]
    assert [acme[name] for name in ("mentions", "negative", "positive", "unscored")] == [3, 1, 1, 1]
    assert [(post["id"], post["text"]) for post in acme["most_negative"]] == [("1", texts[1]), ("0", texts[0])]
