"""The worker as a process: start-up, signals and exit."""

import asyncio
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from importlib import import_module
from typing import NoReturn

from moodstream.errors import MoodstreamError
from moodstream.kafka.cluster import Cluster
from moodstream.pipeline import Pipeline
from moodstream.worker.app import Worker
from moodstream.worker.health import Health, start_http_server
from moodstream.worker.metrics import Metrics
from moodstream.worker.scoring import Decoder, ScoringStage
from moodstream.worker.settings import WorkerSettings

log = logging.getLogger(__name__)

type ComponentFactory = Callable[[], tuple[Pipeline, Decoder | None, Metrics]]


def run_worker(settings: WorkerSettings, create_components: ComponentFactory) -> NoReturn:
    """Calls `create_components`, which loads the model, only after the cluster has responded."""
    exit_status = 1
    try:
        asyncio.new_event_loop().run_until_complete(_run(settings, create_components))
        exit_status = 0
    except MoodstreamError as error:
        print(f"moodstream: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        exit_status = 130
    except Exception:
        log.exception("the worker failed; undelivered messages are uncommitted")
    # A normal exit would wait for a blocked scoring thread, or for clients that retry indefinitely.
    sys.stderr.flush()
    os._exit(exit_status)


async def _run(settings: WorkerSettings, create_components: ComponentFactory) -> None:
    health = Health()
    server = start_http_server(health, settings.http_host, settings.http_port)
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))  # nothing is in flight yet
    cluster = Cluster(settings.connection, settings.topics.names)
    pipeline, decode, metrics = create_components()
    health.registry = metrics.registry
    worker = Worker(settings, cluster, ScoringStage(settings, pipeline, decode, health), metrics, health)
    await worker.start()
    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(stop_signal, worker.request_stop)
    import_module("ftfy")  # or the first post with mojibake would stall its batch
    gc.freeze()
    health.is_ready = True
    models = ", ".join(sorted(set(pipeline.predictor.schema.model_ids.values())))
    engines = ", ".join(sorted({model.engine.name for model in pipeline.predictor.models.values()}))
    log.info(
        "ready: %s on the %s engine; metrics on %s port %d", models, engines, settings.http_host, server.server_port
    )
    await worker.run()
    log.info("stopped; every message that was read is delivered and committed")
