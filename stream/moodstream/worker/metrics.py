"""The worker's Prometheus metrics. Posts are counted a batch at a time, in arrays, and labelled only when scraped."""

import time
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from moodstream.bundle import schema
from moodstream.inference.predictor import Predictor
from moodstream.inference.scores import SCORE_RESOLUTION, SCORED, STATUSES
from moodstream.pipeline import BatchResult
from moodstream.posts.post import Reason
from moodstream.worker.tracking import TermCounts

_STAGE_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
_LATENCY_BUCKETS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800, np.inf)


class Metrics(Collector):
    def __init__(self, predictor: Predictor, expect_gpu: bool, batch_size: int, max_metric_terms: int) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.lag: dict[int, int] = {}
        self.last_commit = Gauge(
            "moodstream_last_commit_timestamp_seconds",
            "When offsets were last committed, or the worker started",
            registry=registry,
        )
        self.last_commit.set_to_current_time()
        self.retries = Counter(
            "moodstream_delivery_retries", "Retried writes to Kafka, and aborted transactions", registry=registry
        )
        self.expired_messages = Counter(
            "moodstream_expired_messages",
            "Input offsets that retention removed before they were read",
            registry=registry,
        )
        self._skipped_events = Counter("moodstream_skipped_events", "Messages that contain no post", registry=registry)
        self._dead_letters = Counter(
            "moodstream_dead_letters", "Messages sent to the dead-letter topic", ["reason"], registry=registry
        )
        for reason in Reason:  # a series that first appears at 1 shows no increase
            self._dead_letters.labels(reason)
        stages = Histogram(
            "moodstream_stage_duration_seconds",
            "Time that a batch spends in each stage",
            ["stage"],
            buckets=_STAGE_BUCKETS,
            registry=registry,
        )
        self._stages = {stage: stages.labels(stage) for stage in ("read", "tokenise", "infer", "render", "publish")}
        self._batch_sizes = Histogram(
            "moodstream_batch_size_messages",
            "Messages in a batch",
            buckets=[4**power for power in range(8)],
            registry=registry,
        )
        Gauge("moodstream_batch_limit_messages", "Maximum number of messages in a batch", registry=registry).set(
            batch_size
        )
        info = Gauge(
            "moodstream_model_info",
            "The model and engine for each language",
            ["lang", "model", "engine", "gpu_expected"],
            registry=registry,
        )
        for language, route in predictor.manifest.routes.items():
            info.labels(
                language,
                predictor.schema.model_ids[language],
                predictor.models[route.model].engine.name,
                str(expect_gpu).lower(),
            ).set(1)

        self._languages = predictor.languages
        self._term_counts = TermCounts(predictor.schema.terms, max_metric_terms)
        self._status_counts = np.zeros(len(STATUSES), np.int64)
        self._label_counts = np.zeros((len(self._languages), len(schema.SENTIMENTS)), np.int64)
        self._score_sums = np.zeros((len(self._languages), len(schema.SCALES)))
        self._emotion_counts = np.zeros((len(self._languages), len(schema.EMOTIONS)))
        self._latency_counts = np.zeros(len(_LATENCY_BUCKETS), np.int64)
        self._latency_sum = 0.0
        registry.register(self)

    def count_delivered(
        self, result: BatchResult, undelivered_indices: list[int], timestamps_ms: ArrayLike, publish_seconds: float
    ) -> None:
        """`undelivered_indices` are the indices of the records that the output topic rejected."""
        timestamps = np.asarray(timestamps_ms)
        latencies = np.maximum(time.time() - timestamps[timestamps > 0] / 1000, 0)
        self._latency_counts += np.bincount(
            np.searchsorted(_LATENCY_BUCKETS, latencies), minlength=len(_LATENCY_BUCKETS)
        )
        self._latency_sum += latencies.sum()
        self._batch_sizes.observe(len(timestamps))
        for stage, seconds in (vars(result.seconds) | {"publish": publish_seconds}).items():
            self._stages[stage].observe(seconds)
        self._skipped_events.inc(result.skipped_count)
        for rejection in result.rejections.values():
            self._dead_letters.labels(rejection.reason).inc()

        delivered_mask = np.ones(len(result.records), np.bool_)
        delivered_mask[undelivered_indices] = False
        start = 0
        for scores in result.scores:
            rows = slice(start, start := start + len(scores.status))
            self._status_counts += np.bincount(scores.status[delivered_mask[rows]], minlength=len(STATUSES))
            scored_mask = (scores.status == SCORED) & delivered_mask[rows]
            language_masks = ((scores.language == np.arange(len(self._languages))[:, None]) & scored_mask).astype(
                np.float64
            )
            self._label_counts += np.bincount(
                (scores.language * len(schema.SENTIMENTS) + scores.classes["sentiment"])[scored_mask],
                minlength=self._label_counts.size,
            ).reshape(self._label_counts.shape)
            self._score_sums += (
                language_masks @ np.hstack([scores.values["valence"], scores.values["intensity"]]) / SCORE_RESOLUTION
            )
            self._emotion_counts += language_masks @ scores.values["emotions"]
            self._term_counts.add_scores(scores, delivered_mask[rows])

    def collect(self) -> Iterator[Metric]:
        posts = CounterMetricFamily(
            "moodstream_posts", "Records acknowledged by the output topic", labels=["status", "lang", "label"]
        )
        for (language, label), count in np.ndenumerate(self._label_counts):
            posts.add_metric([STATUSES[SCORED], self._languages[language], schema.SENTIMENTS[label]], int(count))
        for status, name in enumerate(STATUSES):
            if status != SCORED:
                posts.add_metric([name, "", ""], int(self._status_counts[status]))
        yield posts
        yield _build_counter_family(
            "moodstream_score_points",
            "Sum of the scored posts' scores",
            self._score_sums,
            lang=self._languages,
            scale=schema.SCALES,
        )
        yield _build_counter_family(
            "moodstream_emotion_posts",
            "Scored posts that show each emotion",
            self._emotion_counts,
            lang=self._languages,
            emotion=schema.EMOTIONS,
        )
        yield _build_counter_family(
            "moodstream_tracked_posts",
            "Scored posts that mention each tracked term, by their sentiment toward it",
            self._term_counts.scored,
            term=self._term_counts.terms,
            label=schema.SENTIMENTS,
        )
        yield _build_counter_family(
            "moodstream_tracked_unscored_posts",
            "Posts that mention each tracked term and are empty or in an unsupported language",
            self._term_counts.unscored,
            term=self._term_counts.terms,
        )

        buckets = list(zip(map(floatToGoString, _LATENCY_BUCKETS), self._latency_counts.cumsum().tolist(), strict=True))
        yield HistogramMetricFamily(
            "moodstream_end_to_end_latency_seconds",
            "From a message's Kafka timestamp to its output's acknowledgement",
            buckets,
            self._latency_sum,
        )
        lag = GaugeMetricFamily(
            "moodstream_lag_messages",
            "Offsets not yet delivered, for each partition that this worker owns",
            labels=["partition"],
        )
        for partition, message_count in self.lag.items():
            lag.add_metric([str(partition)], message_count)
        yield lag


def _build_counter_family(name: str, description: str, counts: NDArray[np.number], **axes: Sequence[str]) -> Metric:
    family = CounterMetricFamily(name, description, labels=list(axes))
    for indices, count in np.ndenumerate(counts):
        family.add_metric([names[index] for names, index in zip(axes.values(), indices, strict=True)], float(count))
    return family
