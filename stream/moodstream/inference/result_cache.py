"""Caches the outputs of recent texts, since retweets repeat them."""

from collections.abc import Sequence

import numpy as np

from moodstream.inference.model import StageSeconds
from moodstream.inference.routing import Router, Rows

_ENTRY_OVERHEAD_BYTES = 200


class ResultCache:
    """It is cleared when full, which costs less than tracking each entry's age."""

    def __init__(self, router: Router, max_bytes: int) -> None:
        self._router, self._max_bytes = router, max_bytes
        self._entries: dict[str, bytes] = {}
        self._size_bytes = 0

    def route_texts(self, texts: Sequence[str], seconds: StageSeconds) -> Rows:
        if self._size_bytes >= self._max_bytes:
            self._entries, self._size_bytes = {}, 0
        entries = self._entries  # another thread may replace it
        if misses := [text for text in dict.fromkeys(texts) if text not in entries]:
            rows = self._router.route_texts(misses, seconds)
            entries.update(zip(misses, rows.view(f"V{rows.itemsize}").tolist(), strict=True))
            self._size_bytes += sum(map(str.__sizeof__, misses)) + _ENTRY_OVERHEAD_BYTES * len(misses)
            if len(misses) == len(texts):
                return rows
        return np.frombuffer(bytearray().join(map(entries.__getitem__, texts)), self._router.row_dtype)
