"""Three brokers with replication 3. Each fault runs under both delivery guarantees at once."""

import json
import signal
from contextlib import ExitStack, closing

import pytest

from support.cluster import NODE_IDS, KafkaCluster, Traffic
from support.prerequisites import require_program
from support.stream import Stream, generate_text, run_moodstream

pytestmark = pytest.mark.xdist_group("cluster")

EVENT_HUBS_REQUEST_BYTES = 1_046_528


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    """Overrides the single broker, for the `stream` fixture too."""
    require_program("java")
    require_program("mvn")
    settings = {"socket.request.max.bytes": EVENT_HUBS_REQUEST_BYTES, "auto.create.topics.enable": "true"}
    with KafkaCluster(tmp_path_factory.mktemp("cluster"), settings) as cluster:
        yield cluster


@pytest.fixture
def traffic(broker, tmp_path):
    """A worker and its traffic for each guarantee."""
    with ExitStack() as stack:
        traffic_by_delivery = {}
        for delivery in ("at-least-once", "exactly-once"):
            (tmp_path / delivery).mkdir()
            stream = stack.enter_context(closing(Stream(broker, tmp_path / delivery))).create()
            stream.start_worker(f"--delivery={delivery}", "--session-seconds=5")
            traffic_by_delivery[delivery] = stack.enter_context(closing(Traffic(stream)))
        wait_for_new_records(traffic_by_delivery)
        yield traffic_by_delivery


def wait_for_new_records(traffic):
    for delivery_traffic in traffic.values():
        delivery_traffic.wait_for_new_records()


def assert_guarantees_hold(traffic):
    traffic["at-least-once"].count_duplicates()
    assert traffic["exactly-once"].count_duplicates() == 0


@pytest.mark.parametrize("stop_signal", [signal.SIGKILL, signal.SIGSTOP], ids=lambda stop_signal: stop_signal.name)
def test_output_resumes_while_a_leader_and_then_the_coordinator_is_down(broker, traffic, stop_signal):
    for node_id in (broker.get_leader_id(traffic["at-least-once"].stream.input), broker.get_coordinator_id()):
        with broker.fail_node(node_id, stop_signal):
            broker.wait_until_replaced(node_id)
            wait_for_new_records(traffic)

    assert_guarantees_hold(traffic)


def test_a_rolling_restart_loses_nothing(broker, traffic):
    for node_id in NODE_IDS:
        with broker.fail_node(node_id, signal.SIGTERM):
            broker.wait_until_replaced(node_id)
    wait_for_new_records(traffic)

    assert_guarantees_hold(traffic)


def test_workers_start_and_stop_normally_while_a_broker_is_frozen(broker, stream):
    stream.create().send_posts(range(300))
    node_id = broker.get_leader_id(stream.input)
    with broker.fail_node(node_id, signal.SIGSTOP):
        stream.start_worker().wait_until_scored(300).stop()
        stream.start_worker().wait_until_ready().stop()

    assert stream.get_committed_offsets() == stream.get_end_offsets(stream.input)
    assert stream.count_duplicates(range(300)) == 0


def test_no_request_exceeds_the_limit_of_event_hubs(stream):
    posts = [{"id": str(number), "text": generate_text(number) * 4} for number in range(30_000)]
    pages = [json.dumps({"data": posts[start : start + 100]}).encode() for start in range(0, len(posts), 100)]
    stream.create(6, 6)
    result = run_moodstream("feed", "-", *stream.flags[:1], f"--topic={stream.input}", stdin=b"\n".join(pages))
    assert result.returncode == 0, result.stderr
    worker = stream.run_worker("--compression=none", "--keep=text")

    assert sum(stream.get_end_offsets(stream.output).values()) == len(posts)
    assert "retrying" not in worker.log


def test_a_missing_topic_is_not_created_by_a_broker_that_would_create_it(broker, stream):
    result = run_moodstream("worker", *stream.flags, "--http-port=0")

    assert b"does not exist" in result.stderr
    assert stream.input not in broker.get_partitions(1)
