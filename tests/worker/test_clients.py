import threading

import pytest
from confluent_kafka import KafkaError, KafkaException

from moodstream.kafka import clients


def test_a_call_that_ignores_its_timeout_raises_a_timeout_error(monkeypatch):
    monkeypatch.setattr(clients, "_TIMEOUT_GRACE_SECONDS", 0)
    release = threading.Event()
    with pytest.raises(KafkaException) as exception_info:
        clients.call_with_timeout(lambda _timeout_seconds: release.wait(), timeout_seconds=0.01)
    release.set()
    assert exception_info.value.args[0].code() == KafkaError._TIMED_OUT


def test_a_call_gets_its_arguments_and_timeout_and_its_error_is_raised():
    def raise_error(*arguments):
        raise ValueError(arguments)

    with pytest.raises(ValueError, match=r"\('offsets', 60\)"):
        clients.call_with_timeout(raise_error, "offsets", timeout_seconds=60)
