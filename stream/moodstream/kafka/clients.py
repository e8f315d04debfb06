"""Creates confluent-kafka clients, and translates their errors."""

import logging
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from itertools import repeat
from operator import call
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer

from moodstream.errors import BrokerError, SettingsError
from moodstream.kafka.settings import Connection

log = logging.getLogger(__name__)

type Headers = list[tuple[str, bytes | None]]

# A frozen broker keeps its connections open, so only these timeouts move a client to the new leader.
_FAILOVER_CONFIG = {
    "socket.timeout.ms": 8000,
    "socket.connection.setup.timeout.ms": 8000,
    "api.version.request.timeout.ms": 5000,
    "topic.metadata.refresh.interval.ms": 3000,
    "metadata.max.age.ms": 900_000,
    "reconnect.backoff.max.ms": 2000,
    "socket.keepalive.enable": True,
}
_ERROR_MAX_AGE_SECONDS = 30
_TIMEOUT_GRACE_SECONDS = 1
_DISABLED_LOGGER = logging.Logger("librdkafka", logging.CRITICAL + 1)

MEMBERSHIP_ERROR_CODES = frozenset(
    {KafkaError._ASSIGNMENT_LOST, KafkaError.ILLEGAL_GENERATION, KafkaError.UNKNOWN_MEMBER_ID}
)
_TRANSIENT_ERROR_CODES = MEMBERSHIP_ERROR_CODES | {
    KafkaError._ALL_BROKERS_DOWN,
    KafkaError._DESTROY_BROKER,
    KafkaError._MAX_POLL_EXCEEDED,
    KafkaError._RESOLVE,
    KafkaError._TIMED_OUT,
    KafkaError._TIMED_OUT_QUEUE,
    KafkaError._TRANSPORT,
    KafkaError._WAIT_COORD,
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.LEADER_NOT_AVAILABLE,
    KafkaError.NOT_COORDINATOR,
    KafkaError.NOT_LEADER_FOR_PARTITION,
    KafkaError.REBALANCE_IN_PROGRESS,
    KafkaError.REQUEST_TIMED_OUT,
    KafkaError.UNSTABLE_OFFSET_COMMIT,
}


class ClientError(BrokerError):
    """A failed Kafka operation that the caller may retry. `code` is a `KafkaError` constant."""

    def __init__(self, message: str, code: int | None = None) -> None:
        super().__init__(message)
        self.code = code

    @property
    def is_transient(self) -> bool:
        """True for an outage or a rebalance, and false for a refusal such as an ACL's."""
        return self.code in _TRANSIENT_ERROR_CODES


class ConnectionErrors:
    """An `error_cb`. librdkafka reports why a connection failed only there; the operation itself just times out."""

    def __init__(self) -> None:
        self._errors: dict[int, tuple[float, str]] = {}

    def __call__(self, error: KafkaError) -> None:
        log.debug("librdkafka: %s", error.str())
        self._errors[error.code()] = (time.monotonic(), error.str())

    def get_recent(self, code: int) -> str | None:
        reported_at, description = self._errors.get(code, (0.0, None))
        return description if time.monotonic() - reported_at < _ERROR_MAX_AGE_SECONDS else None


def create_client_error(operation: str, error: KafkaError) -> ClientError:
    return ClientError(f"{operation} failed: {error.str()} ({error.name()})", error.code())


@contextmanager
def translate_errors(operation: str) -> Iterator[None]:
    """Raises `ClientError` in place of `KafkaException`."""
    try:
        yield
    except KafkaException as exception:
        raise create_client_error(operation, exception.args[0]) from None


def build_client_config(connection: Connection) -> dict[str, Any]:
    """Returns the librdkafka properties that every client shares."""
    config: dict[str, Any] = _FAILOVER_CONFIG | {
        "bootstrap.servers": ",".join(connection.brokers),
        "client.id": "moodstream",
        "security.protocol": connection.protocol,
        "allow.auto.create.topics": False,
        "enable.metrics.push": False,
    }
    if "debug" not in connection.properties:
        # Failures are reported once, by the caller. Level 0 still logs a fatal error, which the logger discards.
        config |= {"log_level": 0, "logger": _DISABLED_LOGGER}
    if connection.protocol.endswith("SSL"):
        config |= _build_tls_config(connection)
    if connection.sasl_mechanism:
        config["sasl.mechanism"] = connection.sasl_mechanism
    if connection.sasl_mechanism == "OAUTHBEARER":
        connection.token_source.get_latest_token()  # raises now, since the callback's errors reach no caller
        config["oauth_cb"] = connection.token_source.provide_to_librdkafka
    elif connection.sasl_mechanism:
        config |= {"sasl.username": connection.sasl_username, "sasl.password": connection.sasl_password.reveal()}
    return config


def create_client[Client](
    client_class: Callable[[dict[str, Any]], Client], connection: Connection, config: dict[str, Any]
) -> Client:
    """`--kafka-property` overrides `config`."""
    merged_config = build_client_config(connection) | config | dict(connection.properties)
    try:
        return client_class(merged_config)
    except KafkaException as exception:
        raise SettingsError(f"librdkafka rejected the settings: {exception.args[0].str()}") from None


def close_in_background(client: Consumer | Producer) -> None:
    """Closing can wait indefinitely for a frozen coordinator."""

    def close_client() -> None:
        with suppress(KafkaException):
            client.close()

    threading.Thread(target=close_client, name="close", daemon=True).start()


def call_with_timeout(method: Callable[..., object], *arguments: object, timeout_seconds: float) -> None:
    """Calls `method(*arguments, timeout_seconds)`, and raises `KafkaException` if it blocks well past that timeout.

    A transactional call can block indefinitely after a broker shuts down. The client must then be discarded.
    """
    future = Future[object]()

    def call_method() -> None:
        try:
            future.set_result(method(*arguments, timeout_seconds))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=call_method, name="transaction", daemon=True).start()
    try:
        future.result(timeout_seconds + _TIMEOUT_GRACE_SECONDS)
    except TimeoutError:
        raise KafkaException(KafkaError(KafkaError._TIMED_OUT, "the client is blocked")) from None


def read_headers(message: Message) -> Headers | None:
    return read_all_headers([message])[0]


def read_all_headers(messages: Sequence[Message]) -> list[Headers | None]:
    """Removes all of a message's headers if a header name is not UTF-8, since confluent-kafka can't read them."""
    headers: list[Any] = []
    # It returns with an exception set. `call` always checks for that; the interpreter's optimized calls do not.
    results = map(call, repeat(Message.headers), messages)
    while len(headers) < len(messages):
        try:
            headers.extend(results)  # it keeps the items that precede an exception
        except (SystemError, UnicodeDecodeError):
            messages[len(headers)].set_headers([])  # a second call would return tuples that hold null pointers
            headers.append([])
    return headers


def _build_tls_config(connection: Connection) -> dict[str, Any]:
    connection.ssl_context  # noqa: B018 (raises SettingsError, which names the file that can't be loaded)
    # librdkafka links its own OpenSSL, whose default paths are not this system's.
    default_paths = ssl.get_default_verify_paths()
    config = {
        "ssl.ca.location": connection.tls_ca_file or default_paths.cafile or default_paths.capath,
        "ssl.certificate.location": connection.tls_cert_file,
        "ssl.key.location": connection.tls_key_file or connection.tls_cert_file,
        "ssl.key.password": connection.tls_key_password.reveal(),
    }
    return {name: str(value) for name, value in config.items() if value}
