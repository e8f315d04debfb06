"""The worker's scoring stage: Kafka messages in, a `BatchResult` out."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from confluent_kafka import Message

from moodstream.pipeline import BatchResult, Pipeline, Tombstone
from moodstream.posts.post import PartlyRejected, Post, Reason, Rejected
from moodstream.serialization.base import Sources
from moodstream.worker.batch import Batch
from moodstream.worker.health import Health
from moodstream.worker.settings import WorkerSettings

type Value = bytes | Tombstone | Rejected
type Decoder = Callable[[Message], Value]

MAX_BATCH_POSTS = 8192
MAX_OBJECTS_PER_MESSAGE = 80_000  # parsing and scoring more would exceed the documented memory bound
_FIRST_BATCH_POSTS = 32
_TARGET_BATCH_SECONDS = 1.0  # a slow model gets smaller batches, so that a drain fits within a rebalance


class ScoringStage:
    def __init__(self, settings: WorkerSettings, pipeline: Pipeline, decode: Decoder | None, health: Health) -> None:
        self._topic, self._pipeline, self._decode, self._health = settings.topics.input, pipeline, decode, health
        # A GPU engine releases the GIL while it waits, so a second thread prepares and serializes other batches.
        has_gpu = any(model.engine.kind == "gpu" for model in pipeline.predictor.models.values())
        self.thread_count = 2 if has_gpu else 1
        self._executor = ThreadPoolExecutor(self.thread_count, "scoring")
        self.max_post_limit = max(MAX_BATCH_POSTS, settings.batch_size)
        self.post_limit = _FIRST_BATCH_POSTS
        """For the next batch, in the units of `estimate_post_counts`."""

    async def score_batch(self, batch: Batch, values: list[Value] | None = None) -> BatchResult:
        """`values` replace those of the batch's messages."""
        return await self._run(lambda: self._process_batch(batch, values)) if batch.messages else BatchResult()

    async def read_page(self, batch: Batch) -> tuple[list[Post], dict[int, Rejected]]:
        """Returns the posts and rejections of the batch's only message, or nothing if it is not a page."""

        def read_posts() -> list[Post]:
            [value] = self._read_values(batch)
            return self._pipeline.reader.read(value) if isinstance(value, bytes) else []

        try:
            return [post for post in await self._run(read_posts) if post.page_index is not None], {}
        except Rejected as rejection:
            return (rejection.posts, rejection.rejections) if isinstance(rejection, PartlyRejected) else ([], {})

    async def predict_post(self, post: Post) -> None:
        await self._run(lambda: self._pipeline.predictor.predict([post]))

    async def _run[Result](self, job: Callable[[], Result]) -> Result:
        def run_job() -> Result:
            with self._health.track_scoring():
                return job()

        return await asyncio.wrap_future(self._executor.submit(run_job))

    def _process_batch(self, batch: Batch, values: list[Value] | None) -> BatchResult:
        started_at = time.monotonic()
        sources = Sources(batch.partitions, batch.offsets)
        result = self._pipeline.process(
            values or self._read_values(batch),
            lambda index: f"{self._topic}:{batch.partitions[index]}:{batch.offsets[index]}",
            sources,
        )
        post_limit = int(batch.post_count * _TARGET_BATCH_SECONDS / max(time.monotonic() - started_at, 1e-6))
        self.post_limit = max(min(post_limit, 4 * self.post_limit, self.max_post_limit), 1)
        return result

    def _read_values(self, batch: Batch) -> list[Value]:
        values: list[Value]
        if self._decode is not None:
            values = list(map(self._decode, batch.messages))
        else:
            values = [
                Tombstone(key) if value is None else value for key, value in zip(batch.keys, batch.values, strict=True)
            ]
        if self._decode is not None or batch.post_count > MAX_OBJECTS_PER_MESSAGE:
            for index, item in enumerate(values):
                if type(item) is bytes and item.count(b"{") > MAX_OBJECTS_PER_MESSAGE:
                    detail = f"the message has more than {MAX_OBJECTS_PER_MESSAGE:,} JSON objects; send smaller pages"
                    values[index] = Rejected(Reason.MESSAGE_TOO_LARGE, detail)
        return values
