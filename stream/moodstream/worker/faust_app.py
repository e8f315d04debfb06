"""Faust, set up to move whole batches. Every use of its private members is here; its version is pinned."""

import logging

import aiokafka.util

# Faust imports this name, which aiokafka 0.15 dropped.
vars(aiokafka.util).setdefault("parse_kafka_version", lambda version: tuple(map(int, version.split("."))))

import faust  # noqa: E402


class BatchApp(faust.App):
    """Agents, channels and timers, without Faust's own consumer and producer.

    Those cost over 200 µs a message, and acknowledge a message whether or not its output was delivered.
    """

    logger = logging.getLogger("faust.app")  # by default it would log under `moodstream`

    class BootStrategy(faust.app.BootStrategy):
        enable_kafka = False
        enable_web = False
        enable_sensors = False

    def _create_directories(self) -> None:
        """There are no tables to store, and the file system may be read-only."""

    async def on_start(self) -> None:
        self.finalize()
        self.flow_control.resume()  # Faust does this after its own consumer's first rebalance
