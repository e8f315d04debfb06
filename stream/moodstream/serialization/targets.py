"""The record's `targets` field."""

from typing import Any

from moodstream.inference.scores import SCORE_RESOLUTION, SCORED, OutputSchema, Scores


def build_targets(schema: OutputSchema, scores: Scores) -> dict[int, list[dict[str, Any]]]:
    """Returns the entries of each post that mentions a tracked term, by the post's index."""
    if (targets := scores.targets) is None:
        return {}
    entries_by_post: dict[int, list[dict[str, Any]]] = {}
    terms, labels = schema.terms, schema.heads["sentiment"].labels
    for post_index, term_index, is_scored, label_index, (negative, neutral, positive) in zip(
        targets.post_indices.tolist(),
        targets.term_indices.tolist(),
        (scores.status[targets.post_indices] == SCORED).tolist(),
        targets.labels.tolist(),
        (targets.thousandths / SCORE_RESOLUTION).tolist(),
        strict=True,
    ):
        entry: dict[str, Any] = {"term": terms[term_index]}
        if is_scored:
            label = labels[label_index]
            entry["sentiment"] = {"label": label, "negative": negative, "neutral": neutral, "positive": positive}
        entries_by_post.setdefault(post_index, []).append(entry)
    return entries_by_post
