"""Progress on stderr, for files that take over two seconds."""

import os
import sys
import time
from io import BufferedReader
from typing import Self


class Progress:
    def __init__(self, name: str, stream: BufferedReader) -> None:
        self._name = name
        self._stream = stream
        self._size_bytes = os.fstat(stream.fileno()).st_size if stream.seekable() else 0
        # A line that rewrites itself would garble records on the same terminal.
        self._rewrites_line = sys.stderr.isatty() and not sys.stdout.isatty()
        self._interval_seconds = 0.25 if self._rewrites_line else 5.0
        self._started_at = time.monotonic()
        self._next_report_at = self._started_at + 2
        self._message_count = 0
        self._has_reported = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._has_reported and self._rewrites_line:
            print("\r\033[K", end="", file=sys.stderr)

    def add_messages(self, message_count: int) -> None:
        self._message_count += message_count
        if (now := time.monotonic()) >= self._next_report_at and not self._stream.isatty():
            percentage = f", {self._stream.tell() / self._size_bytes:.0%}" if self._size_bytes else ""
            rate = self._message_count / (now - self._started_at)
            line = f"{self._name}: {self._message_count:,} messages{percentage}, {rate:,.0f} a second"
            print(f"\r{line}\033[K" if self._rewrites_line else f"{line}\n", end="", file=sys.stderr, flush=True)
            self._next_report_at, self._has_reported = now + self._interval_seconds, True
