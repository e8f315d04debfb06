"""Decides when repeated failures end the worker."""

import logging
import time

from moodstream.errors import BrokerError

log = logging.getLogger(__name__)

_MAX_GAP_SECONDS = 60  # failures further apart than this are unrelated
_LOG_INTERVAL_SECONDS = 5


class RetryBudget:
    def __init__(self, retry_seconds: float) -> None:
        self._retry_seconds = retry_seconds
        self._first_failed_at = self._last_failed_at = self._logged_at = float("-inf")

    def record_failure(self, error: Exception, is_transient: bool = False) -> None:
        """Raises `BrokerError` after `retry_seconds` of failures. A transient one is only logged."""
        now = time.monotonic()
        if not is_transient:
            if now - self._last_failed_at > _MAX_GAP_SECONDS:
                self._first_failed_at = now
            self._last_failed_at = now
            if now - self._first_failed_at >= self._retry_seconds:
                raise BrokerError(f"gave up after {self._retry_seconds:g} s: {error}")
        if now - self._logged_at >= _LOG_INTERVAL_SECONDS:
            self._logged_at = now
            log.warning("%s; retrying", error)

    def reset(self) -> None:
        self._last_failed_at = float("-inf")
