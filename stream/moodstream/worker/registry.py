"""Connects the worker to a Schema Registry. An outage is retried, and never makes a dead letter."""

import logging
import time
from collections.abc import Callable
from typing import cast

from confluent_kafka import Message

from moodstream.kafka.clients import ClientError, Headers
from moodstream.kafka.registry.client import RegistryClient, RegistryUnavailableError
from moodstream.kafka.registry.decoder import RegistryDecoder
from moodstream.pipeline import Tombstone
from moodstream.posts.post import Rejected
from moodstream.worker.retries import RetryBudget
from moodstream.worker.scoring import Decoder, Value

log = logging.getLogger(__name__)

_BACKOFF_SECONDS = 1


def create_decoder(client: RegistryClient) -> Decoder:
    """The decoder raises `ClientError` during an outage, so that the worker rewinds to its commits."""
    decoder = RegistryDecoder(client)
    try:
        client.check_connection()
    except RegistryUnavailableError as error:
        log.warning("%s", error)

    def decode_message(message: Message) -> Value:
        headers = cast("Headers | None", message.headers())  # `Reader` removed the unreadable ones
        try:
            if (value := message.value()) is not None:
                return decoder.decode_value(value, headers)
            key = (key_bytes := message.key()) and decoder.decode_key(key_bytes, headers)
        except RegistryUnavailableError as error:
            raise ClientError(str(error)) from None
        return key if isinstance(key, Rejected) else Tombstone(key)

    return decode_message


def retry_during_outage[Result](operation: Callable[[], Result], retry_seconds: float) -> Result:
    retry_budget = RetryBudget(retry_seconds)
    while True:
        try:
            return operation()
        except RegistryUnavailableError as error:
            retry_budget.record_failure(error)
        time.sleep(_BACKOFF_SECONDS)
