"""The HTTP port: /metrics, /healthz and /readyz."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, generate_latest

from moodstream.errors import SettingsError

STALL_SECONDS = 120


@dataclass
class Health:
    """Waiting for a broker is healthy, since a restart would not help. A stalled event loop or batch is not."""

    is_ready: bool = False
    loop_ticked_at: float | None = None
    scoring_started_at: dict[int, float] = field(default_factory=dict)
    """By thread id, for the threads that are scoring."""
    registry: CollectorRegistry | None = None

    @contextmanager
    def track_scoring(self) -> Iterator[None]:
        self.scoring_started_at[threading.get_ident()] = time.monotonic()
        try:
            yield
        finally:
            del self.scoring_started_at[threading.get_ident()]

    def describe_stall(self) -> str | None:
        scoring_started_at = min(self.scoring_started_at.copy().values(), default=None)
        for component, active_at in (("the event loop", self.loop_ticked_at), ("scoring", scoring_started_at)):
            if active_at is not None and time.monotonic() - active_at > STALL_SECONDS:
                return f"{component} has made no progress for {STALL_SECONDS} s"
        return None


def start_http_server(health: Health, host: str, port: int) -> ThreadingHTTPServer:
    """Serves in its own thread, so that it responds while the model loads or the event loop is blocked."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, body = _build_response(health, self.path.partition("?")[0])
            self.send_response(status)
            self.send_header("Content-Type", CONTENT_TYPE_PLAIN_0_0_4)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, request: object, client_address: object) -> None:
            """Ignores a client that disconnects."""

    try:
        server = Server((host, port), Handler)
    except (OSError, OverflowError) as error:
        raise SettingsError(f"can't listen on {host}:{port} ({error}); choose another --http-port") from None
    threading.Thread(target=server.serve_forever, name="http", daemon=True).start()
    return server


def _build_response(health: Health, path: str) -> tuple[HTTPStatus, bytes]:
    match path:
        case "/metrics":
            return HTTPStatus.OK, generate_latest(health.registry) if health.registry else b""
        case "/healthz":
            error = health.describe_stall()
        case "/readyz":
            error = None if health.is_ready else "starting or stopping"
        case _:
            return HTTPStatus.NOT_FOUND, b"see /metrics, /healthz or /readyz\n"
    return (HTTPStatus.SERVICE_UNAVAILABLE, f"{error}\n".encode()) if error else (HTTPStatus.OK, b"ok\n")
