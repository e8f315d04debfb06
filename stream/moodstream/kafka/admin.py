"""Topic administration and group lag, through kafka-python."""

from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition
from kafka.admin import ConfigResource, ConfigResourceType
from kafka.errors import KafkaError
from kafka.net.sasl.oauth import AbstractTokenProvider

from moodstream.errors import BrokerError
from moodstream.kafka.settings import Connection


class _TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def token(self) -> str:
        return self._connection.token_source.get_latest_token()

    def extensions(self) -> dict[str, str]:
        return dict(self._connection.oauth_extensions)


@contextmanager
def _open_client(client_class: Any, connection: Connection, **options: Any) -> Iterator[Any]:
    """Opens a kafka-python client. Raises `BrokerError` in place of its errors."""
    options |= {"bootstrap_servers": list(connection.brokers), "security_protocol": connection.protocol}
    if connection.protocol.endswith("SSL"):
        options["ssl_context"] = connection.ssl_context
    if connection.sasl_mechanism:
        options["sasl_mechanism"] = connection.sasl_mechanism
        options["sasl_plain_username"] = connection.sasl_username
        options["sasl_plain_password"] = connection.sasl_password.reveal()
    if connection.sasl_mechanism == "OAUTHBEARER":
        options["sasl_oauth_token_provider"] = _TokenProvider(connection)
    try:
        with closing(client_class(client_id="moodstream", **options)) as client:
            yield client
    except KafkaError as error:
        raise BrokerError(" ".join(str(error).split())) from None


def get_partition_counts(connection: Connection) -> dict[str, int]:
    """Covers every topic that the credentials may describe."""
    with _open_client(KafkaAdminClient, connection) as admin:
        return {topic["name"]: len(topic["partitions"]) for topic in admin.describe_topics()}


def is_compacted(connection: Connection, topic: str) -> bool:
    """False too if the credentials lack the DescribeConfigs ACL."""
    with _open_client(KafkaAdminClient, connection) as admin:
        resource = ConfigResource(ConfigResourceType.TOPIC, topic, ["cleanup.policy"])
        configs = admin.describe_configs([resource], config_filter="all").get("topic", {}).get(topic, {})
        return "compact" in configs.get("cleanup.policy", {}).get("value", "")


def create_topics(connection: Connection, names: Collection[str], partition_count: int) -> None:
    """The replication factor is the broker's default."""
    with _open_client(KafkaAdminClient, connection) as admin:
        admin.create_topics({name: {"num_partitions": partition_count, "replication_factor": -1} for name in names})
        admin.wait_for_topics(list(names))


def get_group_lag(connection: Connection, group: str, topic: str) -> dict[int, int]:
    """Returns the number of uncommitted offsets in each partition."""
    with _open_client(
        KafkaConsumer, connection, group_id=group, enable_auto_commit=False, isolation_level="read_committed"
    ) as consumer:
        partitions = [TopicPartition(topic, number) for number in sorted(consumer.partitions_for_topic(topic))]
        start_offsets, end_offsets = consumer.beginning_offsets(partitions), consumer.end_offsets(partitions)
        return {
            key.partition: end_offsets[key] - max(consumer.committed(key) or 0, start_offsets[key])
            for key in partitions
        }
