"""The worker's settings. cli/flags/kafka.py defines the defaults."""

from dataclasses import dataclass

from moodstream.kafka.settings import Connection, Topics


@dataclass(frozen=True)
class WorkerSettings:
    connection: Connection
    topics: Topics
    group: str
    group_instance_id: str | None
    delivery: str
    compression: str
    http_host: str
    http_port: int
    batch_size: int
    batch_wait_ms: float
    commit_seconds: float
    session_seconds: float
    retry_seconds: float
    drain_seconds: float
