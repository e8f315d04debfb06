"""What the demo shows: a live table on a terminal, and plain records elsewhere."""

import sys
import time
from collections import Counter, deque
from collections.abc import Sequence
from typing import Any, Self

import orjson
from rich.console import Group, RenderableType
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from moodstream.terminal import to_plain_text

_COLOURS = {"negative": "red", "neutral": "yellow", "positive": "green"}
_MAX_ROW_COUNT = 40
_BAR_WIDTH = 10


class View:
    def __init__(self, banner: str) -> None:
        self._banner = banner
        self._counts = Counter[str]()
        self._first_record_time: float | None = None
        self._last_record_time = 0.0
        self._first_batch_size = 0

    def show(self, records: Sequence[bytes]) -> list[dict[str, Any]]:
        parsed = [orjson.loads(record) for record in records]
        self._counts.update(
            record["sentiment"]["label"] if "sentiment" in record else record["status"] for record in parsed
        )
        self._last_record_time = time.monotonic()
        if self._first_record_time is None:
            self._first_record_time, self._first_batch_size = self._last_record_time, self._counts.total()
        return parsed

    def show_rejected(self, reason: str) -> None:
        self.show([orjson.dumps({"status": "rejected", "reason": reason})])

    def finish(self) -> None:
        raise NotImplementedError

    def _format_summary(self) -> str:
        seconds = self._last_record_time - (self._first_record_time or self._last_record_time)
        rate = f", {(self._counts.total() - self._first_batch_size) / seconds:,.0f} a second" if seconds > 0.5 else ""
        return f"{self._counts.total():,} posts{rate}: " + ", ".join(
            f"{count:,} {name}" for name, count in self._counts.most_common()
        )


class PlainView(View):
    def __enter__(self) -> Self:
        print(self._banner, file=sys.stderr, flush=True)
        return self

    def __exit__(self, *_: object) -> None:
        sys.stdout.buffer.flush()

    def show(self, records: Sequence[bytes]) -> list[dict[str, Any]]:
        sys.stdout.buffer.write(b"\n".join(records) + b"\n")
        sys.stdout.buffer.flush()
        return super().show(records)

    def finish(self) -> None:
        print(self._format_summary(), file=sys.stderr)


class LiveView(View):
    def __init__(self, banner: str, show_targets: bool) -> None:
        super().__init__(banner)
        self._show_targets = show_targets
        self._recent_records: deque[dict[str, Any]] = deque(maxlen=_MAX_ROW_COUNT)
        self._footer = "Starting the worker..."
        self._live = Live(refresh_per_second=8)

    def __enter__(self) -> Self:
        self._live.update(self)
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def show(self, records: Sequence[bytes]) -> list[dict[str, Any]]:
        parsed = super().show(records)
        self._recent_records.extend(parsed[-_MAX_ROW_COUNT:])
        self._footer = self._format_summary()
        return parsed

    def finish(self) -> None:
        self._banner += "\nAll sent. Other clients can still join; Ctrl-C stops the demo."

    def __rich__(self) -> RenderableType:
        post_column, emotion_column = Column("post", ratio=3, no_wrap=True), Column("emotions", ratio=1, no_wrap=True)
        table = Table(post_column, "lang", "sentiment", "valence", emotion_column, box=None, expand=True)
        if self._show_targets:
            table.add_column("targets", ratio=2, no_wrap=True)
        for record in list(self._recent_records)[-max(self._live.console.height - 8, 1) :]:
            table.add_row(*_format_cells(record), *[_format_targets(record)] * self._show_targets)
        return Group(Text(self._banner, "bold"), "", table, "", Text(self._footer, "bold"))


def _format_cells(record: dict[str, Any]) -> list[Text]:
    post = to_plain_text(str(record.get("kept", {}).get("text") or record.get("reason", ""))[:300])
    if "sentiment" not in record:
        return [post, Text(), Text(record["status"].removesuffix("_language"), "dim"), Text(), Text()]
    label, valence = record["sentiment"]["label"], record["valence"]["score"]
    bar = ("█" * round(valence * _BAR_WIDTH)).ljust(_BAR_WIDTH, "·")
    sentiment = Text(f"{label:8} {record['sentiment'][label]:.2f}", _COLOURS[label])
    return [
        post,
        Text(record["lang"]),
        sentiment,
        Text(f"{bar} {valence:.2f}", _COLOURS[label]),
        Text(" ".join(record["emotions"])),
    ]


def _format_targets(record: dict[str, Any]) -> Text:
    labels = {target["term"]: target.get("sentiment", {}).get("label") for target in record.get("targets", ())}
    return Text(", ").join(
        to_plain_text(f"{term} {label}", _COLOURS[label]) if label else to_plain_text(term, "dim")
        for term, label in labels.items()
    )
