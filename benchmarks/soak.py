"""A backlog of millions under random faults, and a count of the records and dead letters lost or repeated."""

import os
import random
import signal
import tempfile
import time
from argparse import ArgumentParser
from collections import Counter
from contextlib import closing
from itertools import cycle
from pathlib import Path

import numpy as np
import orjson
import psutil
from confluent_kafka import Consumer, TopicPartition

from benchmarks.common import FIRST_ID, Report, encode_bare_post, read_distinct_tweets
from benchmarks.workers import PARTITIONS, fill_topic
from support.broker import Broker
from support.stream import Stream
from support.waiting import wait_until

TIMEOUT_SECONDS = 1800
INVALID_INTERVAL = 1000  # every such message is a dead letter
SESSION_SECONDS = 3
FAULTS = ("kill", "freeze", "kill", "rebalance", "kill", "broker restart", "kill", "rebalance", "freeze", "kill")


def run_soak(report, broker, texts, message_count, delivery="at-least-once"):
    """Two workers share the first 75% under faults. One then finishes, which shows its memory over a long run."""
    with closing(Stream(broker, broker.directory).create(PARTITIONS, PARTITIONS)) as stream:
        fill_topic(stream, (create_message(number, texts) for number in range(message_count)))
        flags = (f"--delivery={delivery}", f"--session-seconds={SESSION_SECONDS}")
        workers = [stream.start_worker(*flags) for _ in range(2)]
        generator, fault_counts, faults = random.Random(0), Counter(), cycle(FAULTS)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while (committed_count := count_committed(stream)) < 0.75 * message_count:
            fault_at = committed_count + generator.uniform(0.01, 0.05) * message_count
            wait_until(lambda count=fault_at: count_committed(stream) >= count, "the next fault's offset", 300)
            time.sleep(generator.uniform(0, 0.2))
            assert time.monotonic() < deadline
            assert all(worker.process.poll() is None for worker in workers), [worker.log for worker in workers]
            generator.shuffle(workers)
            fault_counts[fault := next(faults)] += 1
            inject_fault(fault, stream, workers, flags)
        workers.pop().kill()
        process, end_offsets, megabytes = (
            psutil.Process(workers[0].process.pid),
            stream.get_end_offsets(stream.input),
            [],
        )
        while stream.get_committed_offsets() != end_offsets:
            assert time.monotonic() < deadline
            megabytes.append(process.memory_info().rss / 1e6)
            time.sleep(0.5)

        is_invalid = np.arange(message_count) % INVALID_INTERVAL == 0
        record_counts = count_outputs(stream, stream.output, message_count, lambda message: message.key())
        letter_counts = count_outputs(
            stream, stream.dead_letter, message_count, lambda message: orjson.loads(message.value())["id"]
        )
    assert not record_counts[is_invalid].any()
    assert not letter_counts[~is_invalid].any()
    counts = record_counts + letter_counts
    lost_count, duplicate_count = int((counts == 0).sum()), int((counts - 1).clip(0).sum())
    subject = f"{delivery} soak of {message_count:,}"
    report.add(
        subject, **fault_counts, dead_letters=int(letter_counts.sum()), lost=lost_count, repeated=duplicate_count
    )
    report.add(
        subject, **{f"MB_in_half_{index}": max(half) for index, half in enumerate(np.array_split(megabytes, 2), 1)}
    )
    assert lost_count == 0
    assert duplicate_count == 0 or delivery == "at-least-once"


def create_message(number, texts):
    if number % INVALID_INTERVAL == 0:
        return orjson.dumps({"id": str(FIRST_ID + number), "body": "no text field"})
    return encode_bare_post(number, texts[number % len(texts)])


def count_committed(stream):
    return sum(stream.get_committed_offsets().values())


def inject_fault(fault, stream, workers, flags):
    if fault == "broker restart":
        for worker in workers:
            worker.wait_until_ready()  # a worker exits if no broker responds at its start
        stream.broker.kill()
        stream.broker.start()
    elif fault == "freeze":
        workers[0].process.send_signal(signal.SIGSTOP)
        time.sleep(SESSION_SECONDS + 2)
        workers[0].process.send_signal(signal.SIGCONT)
    else:
        workers[0].kill() if fault == "kill" else workers[0].wait_until_ready().stop()
        workers[0] = stream.start_worker(*flags)


def count_outputs(stream, topic, message_count, get_id):
    """Returns how many times a `read_committed` consumer sees each input message's id in `topic`."""
    config = {"bootstrap.servers": stream.broker.address, "group.id": "audit", "enable.auto.commit": False}
    consumer = Consumer(config | {"isolation.level": "read_committed", "fetch.queue.backoff.ms": 10})
    end_offsets = {key.partition: offset for key, offset in stream.get_end_offsets(topic).items()}
    assignment = [TopicPartition(topic, partition, 0) for partition in end_offsets]
    consumer.assign(assignment)
    counts = np.zeros(message_count, np.int64)
    while any(position.offset < end_offsets[position.partition] for position in consumer.position(assignment)):
        np.add.at(counts, [int(get_id(message)) - FIRST_ID for message in consumer.consume(20_000, 0.2)], 1)
    consumer.close()
    return counts


def main():
    parser = ArgumentParser("python -m benchmarks.soak", description=__doc__)
    parser.add_argument("delivery", choices=["at-least-once", "exactly-once"])
    parser.add_argument("--data", type=Path, default=os.environ.get("MOODSTREAM_DATA"))
    parser.add_argument("--messages", type=int, default=2_000_000)
    arguments, report = parser.parse_args(), Report()
    with tempfile.TemporaryDirectory() as directory, Broker(Path(directory)) as broker:
        try:
            run_soak(report, broker, read_distinct_tweets(arguments.data), arguments.messages, arguments.delivery)
        finally:
            report.print()


if __name__ == "__main__":
    main()
