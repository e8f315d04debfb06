"""Kafka to Kafka through the worker, on the embedded broker, for hosts that have no Java."""

import time
from itertools import cycle

import numpy as np
from confluent_kafka import Consumer, Producer, TopicPartition

from benchmarks.common import encode_bare_post
from moodstream.demo.pipeline import TOPICS, start_embedded_broker, start_worker_process

PARTITION_COUNT = 4  # the broker's default
_MAX_IN_FLIGHT = 16_000  # it keeps only about 5 MB a partition
_DURATION_SECONDS = 3


def measure_rate_and_latency(texts, flags):
    """Measures the maximum rate as the median of three runs, then the end-to-end latency at half of it."""
    messages = cycle([encode_bare_post(*pair) for pair in enumerate(texts)])
    with start_embedded_broker() as address, start_worker_process(address, flags) as worker:
        options = {"bootstrap.servers": address, "log_level": 0}
        producer = Producer(options | {"linger.ms": 20})  # the broker returns one of these batches for each fetch
        consumer = Consumer(options | {"group.id": "timing", "fetch.wait.max.ms": 1, "enable.auto.commit": False})
        consumer.assign([TopicPartition(TOPICS.output, index, 0) for index in range(PARTITION_COUNT)])

        def send_at_rate(rate, seconds):
            started_at, sent_count, latencies = time.perf_counter(), 0, []
            while (now := time.perf_counter()) < started_at + seconds or len(latencies) < sent_count:
                assert worker.poll() is None, "the worker exited"
                due_count = min(int((now - started_at) * rate) + 1, len(latencies) + _MAX_IN_FLIGHT)
                for index in range(sent_count, due_count if now < started_at + seconds else sent_count):
                    producer.produce(TOPICS.input, next(messages), str(now), partition=index % PARTITION_COUNT)
                    sent_count += 1
                producer.poll(0)
                records = consumer.consume(2000, 0.001)
                now = time.perf_counter()
                latencies += [now - float(record.key()) for record in records]
            return sent_count / (now - started_at), latencies

        send_at_rate(100, 0.1)  # returns once the worker is up
        max_rate = np.median([send_at_rate(1e7, _DURATION_SECONDS)[0] for _ in range(3)])
        median, p99 = np.percentile(send_at_rate(max_rate / 2, _DURATION_SECONDS)[1], [50, 99]) * 1000
        consumer.close()
    return {"tweets_a_second": max_rate, "median_ms": median, "p99_ms": p99}
