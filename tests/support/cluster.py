"""Three Kafka nodes with replication 3, and traffic that continues while one of them fails."""

import json
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient

from support.broker import Broker, connect_admin, generate_cluster_id
from support.stream import encode_post
from support.waiting import wait_until

NODE_IDS = (1, 2, 3)
# Short timeouts, so that these clients recover before the worker does.
_CLIENT_CONFIG = {
    "socket.timeout.ms": 2000,
    "socket.connection.setup.timeout.ms": 2000,
    "topic.metadata.refresh.interval.ms": 500,
    "metadata.max.age.ms": 60_000,
    "reconnect.backoff.max.ms": 500,
    "log_level": 0,
}


class KafkaCluster:
    """Has the `address` and `admin` of a `Broker`. Use `admin` only while every node is up."""

    def __init__(self, directory, settings=None):
        self.nodes = {}
        for node_id in NODE_IDS:
            (directory / f"node-{node_id}").mkdir()
            self.nodes[node_id] = Broker(directory / f"node-{node_id}")
        voters = ",".join(f"{node_id}@{node.get_address('CONTROLLER')}" for node_id, node in self.nodes.items())
        for node_id, node in self.nodes.items():
            node.settings = {
                "node.id": node_id,
                "controller.quorum.voters": voters,
                "default.replication.factor": 3,
                "min.insync.replicas": 2,
                "offsets.topic.replication.factor": 3,
                "transaction.state.log.replication.factor": 3,
                "transaction.state.log.min.isr": 2,
                "auto.leader.rebalance.enable": "false",
                **(settings or {}),
            }
        self.address = ",".join(node.address for node in self.nodes.values())

    def __enter__(self):
        with ThreadPoolExecutor(len(NODE_IDS)) as executor:
            list(executor.map(Broker.format_storage, self.nodes.values(), [generate_cluster_id()] * len(NODE_IDS)))
        for node in self.nodes.values():
            node.start_process()
        try:
            for node in self.nodes.values():
                node.wait_until_listening()
            self.admin = connect_admin(self.address)
        except BaseException:
            self._kill_nodes()
            raise
        return self

    def __exit__(self, *_):
        self.admin.close()
        self._kill_nodes()

    def get_partitions(self, node_id):
        """Returns the metadata of each topic's partitions, as `node_id` reports it."""
        time.sleep(0.1)  # callers poll, and each call opens a connection
        client = AdminClient(_CLIENT_CONFIG | {"bootstrap.servers": self.nodes[node_id].address})

        def request_metadata():
            try:
                return client.list_topics(timeout=1)
            except KafkaException:
                return None

        topics = wait_until(request_metadata, f"node {node_id} to respond").topics
        return {name: list(topic.partitions.values()) for name, topic in topics.items()}

    def get_coordinator_id(self):
        return self.get_partitions(1)["__consumer_offsets"][0].leader

    def get_leader_id(self, topic):
        """Returns a node that leads a partition of `topic`, and is not the group coordinator."""
        leader_ids = {partition.leader for partition in self.get_partitions(1)[topic]}
        return min(leader_ids - {self.get_coordinator_id()})

    def elect_preferred_leaders(self):
        """Spreads the leaders over the nodes again, after a failover."""
        self.admin.elect_leaders(0, raise_errors=False)

        def is_balanced():
            topics = self.get_partitions(1).values()
            return all(partition.leader == partition.replicas[0] for partitions in topics for partition in partitions)

        wait_until(is_balanced, "the preferred leaders")

    def wait_until_replaced(self, node_id):
        """Waits until Kafka has moved every leadership off `node_id`."""

        def is_replaced():
            topics = self.get_partitions(node_id % len(NODE_IDS) + 1).values()
            return all(partition.leader not in (node_id, -1) for partitions in topics for partition in partitions)

        wait_until(is_replaced, f"the failover of node {node_id}")

    def wait_until_in_sync(self):
        def is_in_sync(node_id):
            topics = self.get_partitions(node_id).values()
            return all(len(partition.isrs) == len(NODE_IDS) for partitions in topics for partition in partitions)

        wait_until(lambda: all(map(is_in_sync, NODE_IDS)), "every replica to be in sync", 180)

    @contextmanager
    def fail_node(self, node_id, stop_signal):
        """Sends SIGKILL, SIGTERM or SIGSTOP, and restores the node afterwards."""
        node = self.nodes[node_id]
        node.process.send_signal(stop_signal)
        try:
            yield
        finally:
            if stop_signal == signal.SIGSTOP:
                node.process.send_signal(signal.SIGCONT)
            else:
                node.process.wait(120)
                node.start_process()
                node.wait_until_listening()
            self.wait_until_in_sync()
            self.admin.close()
            self.admin = connect_admin(self.address)

    def _kill_nodes(self):
        for node in self.nodes.values():
            node.kill_process()


class Traffic:
    """Sends 300 posts a second to the three partitions of a stream, and reads its committed records."""

    def __init__(self, stream):
        self.sent_count = 0
        self._received_ids = set()
        config = _CLIENT_CONFIG | {"bootstrap.servers": stream.broker.address}
        self.stream = stream
        self._producer = Producer(config | {"enable.idempotence": True, "request.timeout.ms": 1500})
        self._consumer = Consumer(config | {"group.id": "audit", "enable.auto.commit": False, "fetch.wait.max.ms": 100})
        self._consumer.assign([TopicPartition(stream.output, partition, OFFSET_BEGINNING) for partition in range(3)])
        self._is_running = True
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def wait_for_new_records(self):
        """Waits for the record of a post sent after this call, in each partition."""
        expected_ids = set(range(self.sent_count, self.sent_count + 3))
        try:
            wait_until(lambda: expected_ids <= self._received_ids, f"the records of {expected_ids}", 120)
        except AssertionError as error:
            raise AssertionError("\n".join([str(error), *(worker.log for worker in self.stream.workers)])) from None

    def count_duplicates(self):
        """Stops the traffic, and asserts that no post is lost."""
        self.close()
        assert self._producer.flush(60) == 0
        self.stream.wait_until_caught_up()
        return self.stream.count_duplicates(range(self.sent_count))

    def close(self):
        self._is_running = False
        self._thread.join()

    def _run(self):
        while self._is_running:
            for _ in range(30):
                self._producer.produce(self.stream.input, encode_post(self.sent_count), None, self.sent_count % 3)
                self.sent_count += 1
            self._producer.poll(0)
            messages = self._consumer.consume(100_000, 0)
            self._received_ids.update(
                int(json.loads(message.value())["id"]) for message in messages if not message.error()
            )
            time.sleep(0.1)
        self._consumer.close()
