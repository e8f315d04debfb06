"""The worker's parts that need no broker."""

import asyncio
import json
import threading
import time
from types import SimpleNamespace

import pytest
from confluent_kafka import Message

from moodstream.cli.kafka_settings import create_connection
from moodstream.cli.parser import build_parser
from moodstream.errors import SettingsError
from moodstream.kafka.clients import create_client
from moodstream.kafka.settings import Connection, Secret
from moodstream.pipeline import BatchResult
from moodstream.worker import scheduler
from moodstream.worker.batch import Batch
from moodstream.worker.fetch_size import MIN_FETCH_BYTES, FetchSizer
from moodstream.worker.health import STALL_SECONDS, Health
from moodstream.worker.scoring import ScoringStage

BROKERS = ("localhost:9092",)
OAUTH = {"sasl_mechanism": "OAUTHBEARER", "oauth_token": Secret("token")}


def test_health_follows_progress():
    stalled_at = time.monotonic() - STALL_SECONDS - 1
    assert Health(loop_ticked_at=time.monotonic()).describe_stall() is None
    assert "scoring" in Health(scoring_started_at={1: stalled_at}).describe_stall()
    assert "event loop" in Health(loop_ticked_at=stalled_at).describe_stall()


def test_credentials_use_tls_by_default_and_stay_out_of_repr():
    connection = Connection(BROKERS, sasl_mechanism="PLAIN", sasl_username="u", sasl_password=Secret("hunter2"))
    assert connection.protocol == "SASL_SSL"
    assert "hunter2" not in repr(connection)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"brokers": ("kafka://user:secret@localhost",)}, "host:port"),
        ({"sasl_username": "u"}, "--sasl-mechanism is not"),
        ({"oauth_extensions": {"logicalCluster": "lkc-1"}}, "needs --sasl-mechanism OAUTHBEARER"),
        (OAUTH | {"oauth_extensions": {"auth": "other"}}, "other than auth"),
        (OAUTH | {"oauth_extensions": {"name": "a\x01auth=other"}}, "ASCII value"),
        ({"properties": {"acks": "1"}}, "delivery guarantee"),
        ({"properties": {"topic.request.required.acks": "0"}}, "delivery guarantee"),
        ({"properties": {"enable.auto.commit": "true"}}, "delivery guarantee"),
        ({"properties": {"isolation.level": "read_uncommitted"}}, "delivery guarantee"),
        ({"properties": {"queue.buffering.max.ms": "0"}}, "delivery guarantee"),
        ({"properties": {"group.instance.id": "a"}}, "use --group-instance-id"),
        ({"properties": {"enable.ssl.certificate.verification": "false"}}, "always verified"),
        ({"properties": {"sasl.password": "secret"}}, "security flags"),
        ({"properties": {"plugin.library.paths": "absent"}}, "code"),
        ({"sasl_mechanism": "PLAIN", "sasl_username": "u"}, "--sasl-password-file"),
        ({"security_protocol": "PLAINTEXT", "tls_ca_file": "ca.pem"}, "TLS files are given"),
    ],
)
def test_settings_that_would_connect_in_an_unintended_way_are_refused(settings, cause):
    with pytest.raises(SettingsError, match=cause):
        Connection(**{"brokers": BROKERS} | settings)


def test_a_client_secret_goes_only_to_https():
    connection = Connection(
        BROKERS,
        sasl_mechanism="OAUTHBEARER",
        sasl_username="u",
        sasl_password=Secret("s"),
        oauth_token_url="file:///absent",
    )
    with pytest.raises(SettingsError, match="https"):
        connection.token_source.get_token()


def test_kafka_properties_override_the_clients_defaults():
    flags = ["--kafka-property=client.id=mine,debug=cgrp,fetch", "--kafka-property", "fetch.wait.max.ms = 7"]
    connection = create_connection(build_parser().parse_args(["worker", *flags]))
    config = create_client(dict, connection, {"fetch.wait.max.ms": 50})

    assert (config["client.id"], config["debug"], config["fetch.wait.max.ms"]) == ("mine", "cgrp,fetch", "7")
    with pytest.raises(SettingsError, match="NAME=VALUE"):
        create_connection(build_parser().parse_args(["worker", "--kafka-property=acks"]))


def test_a_rotated_token_file_is_read_again_and_a_missing_one_keeps_the_last_token(tmp_path):
    path = tmp_path / "token"
    source = Connection(BROKERS, sasl_mechanism="OAUTHBEARER", oauth_token=Secret(file=path)).token_source
    for token in ("first", "second"):
        path.write_text(token)
        assert source.provide_to_librdkafka(None)[0] == token
    path.unlink()

    assert source.provide_to_librdkafka(None)[0] == "second"


def test_fetches_grow_only_while_the_worker_waits_and_shrink_when_messages_expand():
    sizer = FetchSizer()

    def record_interval(expansion, is_fetch_bound, total_bytes=1_000_000):
        sizer.record_statistics(
            json.dumps({"rx_bytes": total_bytes, "rxmsg_bytes": total_bytes * expansion, "rxmsgs": 0})
        )
        sizer.record_batch(is_fetch_bound)
        return sizer.fetch_bytes

    assert record_interval(4, is_fetch_bound=False, total_bytes=1000) == MIN_FETCH_BYTES
    assert record_interval(5000, is_fetch_bound=True, total_bytes=2000) == MIN_FETCH_BYTES
    sizer = FetchSizer()
    assert [record_interval(4, is_fetch_bound=True) // MIN_FETCH_BYTES for _ in range(2)] == [8, 64]
    assert record_interval(5000, is_fetch_bound=False) == MIN_FETCH_BYTES


def test_a_partition_whose_leader_is_down_pauses_the_others_for_one_slice(monkeypatch):
    clock = SimpleNamespace(now=100.0)
    monkeypatch.setattr(scheduler, "time", SimpleNamespace(monotonic=lambda: clock.now))
    partition_scheduler, paused_partitions, history = scheduler.PartitionScheduler(), set(), []
    for _ in range(5):
        clock.now += 0.6
        paused_partitions = partition_scheduler.choose_paused_partitions({0} - paused_partitions, {0: 1000, 1: 5})
        history.append(paused_partitions)

    assert history == [{0}, set(), set(), set(), set()]


def test_two_batches_are_scored_at_once_on_a_gpu():
    barrier = threading.Barrier(2, timeout=60)

    def process(values, *_):
        barrier.wait()
        return BatchResult(records=values)

    models = {"model": SimpleNamespace(engine=SimpleNamespace(kind="gpu"))}
    pipeline = SimpleNamespace(predictor=SimpleNamespace(models=models), process=process)
    stage = ScoringStage(SimpleNamespace(topics=SimpleNamespace(input="posts"), batch_size=8), pipeline, None, Health())

    async def score_batches():
        batches = [Batch([Message(partition=0, offset=offset, value=b"%d" % offset)], 1) for offset in range(2)]
        return await asyncio.gather(*map(stage.score_batch, batches))

    assert [result.records for result in asyncio.run(score_batches())] == [[b"0"], [b"1"]]
