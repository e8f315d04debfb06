"""The Faust agents that score and publish batches, in order, with a bound on the batches in flight."""

import asyncio
import logging
import time
from collections.abc import AsyncIterable, Awaitable, Callable
from typing import Any

from moodstream.kafka.clients import ClientError
from moodstream.pipeline import BatchResult
from moodstream.posts.post import Reason
from moodstream.worker.batch import Batch
from moodstream.worker.delivery import Delivery
from moodstream.worker.faust_app import BatchApp
from moodstream.worker.metrics import Metrics
from moodstream.worker.progress import Progress
from moodstream.worker.scoring import ScoringStage

log = logging.getLogger(__name__)

type Score = Callable[[Progress, Batch], Awaitable[BatchResult]]


class Stages:
    def __init__(
        self,
        app: BatchApp,
        scoring: ScoringStage,
        delivery: Delivery,
        metrics: Metrics,
        on_change: Callable[[], object],
        on_error: Callable[[Exception], object],
    ) -> None:
        """`on_change` follows each change of the counts."""
        self._scoring, self._delivery, self._metrics = scoring, delivery, metrics
        self._on_change, self._on_error = on_change, on_error
        self.batch_count = self.unscored_batch_count = self._post_count = 0
        self._has_backlog = False
        self._logged_reasons: set[Reason] = set()
        # Channels pass plain objects on unchanged, though Faust's types admit only events.
        self._fetched: Any = app.channel()
        scheduled: Any = app.channel()

        @app.agent(self._fetched, name="score")
        async def schedule_batches(events: AsyncIterable[tuple[Progress, Batch, Score]]) -> None:
            async for progress, batch, score in events:
                await scheduled.put((progress, batch, asyncio.create_task(self._score(progress, batch, score))))

        @app.agent(scheduled, name="publish")
        async def publish_batches(events: AsyncIterable[tuple[Progress, Batch, Awaitable[BatchResult]]]) -> None:
            async for progress, batch, scoring_task in events:
                await self._publish(progress, batch, scoring_task)

    def has_capacity(self) -> bool:
        """Without a backlog, a batch that waited for a scoring thread would only add latency."""
        thread_count = self._scoring.thread_count
        return (
            self.unscored_batch_count < thread_count + self._has_backlog
            and self.batch_count < thread_count + 2
            and self._post_count < (thread_count + 1) * self._scoring.max_post_limit
        )

    async def submit(self, progress: Progress, batch: Batch, score: Score) -> None:
        self.batch_count += 1
        self.unscored_batch_count += 1
        self._post_count += batch.post_count
        self._has_backlog = batch.is_full
        await self._fetched.put((progress, batch, score))

    async def _score(self, progress: Progress, batch: Batch, score: Score) -> BatchResult:
        try:
            return BatchResult() if progress.is_abandoned or progress.has_gap else await score(progress, batch)
        finally:
            self.unscored_batch_count -= 1
            self._on_change()

    async def _publish(self, progress: Progress, batch: Batch, scoring_task: Awaitable[BatchResult]) -> None:
        """Raises nothing: Faust would restart the agent at the next batch, whose commit would cover the failed one."""
        try:
            result = await scoring_task
            if not (progress.is_abandoned or progress.has_gap):
                started_at = time.monotonic()
                oversized_indices = await self._delivery.publish(progress, batch, result)
                self._report(batch, result, oversized_indices, time.monotonic() - started_at)
        except Exception as error:
            progress.has_gap = True
            if not (isinstance(error, ClientError) and progress.assignment.released.is_set()):
                self._on_error(error)
        self.batch_count -= 1
        self._post_count -= batch.post_count
        self._on_change()

    def _report(self, batch: Batch, result: BatchResult, oversized_indices: list[int], publish_seconds: float) -> None:
        if batch.messages:
            self._metrics.count_delivered(result, oversized_indices, batch.timestamps_ms, publish_seconds)
        # A topic of the wrong format would otherwise give no records and no log line.
        for reason in {rejection.reason for rejection in result.rejections.values()} - self._logged_reasons:
            self._logged_reasons.add(reason)
            log.warning("first dead letter for %s; its headers in the dead-letter topic give the details", reason)
