"""`moodstream feed`."""

import sys
from argparse import Namespace

from moodstream.cli.inputs import read_batches
from moodstream.cli.kafka_settings import create_connection
from moodstream.kafka.feeder import feed_topic
from moodstream.posts.post import Rejected


def run(arguments: Namespace) -> int:
    rejected_count = 0

    def report_rejection(line: object, rejection: Rejected) -> None:
        nonlocal rejected_count
        rejected_count += 1
        print(f"moodstream: line {line} was not published: {rejection.detail}", file=sys.stderr)

    batches, topic = read_batches(arguments.file, arguments), arguments.input_topic
    published_count = feed_topic(batches, create_connection(arguments), topic, arguments.rate, report_rejection)
    print(f"published {published_count:,} messages to topic {topic!r}", file=sys.stderr)
    return 1 if rejected_count else 0
