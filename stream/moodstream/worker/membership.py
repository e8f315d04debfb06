"""Membership of the consumer group. This client joins and commits; it fetches no messages."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from moodstream.errors import BrokerError
from moodstream.kafka.clients import ClientError, create_client, create_client_error, translate_errors
from moodstream.worker.settings import WorkerSettings

log = logging.getLogger(__name__)

FINAL_COMMIT_SECONDS = 15  # covers the coordinator's failover
_POLL_SECONDS = 0.1
_REQUEST_TIMEOUT_SECONDS = 2


@dataclass
class Assignment:
    """The partitions of one group generation."""

    partitions: list[int]
    group_metadata: Any
    """Names the generation. The coordinator rejects a transaction's offsets if that generation has ended."""
    is_revoked: bool = False
    is_lost: bool = False
    """True if the partitions may already have another owner."""
    released: threading.Event = field(default_factory=threading.Event)
    """The rebalance waits for this."""


class Membership:
    """One thread makes every call on the consumer, since a rebalance callback blocks calls from other threads."""

    def __init__(
        self, settings: WorkerSettings, on_change: Callable[[], object], on_error: Callable[[Exception], object]
    ) -> None:
        """The callbacks run in that thread."""
        self.assignment: Assignment | None = None
        self._settings, self._on_change, self._on_error = settings, on_change, on_error
        self._jobs = SimpleQueue[tuple[Callable[[], Any], Future[Any]]]()
        self._is_closing = False
        self._release_timeout_seconds = settings.drain_seconds + FINAL_COMMIT_SECONDS + 5
        config = {
            "group.id": settings.group,
            "enable.auto.commit": False,
            "isolation.level": "read_committed",  # so that `committed` waits for offsets in open transactions
            "partition.assignment.strategy": "roundrobin",  # the only assignor of release 0.1.0
            "session.timeout.ms": int(settings.session_seconds * 1000),
            "heartbeat.interval.ms": int(min(settings.session_seconds / 4, 1) * 1000),
            "max.poll.interval.ms": int((self._release_timeout_seconds + settings.session_seconds + 30) * 1000),
            "coordinator.query.interval.ms": 3000,
        }
        if settings.group_instance_id:
            config["group.instance.id"] = settings.group_instance_id
        self._consumer = create_client(Consumer, settings.connection, config)

    def join(self, timeout_seconds: float) -> None:
        """Raises `BrokerError` if the group is forbidden, or if its coordinator does not respond."""
        group, topic = self._settings.group, self._settings.topics.input
        deadline = time.monotonic() + timeout_seconds
        while True:
            try:
                # Partition 2**30 has no offset, so no open transaction delays the response.
                self._consumer.committed([TopicPartition(topic, 1 << 30)], _REQUEST_TIMEOUT_SECONDS)
                break
            except KafkaException as exception:
                event = self._consumer.poll(0)
                error = (event.error() if event is not None else None) or exception.args[0]
            if error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED:
                raise BrokerError(f"not authorised to join group {group!r}; docs/security.md lists the ACLs")
            if time.monotonic() >= deadline:
                raise BrokerError(f"can't reach the coordinator of group {group!r}: {error.str()}")
        self._consumer.subscribe([topic], self._on_assign, self._on_revoke, self._on_lost)
        threading.Thread(target=self._run, name="membership", daemon=True).start()

    def fetch_commits(self, assignment: Assignment) -> Future[list[TopicPartition]]:
        def fetch_commits() -> list[TopicPartition]:
            keys = [TopicPartition(self._settings.topics.input, partition) for partition in assignment.partitions]
            with translate_errors(f"reading the offsets of group {self._settings.group!r}"):
                return _raise_partition_errors(self._consumer.committed(keys, _REQUEST_TIMEOUT_SECONDS))

        return self.submit(fetch_commits)

    def commit_offsets(self, assignment: Assignment, offsets: list[TopicPartition]) -> None:
        """Call it within `submit`."""
        if assignment is not self.assignment:
            raise ClientError("committing offsets failed: the partitions were revoked", KafkaError._ASSIGNMENT_LOST)
        with translate_errors(f"committing the offsets of group {self._settings.group!r}"):
            _raise_partition_errors(self._consumer.commit(offsets=offsets, asynchronous=False))

    def leave(self) -> Future[None]:
        """A static member keeps its partitions until its session expires."""
        self._is_closing = True
        return self.submit(self._consumer.close)

    def submit[Result](self, job: Callable[[], Result]) -> Future[Result]:
        future = Future[Result]()
        self._jobs.put((job, future))
        return future

    def _run(self) -> None:
        try:
            while True:
                self._run_next_job(_POLL_SECONDS)
                event = None if self._is_closing else self._consumer.poll(0)
                if event is not None and (error := event.error()):
                    client_error = create_client_error(f"membership of group {self._settings.group!r}", error)
                    is_fatal = error.fatal() or error.code() == KafkaError._FATAL
                    self._on_error(BrokerError(str(client_error)) if is_fatal else client_error)
        except KafkaException as exception:
            self._on_error(
                BrokerError(f"membership of group {self._settings.group!r} ended: {exception.args[0].str()}")
            )
        except Exception as error:
            self._on_error(error)

    def _run_next_job(self, timeout_seconds: float) -> None:
        try:
            job, future = self._jobs.get(timeout=timeout_seconds)
        except Empty:
            return
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)

    def _on_assign(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        consumer.assign([])
        self.assignment = Assignment(sorted(key.partition for key in partitions), consumer.consumer_group_metadata())
        log.info("assigned partitions %s of topic %r", self.assignment.partitions, self._settings.topics.input)
        self._on_change()

    def _on_lost(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        if self.assignment is not None:
            log.warning("lost partitions %s, since the group session expired", self.assignment.partitions)
            self.assignment.is_lost = True
        self._on_revoke(consumer, partitions)

    def _on_revoke(self, _consumer: Consumer, _partitions: list[TopicPartition]) -> None:
        """Delays the rebalance until the work in flight is committed, so that the next owner repeats none of it."""
        if (assignment := self.assignment) is None:
            return
        assignment.is_revoked = True
        self._on_change()
        deadline = time.monotonic() + self._release_timeout_seconds
        while not (assignment.released.is_set() or self._is_closing) and time.monotonic() < deadline:
            self._run_next_job(0.005)
        self.assignment = None


def _raise_partition_errors(results: list[TopicPartition]) -> list[TopicPartition]:
    if error := next((result.error for result in results if result.error), None):
        raise KafkaException(error)
    return results
