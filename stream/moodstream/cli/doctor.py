"""`moodstream doctor`."""

from argparse import Namespace
from collections.abc import Callable

from moodstream.bundle.files import DEFAULT_BUNDLE_DIRECTORY
from moodstream.bundle.manifest import read_manifest
from moodstream.cli.kafka_settings import create_connection, create_topics_settings
from moodstream.cli.registry_settings import create_registry_client
from moodstream.cli.settings import create_scorer
from moodstream.errors import BrokerError, MoodstreamError
from moodstream.kafka import admin
from moodstream.kafka.cluster import check_cluster

_DEFAULT_PARTITION_COUNT = 6


def run(arguments: Namespace) -> int:
    connection, topics = create_connection(arguments), create_topics_settings(arguments)
    registry_client = create_registry_client(arguments)

    def check_broker() -> str:
        check_cluster(connection, [])
        return f"{','.join(connection.brokers)} answers over {connection.protocol}"

    def check_topics() -> str:
        partition_counts = admin.get_partition_counts(connection)
        missing_names = [name for name in topics.names if name not in partition_counts]
        if missing_names and not arguments.create_topics:
            raise BrokerError(f"missing, or hidden by ACLs: {', '.join(missing_names)}; --create-topics creates them")
        if missing_names:
            partition_count = arguments.partitions or partition_counts.get(topics.input, _DEFAULT_PARTITION_COUNT)
            admin.create_topics(connection, missing_names, partition_count)
            partition_counts |= dict.fromkeys(missing_names, partition_count)
        if admin.is_compacted(connection, topics.dead_letter):
            raise BrokerError(
                f"{topics.dead_letter} is compacted, so it keeps one letter for each key; set cleanup.policy=delete"
            )
        return ", ".join(
            f"{name} ({'created, ' * (name in missing_names)}{partition_counts[name]} partitions)"
            for name in topics.names
        )

    def check_lag() -> str:
        lags = admin.get_group_lag(connection, arguments.group, topics.input)
        return f"group {arguments.group!r} has a lag of {sum(lags.values()):,}; by partition: {lags}"

    def check_registry() -> str:
        assert registry_client is not None
        registry_client.check_connection()
        return f"{','.join(arguments.schema_registry_url)} answers"

    def check_bundle() -> str:
        manifest = read_manifest(arguments.model or DEFAULT_BUNDLE_DIRECTORY)
        return f"{', '.join(manifest.models)} ({manifest.digest}) for {', '.join(manifest.routes)}; checksums match"

    def check_engine() -> str:
        scorer = create_scorer(arguments, arguments.threads or 1)
        return ", ".join(f"{model.engine.name} passes the canaries of {name}" for name, model in scorer.models.items())

    results = [
        _run_check("broker", check_broker) and _run_check("topics", check_topics) and _run_check("lag", check_lag),
        registry_client is None or _run_check("schemas", check_registry),
        _run_check("bundle", check_bundle) and _run_check("engine", check_engine),
    ]
    return 0 if all(results) else 1


def _run_check(name: str, check: Callable[[], str]) -> bool:
    try:
        print(f"ok    {name:7} {check()}", flush=True)
    except MoodstreamError as error:
        print(f"FAIL  {name:7} {error}", flush=True)
        return False
    return True
