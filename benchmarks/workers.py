"""Kafka to Kafka, on Apache Kafka: the worker beside its peers, and its latency."""

import subprocess
import sys
import time

import numpy as np
from confluent_kafka import Consumer, Producer, TopicPartition

from benchmarks.common import NO_CACHE, PEER_PYTHON, PEERS, encode_bare_post
from benchmarks.interleaving import measure_workers
from support.stream import MOODSTREAM, Stream
from support.waiting import wait_until

PARTITIONS = 4
LATENCY_SECONDS = 8
WARM_UP_RUNS = 2  # until it has compiled its path for small requests, a new broker takes a whole core
FAUST_TWEETS, TRANSFORMER_TWEETS = 20_000, 150  # these peers are slow, and their rate does not depend on the count


def fill_topic(stream, messages, rate=None, config=None):
    defaults = {"linger.ms": 5 if rate else 50, "queue.buffering.max.messages": 0}
    producer = Producer({"bootstrap.servers": stream.broker.address} | defaults | (config or {}))
    producer.list_topics(stream.input, 30)  # or the first messages wait up to a second for metadata
    started_at = time.monotonic()
    for number, message in enumerate(messages):
        producer.produce(stream.input, message, partition=number % PARTITIONS)
        if number % 20 == 0 and rate:
            time.sleep(max(started_at + number / rate - time.monotonic(), 0))
        elif number % 100_000 == 0:
            producer.flush()
    assert producer.flush(120) == 0


def create_filled_topic(broker, messages, config=None):
    """Returns the topic's name."""
    stream = Stream(broker, broker.directory).create(PARTITIONS, PARTITIONS)
    fill_topic(stream, messages, config=config)
    return stream.input


def create_worker(broker, input_topic, *flags, command=MOODSTREAM):
    """Returns a stream and a command for `measure_workers`. The session outlasts the time between its slices."""
    stream = Stream(broker, broker.directory).create(PARTITIONS, PARTITIONS)
    common_flags = f"--input-topic={input_topic}", "--session-seconds=60", "--http-port=0", NO_CACHE
    return stream, [*command, "worker", *stream.flags, *common_flags, *flags]


def _create_peer(broker, input_topic, script, *model_paths):
    stream = Stream(broker, broker.directory).create(PARTITIONS, PARTITIONS)
    return stream, [*script, broker.address, stream.group, input_topic, stream.output, *model_paths]


def create_relay(broker, input_topic):
    return _create_peer(broker, input_topic, (sys.executable, PEERS / "relay.py"))


def measure_throughput(report, broker, texts, run_count, pair, fasttext_path):
    topic = create_filled_topic(broker, (encode_bare_post(*pair) for pair in enumerate(texts)))
    quix_script, faust_script = (PEER_PYTHON, PEERS / "quix_app.py"), (sys.executable, PEERS / "faust_agent.py")
    slow_peers = [("VADER in a Faust agent", FAUST_TWEETS)]
    if pair:
        slow_peers.append(("BERT-base pipeline in a Faust agent", TRANSFORMER_TWEETS, pair / "codemixed"))
    for _ in range(run_count):
        workers = {
            "worker": create_worker(broker, topic),
            "fastText in Quix Streams": _create_peer(broker, topic, quix_script, fasttext_path),
            "VADER in Quix Streams": _create_peer(broker, topic, quix_script),
        }
        figures = measure_workers(workers, len(texts))
        for name, count, *model_paths in slow_peers:
            figures |= measure_workers({name: _create_peer(broker, topic, faust_script, *model_paths)}, count)
        for name, values in figures.items():
            report.add(name, **values)
            if name != "worker" and name in workers:
                ratio = figures["worker"]["tweets_a_CPU_second"] / values["tweets_a_CPU_second"]
                report.add(f"worker, against {name}", times=ratio)


def report_latency(report, broker, texts, run_count, rate):
    """At `rate` and at half of it."""
    for run_index in range(-WARM_UP_RUNS, run_count):
        for run_rate in (rate, rate / 2) if run_index >= 0 else (rate,):
            run_texts = texts[: int(run_rate * LATENCY_SECONDS)]
            for name, create_subject in (("relay", create_relay), ("worker", create_worker)):
                percentiles = measure_latency(broker, run_texts, run_rate, create_subject)
                if run_index >= 0:
                    report.add(f"{name} at {run_rate:,.0f} tweets a second", **percentiles)


def measure_latency(broker, texts, rate, create_subject):
    """From the producer's timestamp on a post to the broker's on its record."""
    source = Stream(broker, broker.directory).create(PARTITIONS, PARTITIONS)
    stream, command = create_subject(broker, source.input)
    stream.configure(stream.output, {"message.timestamp.type": "LogAppendTime"})
    messages = [encode_bare_post(*pair) for pair in enumerate(texts)]

    def wait_for_output(count):
        wait_until(lambda: sum(stream.get_end_offsets(stream.output).values()) >= count, f"{count} records")

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            fill_topic(source, [encode_bare_post(0, "warming up")] * PARTITIONS)
            wait_for_output(PARTITIONS)
            fill_topic(source, messages, rate)
            wait_for_output(PARTITIONS + len(texts))
        finally:
            process.kill()
    sent_at, scored_at = (read_timestamps(stream, topic, len(texts)) for topic in (source.input, stream.output))
    median, p99 = np.percentile(scored_at - sent_at, [50, 99])
    return {"median_ms": median, "p99_ms": p99}


def read_timestamps(stream, topic, count):
    consumer = Consumer(
        {"bootstrap.servers": stream.broker.address, "group.id": "timestamps", "enable.auto.commit": False}
    )
    consumer.assign([TopicPartition(topic, number, 1) for number in range(PARTITIONS)])
    rows = []
    while len(rows) < count:
        rows += (
            (message.partition(), message.offset(), message.timestamp()[1]) for message in consumer.consume(10_000, 0.2)
        )
    consumer.close()
    return np.array(sorted(rows))[:, 2]
