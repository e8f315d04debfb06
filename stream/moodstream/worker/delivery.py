"""The owner of records, dead letters and offsets, with one implementation for each delivery guarantee."""

import asyncio
import logging
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer, TopicPartition

from moodstream.errors import BrokerError
from moodstream.kafka.clients import ClientError, call_with_timeout, translate_errors
from moodstream.kafka.cluster import START_TIMEOUT_SECONDS, Cluster
from moodstream.kafka.writer import LimitLearned, Writer
from moodstream.pipeline import BatchResult
from moodstream.worker.batch import Batch
from moodstream.worker.membership import Assignment, Membership
from moodstream.worker.outputs import write_outputs
from moodstream.worker.progress import Progress
from moodstream.worker.settings import WorkerSettings

log = logging.getLogger(__name__)

_TRANSACTION_REQUEST_SECONDS = 10
_ABORT_TIMEOUT_SECONDS = 3


class Delivery(ABC):
    """An offset is never committed before the broker has acknowledged its message's records and dead letter."""

    def __init__(
        self, settings: WorkerSettings, cluster: Cluster, membership: Membership, on_retry: Callable[[], None]
    ) -> None:
        self._settings, self._membership, self._on_retry = settings, membership, on_retry
        self._writer = Writer(
            cluster, settings.compression, settings.retry_seconds, on_retry, self._build_producer_config()
        )
        self._executor = ThreadPoolExecutor(1, "delivery")

    async def fetch_commits(self, assignment: Assignment) -> list[TopicPartition]:
        return await asyncio.wrap_future(self._membership.fetch_commits(assignment))

    async def publish(self, progress: Progress, batch: Batch, result: BatchResult) -> list[int]:
        """Returns the indices of the records that were too large. `ClientError` means that `progress` is abandoned."""
        return await self._run(self._publish, progress, batch, result)

    @abstractmethod
    def start(self) -> None:
        """Raises `BrokerError` if the cluster refuses this guarantee."""

    @abstractmethod
    async def commit(self, progress: Progress) -> bool:
        """Commits what is delivered, and returns whether an offset changed. Raises `ClientError`."""

    @abstractmethod
    async def abandon(self, progress: Progress) -> None:
        """Stops all writes for `progress`, and leaves in `delivered_offsets` only what need not be repeated."""

    @abstractmethod
    def _publish(self, progress: Progress, batch: Batch, result: BatchResult) -> list[int]: ...

    def _build_producer_config(self) -> dict[str, Any]:
        return {}

    async def _run[Result](self, job: Callable[..., Result], *arguments: object) -> Result:
        return await asyncio.wrap_future(self._executor.submit(job, *arguments))


class AtLeastOnceDelivery(Delivery):
    """Retries a write until it succeeds. Commits run in another thread, so a slow coordinator delays no output."""

    def start(self) -> None:
        self._writer.get_producer()

    async def commit(self, progress: Progress) -> bool:
        def commit_offsets() -> bool:
            if commits := progress.get_pending_commits():
                self._membership.commit_offsets(progress.assignment, commits)
            return progress.record_commits(commits)

        return await asyncio.wrap_future(self._membership.submit(commit_offsets))

    async def abandon(self, progress: Progress) -> None:
        progress.is_abandoned = True

    def _publish(self, progress: Progress, batch: Batch, result: BatchResult) -> list[int]:
        oversized_indices = write_outputs(
            lambda request: self._writer.write_with_retries(request, lambda: progress.is_abandoned),
            self._settings.topics,
            batch,
            result,
        )
        progress.delivered_offsets |= batch.next_offsets
        return oversized_indices


class ExactlyOnceDelivery(Delivery):
    """Writes records, dead letters and offsets in one transaction. Any failure aborts it, and the worker rewinds."""

    _is_initialized = False
    _is_in_transaction = False

    def start(self) -> None:
        try:
            self._get_initialized_producer(START_TIMEOUT_SECONDS)
        except ClientError as error:
            if error.code == KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
                prefix = f"{self._settings.group}-"
                raise BrokerError(
                    f"not authorised to use transactional ids with prefix {prefix!r}; docs/security.md lists the ACLs"
                ) from None
            raise BrokerError(f"--delivery exactly-once needs the cluster's transactions, but {error}") from None

    async def fetch_commits(self, assignment: Assignment) -> list[TopicPartition]:
        # A commit that timed out may still succeed. `init_transactions` completes or aborts it first.
        await self._run(self._get_initialized_producer, _TRANSACTION_REQUEST_SECONDS)
        return await super().fetch_commits(assignment)

    async def commit(self, progress: Progress) -> bool:
        return await self._run(self._commit, progress)

    async def abandon(self, progress: Progress) -> None:
        progress.is_abandoned = True
        await self._run(self._abort, progress)

    def _build_producer_config(self) -> dict[str, Any]:
        settings = self._settings
        # The group generation fences a stale worker, so the id need not be stable. A stable one lets a restarted
        # worker abort its predecessor's transaction before the timeout does.
        return {
            "transactional.id": f"{settings.group}-{settings.group_instance_id or uuid.uuid4().hex}",
            "transaction.timeout.ms": int((max(settings.session_seconds, 5) + settings.commit_seconds + 1) * 1000),
            "socket.timeout.ms": min(8000, int(max(settings.session_seconds, 5) * 1000)),  # must be the shorter
            "retry.backoff.ms": 10,  # the next transaction starts while the coordinator still ends the last one
        }

    def _publish(self, progress: Progress, batch: Batch, result: BatchResult) -> list[int]:
        with self._join_transaction(progress):
            oversized_indices = write_outputs(
                lambda request: self._writer.write(request, lambda: _is_uncommittable(progress)),
                self._settings.topics,
                batch,
                result,
            )
        progress.delivered_offsets |= batch.next_offsets
        return oversized_indices

    def _commit(self, progress: Progress) -> bool:
        if not (commits := progress.get_pending_commits()) and not progress.is_abandoned:
            return False
        with self._join_transaction(progress) as producer, translate_errors("committing the transaction"):
            group_metadata = progress.assignment.group_metadata
            call_with_timeout(
                producer.send_offsets_to_transaction,
                commits,
                group_metadata,
                timeout_seconds=_TRANSACTION_REQUEST_SECONDS,
            )
            call_with_timeout(producer.commit_transaction, timeout_seconds=_TRANSACTION_REQUEST_SECONDS)
        self._is_in_transaction = False
        return progress.record_commits(commits)

    @contextmanager
    def _join_transaction(self, progress: Progress) -> Iterator[Producer]:
        """Aborts in this thread, so that no queued commit can include a part of a failed batch."""
        if _is_uncommittable(progress):
            progress.is_abandoned = True
            raise ClientError("the transaction was aborted", KafkaError._ASSIGNMENT_LOST)
        try:
            producer = self._get_initialized_producer(_TRANSACTION_REQUEST_SECONDS)
            if not self._is_in_transaction:
                with translate_errors("beginning a transaction"):
                    producer.begin_transaction()
                self._is_in_transaction = True
            yield producer
        except Exception as error:
            progress.is_abandoned = True
            self._on_retry()
            self._abort(progress, can_reuse_producer=isinstance(error, LimitLearned))
            raise

    def _abort(self, progress: Progress, can_reuse_producer: bool = True) -> None:
        progress.delivered_offsets = {partition: offset for partition, (offset, _) in progress.commits.items()}
        if self._is_in_transaction:
            self._is_in_transaction = False
            try:
                call_with_timeout(self._writer.get_producer().abort_transaction, timeout_seconds=_ABORT_TIMEOUT_SECONDS)
            except KafkaException as exception:
                log.debug("aborting the transaction failed: %s", exception.args[0].str())
                can_reuse_producer = False
        if not can_reuse_producer:
            self._writer.discard_producer()
            self._is_initialized = False

    def _get_initialized_producer(self, timeout_seconds: float) -> Producer:
        producer = self._writer.get_producer()
        if not self._is_initialized:
            try:
                with translate_errors("initializing transactions"):
                    call_with_timeout(producer.init_transactions, timeout_seconds=timeout_seconds)
            except ClientError:
                self._writer.discard_producer()
                raise
            self._is_initialized = True
        return producer


def _is_uncommittable(progress: Progress) -> bool:
    return progress.is_abandoned or progress.assignment.is_lost


DELIVERY_CLASSES: dict[str, type[Delivery]] = {
    "at-least-once": AtLeastOnceDelivery,
    "exactly-once": ExactlyOnceDelivery,
}
