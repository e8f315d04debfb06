"""The time from Kafka's own failover to the worker's next output, on three brokers with Kafka's default timeouts."""

import signal
import tempfile
import time
from argparse import ArgumentParser
from contextlib import closing
from pathlib import Path

from benchmarks.common import Report
from support.cluster import KafkaCluster, Traffic
from support.stream import Stream

KAFKA_DEFAULTS = {
    "broker.session.timeout.ms": 9000,
    "broker.heartbeat.interval.ms": 2000,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 10_000,
}


def measure_failover(report, cluster, directory, delivery, run_count):
    with closing(Stream(cluster, directory).create()) as stream, closing(Traffic(stream)) as traffic:
        stream.start_worker(f"--delivery={delivery}")
        for stop_signal in (signal.SIGKILL, signal.SIGSTOP) * run_count:
            for role in ("a leader", "the coordinator"):
                cluster.elect_preferred_leaders()
                traffic.wait_for_new_records()
                node_id = cluster.get_leader_id(stream.input) if role == "a leader" else cluster.get_coordinator_id()
                with cluster.fail_node(node_id, stop_signal):
                    failed_at = time.monotonic()
                    cluster.wait_until_replaced(node_id)
                    replaced_at = time.monotonic()
                    traffic.wait_for_new_records()
                    report.add(
                        f"{delivery}, {stop_signal.name} of {role}",
                        seconds_to_failover=replaced_at - failed_at,
                        more_seconds_to_output=time.monotonic() - replaced_at,
                    )
        report.add(delivery, duplicates=traffic.count_duplicates(), posts=traffic.sent_count)


def main():
    parser = ArgumentParser("python -m benchmarks.failover", description=__doc__)
    parser.add_argument("delivery", choices=["at-least-once", "exactly-once"])
    parser.add_argument("--runs", type=int, default=1)
    arguments, report = parser.parse_args(), Report()
    with tempfile.TemporaryDirectory() as directory, KafkaCluster(Path(directory), KAFKA_DEFAULTS) as cluster:
        try:
            measure_failover(report, cluster, Path(directory), arguments.delivery, arguments.runs)
        finally:
            report.print()


if __name__ == "__main__":
    main()
