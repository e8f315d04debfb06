"""Messages in, records out: decodes, predicts and serializes a batch, and isolates a post that fails."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from moodstream.errors import EngineError
from moodstream.inference.model import StageSeconds
from moodstream.inference.predictor import Predictor
from moodstream.inference.scores import Scores
from moodstream.posts.connect import read_tombstone
from moodstream.posts.messages import MessageReader
from moodstream.posts.post import Json, PartlyRejected, Post, Reason, Rejected
from moodstream.serialization.base import Serializer, Sources

log = logging.getLogger(__name__)

ENGINE_RETRY_DELAYS = (0.1, 0.5, 2.0)
_MAX_PREDICTED_POSTS = 8192  # bounds the arrays of one large page
_MAX_FAST_PATH_MISSES = 4  # consecutive; each miss parses a message twice


@dataclass(frozen=True, slots=True)
class Tombstone:
    key: bytes | None


type Message = bytes | Json | Tombstone | Rejected
"""A dict is a value that was already decoded, for example from Avro."""


@dataclass
class BatchResult:
    """Messages are identified by their index in the batch."""

    records: list[bytes] = field(default_factory=list)
    posts: list[Post] = field(default_factory=list)
    message_indices: list[int] = field(default_factory=list)
    """The message of each record and post."""
    scores: list[Scores] = field(default_factory=list)
    """Concatenated, these have a row for each record."""
    rejections: dict[int, Rejected] = field(default_factory=dict)
    """A page with an invalid post has a `PartlyRejected` here, and records for its other posts."""
    skipped_count: int = 0
    """Messages that contain no post."""
    seconds: StageSeconds = field(default_factory=StageSeconds)


class Pipeline:
    def __init__(self, reader: MessageReader, predictor: Predictor, serializer: Serializer) -> None:
        self.reader, self.predictor, self.serializer = reader, predictor, serializer

    def process(
        self, messages: Sequence[Message], get_origin: Callable[[int], object], sources: Sources | None = None
    ) -> BatchResult:
        """`get_origin(index)` is the id of a post that has none. Raises `EngineError` if the canary check fails."""
        started_at = time.perf_counter()
        result = BatchResult()
        posts, message_indices = self._read_posts(messages, get_origin, result)
        result.seconds.read = time.perf_counter() - started_at
        for start in range(0, len(posts), _MAX_PREDICTED_POSTS):
            chunk = slice(start, start + _MAX_PREDICTED_POSTS)
            self._score_posts(posts[chunk], message_indices[chunk], sources, result)
        return result

    def _read_posts(
        self, messages: Sequence[Message], get_origin: Callable[[int], object], result: BatchResult
    ) -> tuple[list[Post], list[int]]:
        """The posts, and the message index of each. Adds rejected and skipped messages to `result`."""
        posts: list[Post] = []
        message_indices: list[int] = []
        read, next_index, miss_count = self.reader.read, 0, 0
        while (index := next_index) < len(messages):
            if miss_count < _MAX_FAST_PATH_MISSES:
                if flat_posts := self.reader.read_flat_posts(messages, index):
                    next_index, miss_count = index + len(flat_posts), 0
                    posts += flat_posts
                    message_indices += range(index, next_index)
                    continue
                miss_count += 1
            message, next_index = messages[index], index + 1
            try:
                message_posts = read(message) if type(message) is bytes else self._read_decoded(message)
            except Rejected as rejection:
                result.rejections[index] = rejection.with_traceback(None)
                message_posts = rejection.posts if isinstance(rejection, PartlyRejected) else []
            posts += message_posts
            if len(message_posts) == 1 and message_posts[0].id is not None:
                message_indices.append(index)
                continue
            for post in message_posts:
                if post.id is None:
                    origin = get_origin(index)
                    post.id = str(origin) if post.page_index is None else f"{origin}:{post.page_index}"
            message_indices += [index] * len(message_posts)
            result.skipped_count += not message_posts and index not in result.rejections
        return posts, message_indices

    def _read_decoded(self, message: object) -> list[Post]:
        if isinstance(message, Rejected):
            raise message
        if isinstance(message, Tombstone):
            return [read_tombstone(message.key)] if message.key else []
        return self.reader.read_document(message)

    def _score_posts(
        self,
        posts: list[Post],
        message_indices: list[int],
        sources: Sources | None,
        result: BatchResult,
        retry_count: int = 2,
    ) -> None:
        """After a failure, bisects `posts` until the failing post is alone."""
        try:
            scores = self.predictor.predict(posts, result.seconds)
            started_at = time.perf_counter()
            post_sources = None if sources is None else sources.select(message_indices)
            records = self.serializer.serialize(posts, scores, post_sources)
        except Exception as error:
            error_type = type(error).__name__  # its message could quote a post
            log.warning("scoring %d posts failed with %s", len(posts), error_type)
        else:
            result.seconds.render += time.perf_counter() - started_at
            result.records += records
            result.scores.append(scores)
            result.posts += posts
            result.message_indices += message_indices
            return
        self._wait_until_canaries_pass()
        if half := len(posts) // 2:
            self._score_posts(posts[:half], message_indices[:half], sources, result)
            self._score_posts(posts[half:], message_indices[half:], sources, result)
        elif retry_count:
            self._score_posts(posts, message_indices, sources, result, retry_count - 1)
        else:
            result.rejections[message_indices[0]] = Rejected(
                Reason.SCORING_FAILED, f"a post raises {error_type} each time, though the canaries pass"
            )

    def _wait_until_canaries_pass(self) -> None:
        for delay in ENGINE_RETRY_DELAYS:
            try:
                return self.predictor.check_canaries()
            except EngineError:
                time.sleep(delay)
        return self.predictor.check_canaries()
