"""Aggregates records into each term's hourly counts and most negative posts."""

import heapq
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from moodstream.errors import InputError
from moodstream.posts.post import Json

MAX_HOURLY_ROW_COUNT = 500_000
MAX_TEXT_LENGTH = 1000
_DEDUPLICATION_WINDOW = 250_000  # records that mention a term; a worker repeats only what it had not committed
_LABELS = ("negative", "neutral", "positive", "unscored")
_LABEL_INDICES = {label: index for index, label in enumerate(_LABELS)}


@dataclass
class RecordCounts:
    """Numbers of records. The last four are excluded from the report."""

    total: int = 0
    with_targets: int = 0
    unreadable: int = 0
    duplicate: int = 0
    before_since: int = 0
    without_time: int = 0


@dataclass
class _TermSummary:
    label_counts_by_hour: dict[datetime | None, list[int]] = field(default_factory=dict)
    most_negative_heap: list[tuple[float, int, Json]] = field(default_factory=list)


class ReportAggregator:
    """Its memory grows with the numbers of terms and hours, not with the number of records."""

    def __init__(self, term_names: Collection[str], since: datetime | None, top_count: int) -> None:
        """An empty `term_names` selects every term."""
        self.record_counts = RecordCounts()
        self._selected_terms, self._since, self._top_count = frozenset(term_names), since, top_count
        self._summaries = defaultdict(_TermSummary, {name: _TermSummary() for name in term_names})
        self._hourly_row_count = 0
        self._recent_keys: set[int] = set()
        self._older_keys: set[int] = set()

    def add_record(self, record: Any, fallback_time: datetime | None = None) -> None:
        """`fallback_time` applies if the record has no `created_at`. Anything but a record counts as unreadable."""
        self.record_counts.total += 1
        try:
            if record["status"] and (targets := record.get("targets")):
                self._add_targets(record, targets, fallback_time)
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
            self.record_counts.unreadable += 1

    def build_report(self) -> Json:
        """Ranks terms by their negative posts, then by their mentions."""
        terms = [_summarize_term(name, summary) for name, summary in self._summaries.items()]
        terms.sort(key=lambda term: (-term["negative"], -term["mentions"], term["term"]))
        return {"since": _format_time(self._since), "records": vars(self.record_counts), "terms": terms}

    def _add_targets(self, record: Json, targets: list[Json], fallback_time: datetime | None) -> None:
        self.record_counts.with_targets += 1
        post_id, entries = str(record["id"]), [_parse_target(target) for target in targets]
        if self._selected_terms and not (entries := [entry for entry in entries if entry[0] in self._selected_terms]):
            return
        created_at = parse_time(record["created_at"]) if record.get("created_at") else fallback_time
        if self._since and created_at is None:
            self.record_counts.without_time += 1
        elif self._since and created_at and created_at < self._since:
            self.record_counts.before_since += 1
        elif self._is_duplicate(record):
            self.record_counts.duplicate += 1
        else:
            hour = created_at and datetime(
                created_at.year, created_at.month, created_at.day, created_at.hour, tzinfo=UTC
            )
            for term, label_index, probability in entries:
                summary = self._summaries[term]
                self._get_label_counts(summary, hour)[label_index] += 1
                heap = summary.most_negative_heap
                if probability is not None and (len(heap) < self._top_count or (heap and probability > heap[0][0])):
                    post = _describe_post(post_id, record, created_at, label_index, probability)
                    push = heapq.heappush if len(heap) < self._top_count else heapq.heapreplace
                    push(heap, (probability, -self.record_counts.total, post))

    def _get_label_counts(self, summary: _TermSummary, hour: datetime | None) -> list[int]:
        if (label_counts := summary.label_counts_by_hour.get(hour)) is None:
            self._hourly_row_count += 1
            if self._hourly_row_count > MAX_HOURLY_ROW_COUNT:
                raise InputError(f"the report exceeds {MAX_HOURLY_ROW_COUNT:,} hourly rows; set --since or --term")
            label_counts = summary.label_counts_by_hour[hour] = [0] * len(_LABELS)
        return label_counts

    def _is_duplicate(self, record: Json) -> bool:
        """At-least-once delivery repeats a record with the same `source` and `id`."""
        if not (source := record.get("source")):
            return False
        key = hash((source["topic"], source["partition"], source["offset"], record["id"]))
        if key in self._recent_keys or key in self._older_keys:
            return True
        if len(self._recent_keys) >= _DEDUPLICATION_WINDOW:
            self._older_keys, self._recent_keys = self._recent_keys, set()
        self._recent_keys.add(key)
        return False


def parse_time(value: str | datetime) -> datetime:
    """Returns the time in UTC, which is also the zone of a time that has none."""
    time = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def _format_time(time: datetime | None) -> str | None:
    return None if time is None else time.isoformat(timespec="seconds").replace("+00:00", "Z")


def _parse_target(target: Json) -> tuple[str, int, float | None]:
    """Returns the term, the label's index and the probability of negative."""
    if not (sentiment := target.get("sentiment")):
        return str(target["term"]), _LABEL_INDICES["unscored"], None
    return str(target["term"]), _LABEL_INDICES[sentiment["label"]], float(sentiment["negative"])


def _describe_post(
    post_id: str, record: Json, created_at: datetime | None, label_index: int, probability: float
) -> Json:
    post = {
        "id": post_id,
        "created_at": _format_time(created_at),
        "label": _LABELS[label_index],
        "negative": round(probability, 3),
    }
    if isinstance(text := (record.get("kept") or {}).get("text"), str):
        post["text"] = text if len(text) <= MAX_TEXT_LENGTH else text[: MAX_TEXT_LENGTH - 1] + "…"
    return post


def _summarize_term(name: str, summary: _TermSummary) -> Json:
    hours = sorted(summary.label_counts_by_hour.items(), key=lambda row: (row[0] is None, row[0]))
    totals = [sum(label_counts[index] for _, label_counts in hours) for index in range(len(_LABELS))]
    return {
        "term": name,
        **_summarize_counts(totals),
        "hours": [{"hour": _format_time(hour), **_summarize_counts(label_counts)} for hour, label_counts in hours],
        "most_negative": [post for _, _, post in sorted(summary.most_negative_heap, reverse=True)],
    }


def _summarize_counts(label_counts: list[int]) -> Json:
    counts = dict(zip(_LABELS, label_counts, strict=True))
    scored_count = sum(label_counts) - counts["unscored"]
    negative_share = round(counts["negative"] / scored_count, 3) if scored_count else None
    return {"mentions": sum(label_counts), **counts, "negative_share": negative_share}
