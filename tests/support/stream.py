"""Three fresh topics, workers on them, and kafka-python as the independent client."""

import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
import uuid
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from confluent_kafka import Producer
from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka.admin import (
    ACL,
    ACLFilter,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ConfigResource,
    ConfigResourceType,
    OffsetSpec,
    ResourcePattern,
    ResourcePatternFilter,
    ResourceType,
)
from kafka.errors import KafkaError
from prometheus_client.parser import text_string_to_metric_families

from support.broker import USER
from support.waiting import find_free_port, wait_until

MOODSTREAM = (sys.executable, "-m", "moodstream")
_PREFIXES = ("so happy about", "really angry about", "a note on", "qué alegría con", "terrified of")


def generate_text(number):
    return f"{_PREFIXES[number % len(_PREFIXES)]} the train today" + " and more" * (number % 7)


def encode_post(number, text=None):
    return json.dumps({"id": str(number), "text": text or generate_text(number)}).encode()


def run_moodstream(*arguments, stdin=b"", env=None, timeout=600, command=MOODSTREAM):
    return subprocess.run(
        [*command, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        env=os.environ | (env or {}),
        timeout=timeout,
    )


def parse_records(output):
    return [json.loads(line) for line in output.splitlines()]


def retry_admin_request(request):
    """kafka-python's admin client raises while a leader or coordinator moves."""

    def try_request():
        with suppress(KafkaError):
            return [request()]

    return wait_until(try_request, "an admin request to succeed")[0]


class Worker:
    def __init__(self, command, log, env=None, port=None):
        self.port = port or find_free_port()
        self._log = log
        with log.open("wb") as file:
            self.process = subprocess.Popen(
                command, stderr=file, env=os.environ | {"MOODSTREAM_HTTP_PORT": str(self.port)} | (env or {})
            )

    @property
    def log(self):
        return self._log.read_text()

    def get(self, path):
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=10) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, ""
        except OSError:
            return None, ""

    def wait_until_ready(self):
        wait_until(lambda: self.process.poll() is not None or self.get("/readyz")[0] == 200, "the worker to be ready")
        assert self.process.poll() is None, self.log
        return self

    def get_metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def wait_until_scored(self, count):
        def has_count():
            assert self.process.poll() is None, self.log
            return self.get_metric("moodstream_posts_total") >= count

        wait_until(has_count, f"{count} records")
        return self

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()


class Stream:
    def __init__(self, broker, directory):
        self.broker, self.directory = broker, directory
        self.group = f"g{uuid.uuid4().hex[:8]}"
        self.input, self.output, self.dead_letter = self.topics = [
            f"{self.group}-{role}" for role in ("in", "out", "dead")
        ]
        self.flags = [
            f"--brokers={broker.address}",
            f"--group={self.group}",
            f"--input-topic={self.input}",
            f"--output-topic={self.output}",
            f"--dead-letter-topic={self.dead_letter}",
        ]
        self.workers = []
        self._partitions = {}

    def create(self, inputs=3, outputs=3):
        for topic, partitions in zip(self.topics, (inputs, outputs, 1), strict=True):
            self.create_topic(topic, partitions)
        return self

    def create_topic(self, topic, partitions, configs=None):
        self.broker.admin.create_topics(
            {topic: {"num_partitions": partitions, "replication_factor": -1, "configs": configs or {}}}
        )
        self.broker.admin.wait_for_topics([topic])
        self._partitions[topic] = [TopicPartition(topic, number) for number in range(partitions)]

    def configure(self, topic, configs):
        self.broker.admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, topic, configs)])

    def allow(self, kind, name, operation, pattern_type="LITERAL"):
        self.broker.admin.create_acls(
            [
                ACL(
                    f"User:{USER}",
                    "*",
                    ACLOperation[operation],
                    ACLPermissionType.ALLOW,
                    ResourcePattern(ResourceType[kind], name, ACLResourcePatternType[pattern_type]),
                )
            ]
        )

    def revoke(self, kind, name):
        pattern = ResourcePatternFilter(ResourceType[kind], name, ACLResourcePatternType.LITERAL)
        self.broker.admin.delete_acls(
            [ACLFilter(f"User:{USER}", "*", ACLOperation.ANY, ACLPermissionType.ANY, pattern)]
        )

    def allow_worker(self):
        """The ACLs that docs/security.md lists, and no more."""
        self.allow("TOPIC", self.input, "READ")
        self.allow("TOPIC", self.output, "WRITE")
        self.allow("TOPIC", self.dead_letter, "WRITE")
        self.allow("GROUP", self.group, "READ")

    def open_producer(self, **options):
        return closing(
            KafkaProducer(
                bootstrap_servers=self.broker.address.split(","),
                linger_ms=20,
                batch_size=100_000,
                max_request_size=1 << 24,
                **options,
            )
        )

    def send(self, values, key=None, headers=None, partition=None, **options):
        """Without `partition`, it sends round robin over the partitions."""
        with self.open_producer(**options) as producer:
            partitions = range(len(self._partitions[self.input])) if partition is None else [partition]
            futures = [
                producer.send(self.input, value, key, headers, partitions[number % len(partitions)])
                for number, value in enumerate(values)
            ]
            producer.flush()
            assert all(future.succeeded() for future in futures), next(
                future.exception for future in futures if future.failed()
            )

    def send_raw(self, topic, value, headers):
        """Allows a null header value, which kafka-python's producer refuses."""
        producer = Producer({"bootstrap.servers": self.broker.address})
        producer.produce(topic, value, headers=headers)
        assert producer.flush(60) == 0

    def send_posts(self, numbers, **options):
        self.send(map(encode_post, numbers), **options)

    def start_worker(self, *flags, env=None, command=MOODSTREAM):
        log = self.directory / f"worker-{len(self.workers)}.log"
        self.workers.append(Worker([*command, "worker", *self.flags, *map(str, flags)], log, env))
        return self.workers[-1]

    def run_worker(self, *flags, **options):
        """Stops the worker once the group has no lag."""
        worker = self.start_worker(*flags, **options).wait_until_ready()
        self.wait_until_caught_up()
        worker.stop()
        return worker

    def get_end_offsets(self, topic):
        specs = dict.fromkeys(self._partitions[topic], OffsetSpec.LATEST)
        results = retry_admin_request(lambda: self.broker.admin.list_partition_offsets(specs))
        return {key: end.offset for key, end in results.items() if end.offset}

    def get_committed_offsets(self):
        offsets = retry_admin_request(lambda: self.broker.admin.list_group_offsets(self.group))[self.group]
        return {key: commit.offset for key, commit in offsets.items() if commit.offset > 0}

    def get_commit(self, partition):
        offsets = retry_admin_request(lambda: self.broker.admin.list_group_offsets(self.group))[self.group]
        return offsets.get(TopicPartition(self.input, partition))

    def set_commit(self, partition, offset, metadata=""):
        commits = {TopicPartition(self.input, partition): OffsetAndMetadata(offset, metadata, -1)}
        self.broker.admin.alter_group_offsets(self.group, commits)

    def wait_until_caught_up(self, timeout_seconds=90):
        end_offsets = self.get_end_offsets(self.input)
        try:
            wait_until(lambda: self.get_committed_offsets() == end_offsets, "the group to catch up", timeout_seconds)
        except AssertionError as error:
            raise AssertionError(
                f"{error}: {self.get_committed_offsets()} of {end_offsets}\n"
                + "\n".join(worker.log for worker in self.workers)
            ) from None

    def read(self, topic):
        end_offsets, messages = self.get_end_offsets(topic), []
        with closing(
            KafkaConsumer(
                bootstrap_servers=self.broker.address.split(","),
                auto_offset_reset="earliest",
                isolation_level="read_committed",
                max_poll_records=5000,
                fetch_max_wait_ms=20,
            )
        ) as consumer:
            if end_offsets:
                consumer.assign(list(end_offsets))
            while any(consumer.position(key) < end for key, end in end_offsets.items()):
                messages += (message for batch in consumer.poll(200).values() for message in batch)
        return messages

    def read_records(self):
        return [json.loads(message.value) for message in self.read(self.output)]

    def read_dead_letters(self):
        return [
            (message, {name: value and value.decode() for name, value in message.headers})
            for message in self.read(self.dead_letter)
        ]

    def count_duplicates(self, numbers, dead_numbers=()):
        """Asserts that no post is lost, and that each partition's records are in order."""
        records = self.read_records()
        id_counts = Counter(record["id"] for record in records)
        assert id_counts.keys() == set(map(str, numbers)) - set(map(str, dead_numbers))
        assert {json.loads(message.value)["id"] for message, _ in self.read_dead_letters()} == set(
            map(str, dead_numbers)
        )
        first_offsets = {}
        for record in {record["id"]: record for record in records}.values():
            first_offsets.setdefault(record["source"]["partition"], []).append(record["source"]["offset"])
        assert all(offsets == sorted(offsets) for offsets in first_offsets.values())
        print(f"duplicates: {id_counts.total() - len(id_counts)} in {len(id_counts)}")
        return id_counts.total() - len(id_counts)

    def close(self):
        for worker in self.workers:
            worker.kill()


def inject_fault(fault, **variables):
    """Options for `run_moodstream` and `start_worker`."""
    return {
        "command": (sys.executable, "-P", str(Path(__file__).with_name("faulty.py"))),
        "env": {"FAULT": fault, "MOODSTREAM_RESULT_CACHE_MB": "0", **variables},  # a hit would skip the fault
    }
