"""`moodstream worker`."""

from argparse import Namespace
from typing import Any

from moodstream.cli.inputs import create_reader
from moodstream.cli.kafka_settings import create_connection, create_topics_settings
from moodstream.cli.registry_settings import create_registry_client
from moodstream.cli.settings import create_scorer
from moodstream.kafka.registry.output import create_serializer
from moodstream.pipeline import Pipeline
from moodstream.worker.metrics import Metrics
from moodstream.worker.process import run_worker
from moodstream.worker.registry import create_decoder, retry_during_outage
from moodstream.worker.scoring import Decoder
from moodstream.worker.settings import WorkerSettings

# A `read_committed` consumer sees a transaction's records only after its commit.
_DEFAULT_COMMIT_SECONDS = {"at-least-once": 1.0, "exactly-once": 0.1}


def run(arguments: Namespace) -> int:
    topics = create_topics_settings(arguments)
    values: dict[str, Any] = vars(arguments) | {
        "connection": create_connection(arguments),
        "topics": topics,
        "commit_seconds": arguments.commit_seconds or _DEFAULT_COMMIT_SECONDS[arguments.delivery],
    }
    settings = WorkerSettings(**{name: values[name] for name in WorkerSettings.__dataclass_fields__})
    registry_client = create_registry_client(arguments)

    def create_components() -> tuple[Pipeline, Decoder | None, Metrics]:
        scorer = create_scorer(arguments, arguments.threads or 1)
        serializer = retry_during_outage(
            lambda: create_serializer(
                arguments.output_format, scorer.schema, topics.input, topics.output, registry_client
            ),
            settings.retry_seconds,
        )
        return (
            Pipeline(create_reader(arguments), scorer, serializer),
            create_decoder(registry_client) if registry_client else None,
            Metrics(scorer, arguments.expect_gpu, arguments.batch_size, arguments.max_metric_terms),
        )

    run_worker(settings, create_components)
