"""Scores a probe, and commits beforehand what the next owner should suspect if the process dies."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from moodstream.pipeline import BatchResult
from moodstream.posts.post import PartlyRejected, Reason, Rejected
from moodstream.worker.batch import Batch
from moodstream.worker.crashes import MAX_FATAL_POSTS, CrashLevel, CrashState
from moodstream.worker.progress import Progress
from moodstream.worker.scoring import ScoringStage


class ProbeScorer:
    def __init__(self, scoring: ScoringStage, commit: Callable[[Progress], Awaitable[None]]) -> None:
        self._scoring, self._commit = scoring, commit

    async def score_probe(self, progress: Progress, probe: Batch) -> BatchResult:
        if not probe.messages:
            return BatchResult()
        state, end_offset = progress.crash_isolation.get_suspicion(probe), probe.offsets[-1] + 1
        if state.level == CrashLevel.CONFIRMED or len(state.fatal_post_indices) >= MAX_FATAL_POSTS:
            return BatchResult(rejections={0: _create_rejection("message")})
        next_level = max(state.level + 1, CrashLevel.IN_MESSAGE if len(probe.messages) == 1 else 0)
        async with self._mark_suspect(progress, probe) as commit_state:
            next_state = CrashState(CrashLevel(next_level), end_offset)
            await commit_state(next_state)
            if state.level < CrashLevel.IN_MESSAGE:
                return await self._scoring.score_batch(probe)
            # A page's posts are tried one at a time. Those before the last fatal one have already passed.
            posts, rejections = await self._scoring.read_page(probe)
            for post in posts:
                if (index := post.page_index or 0) > max(state.fatal_post_indices, default=-1):
                    await commit_state(CrashState(state.level, end_offset, (*state.fatal_post_indices, index)))
                    with suppress(Exception):  # the pipeline isolates a post that raises
                        await self._scoring.predict_post(post)
            await commit_state(next_state)
            if not state.fatal_post_indices:
                return await self._scoring.score_batch(probe)
            rejections = dict.fromkeys(state.fatal_post_indices, _create_rejection("post")) | rejections
            page = PartlyRejected([post for post in posts if post.page_index not in rejections], rejections)
            return await self._scoring.score_batch(probe, [page])

    @asynccontextmanager
    async def _mark_suspect(
        self, progress: Progress, probe: Batch
    ) -> AsyncIterator[Callable[[CrashState], Awaitable[None]]]:
        """Clears the mark before publishing, so that a failed write is never taken for a crash."""

        async def commit_state(state: CrashState) -> None:
            progress.crash_isolation.begin_probe(probe, state)
            await self._commit(progress)

        try:
            yield commit_state
        finally:
            progress.crash_isolation.end_probe()
            await self._commit(progress)


def _create_rejection(subject: str) -> Rejected:
    return Rejected(Reason.SCORING_FAILED, f"the worker's process died repeatedly while it scored this {subject}")
