"""The worker's peak memory on backlogs that expand greatly when they are decompressed or parsed."""

import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.common import Report
from support.backlogs import BACKLOGS, measure_backlog
from support.broker import Broker
from support.stream import Stream


def main():
    report = Report()
    with tempfile.TemporaryDirectory() as directory, Broker(Path(directory)) as broker:
        for name, backlog in BACKLOGS.items():
            with closing(Stream(broker, broker.directory)) as stream:
                report.add(f"{backlog.message_count:,} {name}", peak_MiB=measure_backlog(stream, backlog))
    report.print()


if __name__ == "__main__":
    main()
