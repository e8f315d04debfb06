"""The offsets of one assignment: where reading starts, what is delivered, and what is committed."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote

from confluent_kafka import KafkaError, TopicPartition

from moodstream.kafka.clients import ClientError
from moodstream.kafka.cluster import UNKNOWN_TOPIC_ID, Cluster, is_other_topic
from moodstream.worker.crashes import CrashIsolation, CrashLevel, CrashState
from moodstream.worker.membership import Assignment
from moodstream.worker.settings import WorkerSettings

log = logging.getLogger(__name__)

# Release 0.1.0 wrote the second form. It rereads a partition whose metadata starts so and has anything else appended.
_METADATA_PATTERN = re.compile(
    r"moodstream cluster=(?P<cluster>\S*) topic=(?P<topic>\w+) crash=(?P<level>[0-5]):(?P<end>\d+)(?P<posts>(?::\d+)*);"
    r"|topic-id=(?P<legacy_topic>[0-9a-f]{32})"
)


@dataclass(frozen=True)
class CommitMetadata:
    cluster_id: str | None = None
    topic_id: str = UNKNOWN_TOPIC_ID
    crash_state: CrashState = field(default_factory=CrashState)

    @classmethod
    def parse(cls, text: str | None) -> Self:
        """Another client's metadata gives the defaults."""
        if not (match := _METADATA_PATTERN.match(text or "")):
            return cls()
        if match["legacy_topic"]:
            return cls(topic_id=match["legacy_topic"])
        post_indices = tuple(map(int, match["posts"].split(":")[1:]))
        crash_state = CrashState(CrashLevel(int(match["level"])), int(match["end"]), post_indices)
        return cls(match["cluster"], match["topic"], crash_state)

    def format(self) -> str:
        state = self.crash_state
        crash = ":".join(map(str, (int(state.level), state.end_offset, *state.fatal_post_indices)))
        return f"moodstream cluster={self.cluster_id} topic={self.topic_id} crash={crash};"


@dataclass
class Progress:
    """A rewind replaces it. Its batches are dropped once `is_abandoned` is set."""

    assignment: Assignment
    topic: str
    cluster_id: str
    topic_id: str
    delivered_offsets: dict[int, int]
    commits: dict[int, tuple[int, str | None]]
    """The last offset and metadata that this worker read or committed."""
    crash_isolation: CrashIsolation
    is_abandoned: bool = False
    has_gap: bool = False
    """True after a batch failed. Later batches are dropped, and earlier ones can still be committed."""
    is_released: bool = False
    """True once no batch is being scored and none will be."""

    def get_pending_commits(self) -> list[TopicPartition]:
        pending_commits = []
        for partition, offset in self.delivered_offsets.copy().items():
            crash_state = self.crash_isolation.get_state(partition, offset, self.is_released)
            metadata = CommitMetadata(self.cluster_id, self.topic_id, crash_state).format()
            if (offset, metadata) != self.commits[partition]:
                pending_commits.append(TopicPartition(self.topic, partition, offset, metadata))
        return pending_commits

    def record_commits(self, commits: list[TopicPartition]) -> bool:
        """Returns whether an offset changed."""
        has_advanced = any(commit.offset != self.commits[commit.partition][0] for commit in commits)
        self.commits |= {commit.partition: (commit.offset, commit.metadata) for commit in commits}
        return has_advanced

    def has_uncommitted_offsets(self) -> bool:
        return any(offset != self.commits[partition][0] for partition, offset in self.delivered_offsets.copy().items())


def load_progress(
    settings: WorkerSettings,
    cluster: Cluster,
    assignment: Assignment,
    commits: list[TopicPartition],
    previous: Progress | None,
    on_expired: Callable[[int], object],
) -> Progress:
    """Chooses each partition's start offset. `previous` is this worker's last progress. Raises `ClientError`."""
    topic = settings.topics.input
    topic_id, cluster_id = cluster.get_topic_id(topic), quote(cluster.id)
    start_offsets = cluster.get_start_offsets(topic, assignment.partitions)
    end_offsets = cluster.get_end_offsets(topic, start_offsets, is_stable=False) if start_offsets else {}
    stored_commits: dict[int, tuple[int, str | None]] = {}
    offsets, crash_states, expired_count = {}, {}, 0
    for commit in commits:
        partition, offset = commit.partition, commit.offset
        stored_commits[partition] = (offset, metadata_text := _read_metadata(commit))
        metadata = CommitMetadata.parse(metadata_text)
        crash_state = metadata.crash_state
        if previous and previous.topic_id == topic_id and previous.commits.get(partition) == stored_commits[partition]:
            # No other worker has committed since, so what this one delivered need not be repeated.
            offset = previous.delivered_offsets[partition]
            crash_state = previous.crash_isolation.get_state(partition, offset, is_released=True)
        elif offset >= 0 and is_other_topic(metadata.topic_id, topic_id):
            crash_state = CrashState()
            if metadata.cluster_id == cluster_id:
                log.warning("partition %d: topic %r was recreated; reading from its start", partition, topic)
                offset = -1
            else:
                log.warning("partition %d: resuming at offset %d, which another cluster committed", partition, offset)
        if offset > end_offsets.get(partition, offset):
            log.warning("partition %d: offset %d is past the end; reading from its start", partition, offset)
            offset, crash_state = -1, CrashState()
        if offset < 0 and partition not in start_offsets:
            raise ClientError(f"partition {partition} of topic {topic!r} is unavailable", KafkaError._TIMED_OUT)
        start_offset = start_offsets.get(partition, offset)
        if 0 <= offset < start_offset:
            message = "partition %d: retention removed offsets %d to %d before they were read"
            log.error(message, partition, offset, start_offset - 1)
            expired_count += start_offset - offset
        offsets[partition], crash_states[partition] = max(offset, start_offset), crash_state
    on_expired(expired_count)
    return Progress(
        assignment,
        topic,
        cluster_id,
        topic_id,
        offsets,
        stored_commits,
        CrashIsolation(crash_states, settings.commit_seconds),
    )


def _read_metadata(commit: TopicPartition) -> str | None:
    """confluent-kafka reads past the end of metadata that another client wrote, so arbitrary bytes may follow it."""
    try:
        return commit.metadata
    except UnicodeDecodeError as error:
        return error.object[: error.start].decode()
