"""Connects to the cluster, describes topics and offsets, and names the cause of a failed connection."""

import time
from collections.abc import Collection

from confluent_kafka import IsolationLevel, KafkaError, KafkaException, TopicCollection, TopicPartition
from confluent_kafka.admin import AdminClient, ClusterMetadata, OffsetSpec  # type: ignore[attr-defined]

from moodstream.errors import BrokerError
from moodstream.kafka.clients import ClientError, ConnectionErrors, create_client, create_client_error
from moodstream.kafka.settings import Connection

START_TIMEOUT_SECONDS = 20
UNKNOWN_TOPIC_ID = "0" * 32  # what brokers before Kafka 2.8 report
_REQUEST_TIMEOUT_SECONDS = 2  # short, since a retry may reach another broker
_CONNECT_POLL_SECONDS = 0.5
_UINT64_MASK = (1 << 64) - 1
_EARLIEST, _LATEST = OffsetSpec.earliest(), OffsetSpec.latest()  # type: ignore[no-untyped-call]


class Cluster:
    """Thread-safe."""

    def __init__(self, connection: Connection, topic_names: Collection[str] = ()) -> None:
        """Raises `BrokerError` within `START_TIMEOUT_SECONDS` unless a broker responds and the topics exist."""
        self.connection = connection
        self.partition_counts: dict[str, int] = {}
        self._errors = ConnectionErrors()
        self._admin = create_client(AdminClient, connection, {"error_cb": self._errors})
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        self.id = self._wait_for_cluster_id(deadline)
        while pending_names := [name for name in topic_names if name not in self.partition_counts]:
            try:
                self.refresh_topic(pending_names[0])
            except ClientError as error:
                if not error.is_transient:
                    raise
                if time.monotonic() >= deadline or self._errors.get_recent(KafkaError._ALL_BROKERS_DOWN):
                    raise BrokerError(f"{self._diagnose()} (check the address that the cluster advertises)") from None

    def refresh_topic(self, name: str) -> ClusterMetadata:
        """Updates `partition_counts`. Raises `ClientError`, and never creates the topic."""
        try:
            metadata = self._admin.list_topics(name, _REQUEST_TIMEOUT_SECONDS)
        except KafkaException as exception:
            raise self._create_topic_error(name, exception.args[0]) from None
        self._admin.poll(0)
        if (error := metadata.topics[name].error) is not None:
            raise self._create_topic_error(name, error)
        self.partition_counts[name] = len(metadata.topics[name].partitions)
        return metadata

    def get_topic_id(self, name: str) -> str:
        """Returns 32 hexadecimal digits, which change when the topic is recreated. Raises `ClientError`."""
        metadata = self.refresh_topic(name)
        if metadata.controller_id not in metadata.brokers:  # librdkafka sends the request only to the controller
            return UNKNOWN_TOPIC_ID
        futures = self._admin.describe_topics(TopicCollection([name]), request_timeout=_REQUEST_TIMEOUT_SECONDS)
        try:
            topic_id = futures[name].result().topic_id
        except KafkaException as exception:
            raise self._create_topic_error(name, exception.args[0]) from None
        halves = (topic_id.get_most_significant_bits(), topic_id.get_least_significant_bits())
        return "".join(f"{bits & _UINT64_MASK:016x}" for bits in halves)

    def get_start_offsets(self, topic: str, partitions: Collection[int]) -> dict[int, int]:
        """Omits a partition whose leader does not respond."""
        return self._list_offsets(topic, partitions, _EARLIEST, IsolationLevel.READ_UNCOMMITTED)

    def get_end_offsets(self, topic: str, partitions: Collection[int], is_stable: bool = True) -> dict[int, int]:
        """A stable end offset precedes every open transaction. Omits a partition whose leader does not respond."""
        isolation_level = IsolationLevel.READ_COMMITTED if is_stable else IsolationLevel.READ_UNCOMMITTED
        return self._list_offsets(topic, partitions, _LATEST, isolation_level)

    def _list_offsets(
        self, topic: str, partitions: Collection[int], spec: OffsetSpec, isolation_level: IsolationLevel
    ) -> dict[int, int]:
        futures = self._admin.list_offsets(
            {TopicPartition(topic, partition): spec for partition in partitions},
            isolation_level=isolation_level,
            request_timeout=_REQUEST_TIMEOUT_SECONDS,
        )
        offsets = {key.partition: future.result().offset for key, future in futures.items() if not future.exception()}
        return {partition: offset for partition, offset in offsets.items() if offset >= 0}

    def _create_topic_error(self, name: str, error: KafkaError) -> ClientError:
        self._admin.poll(0)
        if error.code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
            return ClientError(f"topic {name!r} does not exist; `moodstream doctor --create-topics` creates it")
        if error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
            return ClientError(f"not authorised to use topic {name!r}; docs/security.md lists the ACLs")
        if self._errors.get_recent(KafkaError._AUTHENTICATION):
            return ClientError(self._diagnose())
        return create_client_error(f"describing topic {name!r}", error)

    def _wait_for_cluster_id(self, deadline: float) -> str:
        final_codes = (KafkaError._AUTHENTICATION, KafkaError._ALL_BROKERS_DOWN)
        while time.monotonic() < deadline and not any(map(self._errors.get_recent, final_codes)):
            try:
                return str(self._admin.cluster_id(timeout=_CONNECT_POLL_SECONDS))
            except KafkaException:
                self._admin.poll(0)
        raise BrokerError(self._diagnose())

    def _diagnose(self) -> str:
        """Returns the most specific of the recent connection errors."""
        get_error, mechanism = self._errors.get_recent, self.connection.sasl_mechanism
        if detail := get_error(KafkaError._AUTHENTICATION):
            if "mechanism" in detail and "supported" in detail:
                return f"authentication failed: the broker does not offer SASL {mechanism}: {detail}"
            return f"authentication failed: the broker refused the {mechanism} credentials: {detail}"
        if detail := get_error(KafkaError._SSL):
            if "certificate verify failed" in detail:
                address = detail.partition(": ")[0]
                return (
                    f"the TLS certificate of broker {address} is not trusted, or there is a host name mismatch; "
                    "check --tls-ca-file and --brokers"
                )
            return f"the TLS handshake failed; check --security-protocol and --tls-cert-file: {detail}"
        detail = get_error(KafkaError._TRANSPORT) or get_error(KafkaError._RESOLVE)
        # A connection that the broker closes without an error is reported only as a broker that is down.
        if "Disconnected" in detail if detail else get_error(KafkaError._ALL_BROKERS_DOWN):
            return (
                f"the broker closed the {self.connection.protocol} connection; "
                "it may require TLS, a client certificate or SASL authentication"
            )
        return f"can't reach broker {','.join(self.connection.brokers)}: {detail or 'it does not respond'}"


def is_other_topic(topic_id: str, other_topic_id: str) -> bool:
    return topic_id != other_topic_id and UNKNOWN_TOPIC_ID not in (topic_id, other_topic_id)


def check_cluster(connection: Connection, topic_names: Collection[str]) -> None:
    """Raises `BrokerError` unless a broker responds and the topics exist."""
    Cluster(connection, topic_names)
