"""Copies a topic with no model, which gives the latency of Kafka itself: BROKERS GROUP INPUT OUTPUT."""

import sys

from confluent_kafka import Consumer, Producer

brokers, group, source, destination = sys.argv[1:]
consumer = Consumer({"bootstrap.servers": brokers, "group.id": group, "auto.offset.reset": "earliest"})
producer = Producer({"bootstrap.servers": brokers, "enable.idempotence": True})
consumer.subscribe([source])
while True:
    for message in consumer.consume(2048, 0.005):
        producer.produce(destination, message.value(), partition=message.partition())
    producer.flush()
