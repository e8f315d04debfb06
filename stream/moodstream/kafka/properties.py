"""Checks the librdkafka properties that `--kafka-property` passes through."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

from moodstream.errors import SettingsError

# The reason for each refusal, and the patterns that it covers, aliases included.
_REFUSED_PROPERTIES = {
    "it would break the delivery guarantee": """
        acks request.required.acks enable.idempotence enable.gapless.guarantee retries message.send.max.retries
        max.in.flight* transactional.id delivery.* message.timeout.ms queuing.strategy partitioner
        linger.ms queue.buffering.* batch.size batch.num.messages
        enable.auto.* auto.commit.* auto.offset.reset offset.store.* isolation.level enable.partition.eof
        partition.assignment.strategy group.protocol* group.remote.assignor max.poll.interval.ms
        allow.auto.create.topics blacklist statistics.interval.ms test.*
    """,
    "use --brokers": "bootstrap.servers metadata.broker.list",
    "use --group": "group.id",
    "use --group-instance-id": "group.instance.id",
    "use --session-seconds": "session.timeout.ms",
    "use --compression": "compression.type compression.codec",
    "certificates and host names are always verified": "enable.ssl.certificate.* ssl.endpoint.identification.*",
    "use the security flags, which keep secrets out of a process's arguments": """
        security.protocol sasl.* enable.sasl.* ssl.ca.* ssl.key* ssl.certificate.*
    """,
    "it takes code, not a value": "*_cb on_* logger default.topic.config plugin.library.paths ssl.engine.*",
}


def check_properties(properties: Mapping[str, str]) -> None:
    """Raises `SettingsError` for a refused property. librdkafka itself rejects unknown names and invalid values."""
    for name in properties:
        for reason, patterns in _REFUSED_PROPERTIES.items():
            # librdkafka accepts a topic property with or without this prefix.
            if any(fnmatchcase(name.removeprefix("topic."), pattern) for pattern in patterns.split()):
                raise SettingsError(f"--kafka-property can't set {name}: {reason}")
