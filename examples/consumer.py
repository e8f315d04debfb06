"""Prints each post's sentiment and emotions: python examples/consumer.py [BROKERS] [TOPIC]"""

import json
import os
import sys

from kafka import KafkaConsumer

brokers = sys.argv[1] if len(sys.argv) > 1 else os.environ.get("MOODSTREAM_BROKERS", "localhost:9092")
topic = sys.argv[2] if len(sys.argv) > 2 else "scores"

consumer = KafkaConsumer(
    topic,
    bootstrap_servers=brokers.split(","),
    auto_offset_reset="earliest",
    isolation_level="read_committed",  # skips the aborted transactions of --delivery exactly-once
)
for message in consumer:
    record = json.loads(message.value)
    # By default, delivery is at least once: store records by id, so that a repeat overwrites itself.
    if record["status"] == "scored":
        print(record["id"], record["sentiment"]["label"], record["valence"]["score"], *record["emotions"])
    else:
        print(record["id"], record["status"])
