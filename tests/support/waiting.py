"""Polls for conditions, and allocates loopback ports."""

import socket
import time

_issued_ports = set()


def wait_until(condition, description, timeout_seconds=90):
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {timeout_seconds} s for {description}"
        time.sleep(0.05)
    return result


def find_free_port():
    """Never repeats a port: the kernel offers a closed one again, though its first user may not have bound it yet."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as server:
            port = server.getsockname()[1]
        if port not in _issued_ports:
            _issued_ports.add(port)
            return port


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
