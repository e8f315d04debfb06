"""The worker: reads each assignment until it ends, then drains, commits and releases it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from moodstream.errors import BrokerError
from moodstream.kafka.clients import MEMBERSHIP_ERROR_CODES, ClientError
from moodstream.kafka.cluster import START_TIMEOUT_SECONDS, Cluster, is_other_topic
from moodstream.kafka.writer import LimitLearned
from moodstream.pipeline import BatchResult
from moodstream.worker.batch import Batch
from moodstream.worker.delivery import DELIVERY_CLASSES
from moodstream.worker.faust_app import BatchApp
from moodstream.worker.health import Health
from moodstream.worker.membership import FINAL_COMMIT_SECONDS, Assignment, Membership
from moodstream.worker.metrics import Metrics
from moodstream.worker.probes import ProbeScorer
from moodstream.worker.progress import Progress, load_progress
from moodstream.worker.reader import Reader, is_offset_reset
from moodstream.worker.retries import RetryBudget
from moodstream.worker.scoring import ScoringStage
from moodstream.worker.settings import WorkerSettings
from moodstream.worker.stages import Stages

log = logging.getLogger(__name__)

_LAG_INTERVAL_SECONDS = 0.5
_TOPIC_INTERVAL_SECONDS = 2
_TOPIC_CHECK_TIMEOUT_SECONDS = 1
_BACKOFF_SECONDS = 0.5
_LEAVE_TIMEOUT_SECONDS = 2


class Worker:
    def __init__(
        self, settings: WorkerSettings, cluster: Cluster, scoring: ScoringStage, metrics: Metrics, health: Health
    ) -> None:
        self._settings, self._cluster, self._scoring = settings, cluster, scoring
        self._metrics, self._health = metrics, health
        self._changed = asyncio.Event()
        self._is_stopping = self._has_uncommitted_work = self._should_back_off = False
        self._fatal_error: Exception | None = None
        self._retry_budget = RetryBudget(settings.retry_seconds)
        self._progress: Progress | None = None
        self._end_offsets: dict[int, int] = {}
        self._topic_check: asyncio.Task[None] | None = None
        self._topic_check_deadline = 0.0
        self._reader_executor = ThreadPoolExecutor(1, "reader")

        call_soon = asyncio.get_running_loop().call_soon_threadsafe
        self._membership = Membership(
            settings, lambda: call_soon(self._changed.set), lambda error: call_soon(self._handle_error, error)
        )
        self._delivery = DELIVERY_CLASSES[settings.delivery](settings, cluster, self._membership, metrics.retries.inc)
        self._probe_scorer = ProbeScorer(scoring, self._commit)
        self._app = app = BatchApp("moodstream")
        self._stages = Stages(app, scoring, self._delivery, metrics, self._changed.set, self._handle_error)
        self._add_timer(settings.commit_seconds, self._commit_periodically)
        self._add_timer(_LAG_INTERVAL_SECONDS, self._measure_lag)
        self._add_timer(_TOPIC_INTERVAL_SECONDS, self._check_topics)

    async def start(self) -> None:
        self._delivery.start()
        self._membership.join(START_TIMEOUT_SECONDS)
        await self._app.start()

    def request_stop(self) -> None:
        self._is_stopping, self._health.is_ready = True, False
        self._changed.set()

    async def run(self) -> None:
        """Returns after `request_stop`. Raises the error that ended the worker otherwise."""
        while not self._is_stopping:
            assignment = self._membership.assignment
            if assignment is None or assignment.released.is_set():
                await self._wait_for_change()
            elif assignment.is_revoked:
                assignment.released.set()
            elif not assignment.partitions:
                await self._wait_for_change()
            elif self._should_back_off:
                self._should_back_off = False
                await asyncio.sleep(_BACKOFF_SECONDS)
            else:
                await self._run_guarded(self._process_assignment(assignment))
        await asyncio.wait([asyncio.wrap_future(self._membership.leave())], timeout=_LEAVE_TIMEOUT_SECONDS)
        if self._fatal_error is not None:
            raise self._fatal_error
        if self._has_uncommitted_work:
            raise BrokerError("stopped before the work in flight was delivered and committed; it will be read again")

    async def _process_assignment(self, assignment: Assignment) -> None:
        """Returns after a stop, a rebalance or a failure. The next call then starts from the commits."""
        commits = await self._delivery.fetch_commits(assignment)
        on_expired = self._metrics.expired_messages.inc
        progress = await asyncio.to_thread(
            load_progress, self._settings, self._cluster, assignment, commits, self._progress, on_expired
        )
        self._progress, self._end_offsets = progress, {}
        reader = Reader(self._settings, progress.delivered_offsets, self._end_offsets)
        # 1. Commit the start offsets, so that a new group has no false lag and a crash is detected. 2. Read.
        await self._run_guarded(self._read_batches(progress, reader))
        self._reader_executor.submit(reader.close)
        # 3. Deliver what is in flight.
        is_drained = await self._drain()
        # 4. Commit what is delivered. 5. Abort whatever remains.
        progress.is_released = not self._health.scoring_started_at
        await self._check_topic_id()
        await self._commit_finally(progress)
        is_complete = is_drained and not progress.has_gap and not progress.has_uncommitted_offsets()
        self._has_uncommitted_work = self._is_stopping and not is_complete
        progress.is_abandoned = True
        await asyncio.wait([asyncio.ensure_future(self._delivery.abandon(progress))], timeout=_LEAVE_TIMEOUT_SECONDS)

    async def _read_batches(self, progress: Progress, reader: Reader) -> None:
        def is_interrupted() -> bool:
            return self._is_stopping or progress.assignment.is_revoked or progress.is_abandoned or progress.has_gap

        await self._commit(progress)
        while True:
            await self._wait_until(lambda: is_interrupted() or self._stages.has_capacity())
            if is_interrupted():
                return
            reading = self._reader_executor.submit(reader.read_batch, self._scoring.post_limit, is_interrupted)
            batch = await asyncio.wrap_future(reading)
            if progress.crash_isolation.needs_probes(batch):
                for probe in progress.crash_isolation.split_into_probes(batch):
                    await self._wait_until(lambda: is_interrupted() or not self._stages.batch_count)
                    if is_interrupted():
                        return
                    await self._stages.submit(progress, probe, self._probe_scorer.score_probe)
            elif batch.next_offsets:
                await self._stages.submit(progress, batch, self._score_batch)

    async def _score_batch(self, _progress: Progress, batch: Batch) -> BatchResult:
        return await self._scoring.score_batch(batch)

    async def _drain(self) -> bool:
        """Returns whether every batch left the stages within `drain_seconds`."""
        try:
            async with asyncio.timeout(self._settings.drain_seconds):
                await self._wait_until(lambda: not self._stages.batch_count)
        except TimeoutError:
            log.warning("%d batches are in flight after %g s", self._stages.batch_count, self._settings.drain_seconds)
        return not self._stages.batch_count

    async def _commit(self, progress: Progress) -> None:
        if await self._delivery.commit(progress):
            self._retry_budget.reset()
            self._metrics.last_commit.set_to_current_time()

    async def _commit_periodically(self) -> None:
        progress = self._progress
        if progress is not None and not progress.is_abandoned and progress.has_uncommitted_offsets():
            await self._check_topic_id()
            if not progress.is_abandoned:
                await self._commit(progress)

    async def _commit_finally(self, progress: Progress) -> None:
        timeout_seconds = FINAL_COMMIT_SECONDS if progress.has_uncommitted_offsets() else _LEAVE_TIMEOUT_SECONDS
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_seconds):
                while not (progress.is_abandoned or progress.assignment.is_lost):
                    try:
                        await self._commit(progress)
                        return
                    except ClientError as error:
                        log.warning("%s", error)
                        if error.code in MEMBERSHIP_ERROR_CODES or not error.is_transient:
                            return
                    await asyncio.sleep(_BACKOFF_SECONDS)

    async def _measure_lag(self) -> None:
        self._health.loop_ticked_at = time.monotonic()
        progress, end_offsets = self._progress, self._end_offsets
        if progress is None or progress.assignment.is_revoked:
            self._metrics.lag = {}
            return
        end_offsets |= await asyncio.to_thread(
            self._cluster.get_end_offsets, progress.topic, progress.assignment.partitions
        )
        self._metrics.lag = {
            partition: max(end_offset - progress.delivered_offsets[partition], 0)
            for partition, end_offset in end_offsets.items()
        }

    async def _check_topics(self) -> None:
        """Also refreshes the partition counts that the writer uses."""
        for name in (self._settings.topics.output, self._settings.topics.dead_letter):
            with suppress(ClientError):  # a write reports it
                await asyncio.to_thread(self._cluster.refresh_topic, name)
        await self._check_topic_id()

    async def _check_topic_id(self) -> None:
        """Waits briefly, since a frozen broker must not delay a commit. A commit records the id that it is for."""

        async def compare_ids(progress: Progress | None) -> None:
            topic_id = await asyncio.to_thread(self._cluster.get_topic_id, self._settings.topics.input)
            if progress is not None and not progress.is_abandoned and is_other_topic(topic_id, progress.topic_id):
                log.warning("topic %r was recreated; reading from its start", progress.topic)
                progress.is_abandoned = True
                self._changed.set()

        if self._topic_check is None or self._topic_check.done():
            self._topic_check = asyncio.create_task(self._run_guarded(compare_ids(self._progress)))
            self._topic_check_deadline = time.monotonic() + _TOPIC_CHECK_TIMEOUT_SECONDS
        await asyncio.wait([self._topic_check], timeout=self._topic_check_deadline - time.monotonic())

    def _add_timer(self, interval_seconds: float, action: Callable[[], Awaitable[None]]) -> None:
        async def run_action() -> None:
            await self._run_guarded(action())

        self._app.timer(interval_seconds, name=action.__name__)(run_action)

    async def _run_guarded(self, operation: Awaitable[None]) -> None:
        try:
            await operation
        except Exception as error:
            self._handle_error(error)

    def _handle_error(self, error: Exception) -> None:
        """A `ClientError` is retried. Any other error stops the worker."""
        self._changed.set()
        if isinstance(error, LimitLearned):
            return
        try:
            if not isinstance(error, ClientError):
                raise error
            self._should_back_off = True
            self._retry_budget.record_failure(error, error.is_transient or is_offset_reset(error))
        except Exception as fatal_error:
            self._fatal_error = self._fatal_error or fatal_error
            self.request_stop()

    async def _wait_for_change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    async def _wait_until(self, predicate: Callable[[], bool]) -> None:
        while not predicate():
            await self._wait_for_change()
