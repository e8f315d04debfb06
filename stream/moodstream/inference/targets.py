"""Scores each post's sentiment toward the tracked terms that it mentions."""

from collections.abc import Sequence
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from moodstream.inference.calibration import compute_softmax_thousandths
from moodstream.inference.masking import mask_mention
from moodstream.inference.matching import Mention, TermMatcher
from moodstream.inference.model import Model, StageSeconds
from moodstream.inference.scores import SCORED, Scores, TargetScores
from moodstream.inference.terms import Terms

# In characters. Each later one applies to inputs that exceed the model's sequence length, as a run of emoji can.
_WINDOW_LENGTHS = (400, 160, 48)
_BATCH_SIZE = 2048  # one long post can mention thousands of terms


class TargetPredictor:
    def __init__(self, terms: Terms, model: Model | None) -> None:
        """Without a target `model`, a mention gets the sentiment of its whole post."""
        self._matcher = TermMatcher(terms)
        self._model = model

    def predict_targets(self, texts: Sequence[str], scores: Scores, seconds: StageSeconds) -> TargetScores:
        started_at = perf_counter()
        mentions = self._matcher.find_mentions(texts)
        post_indices = np.array([mention.text_index for mention in mentions], np.intp)
        term_indices = np.array([mention.term_index for mention in mentions], np.intp)
        thousandths, labels = scores.values["sentiment"][post_indices], scores.classes["sentiment"][post_indices]
        seconds.tokenise += perf_counter() - started_at
        if self._model is not None:
            scored_rows = np.flatnonzero(scores.status[post_indices] == SCORED)
            for start in range(0, len(scored_rows), _BATCH_SIZE):
                rows = scored_rows[start : start + _BATCH_SIZE]
                outputs = _infer_mentions(self._model, [mentions[row] for row in rows.tolist()], seconds)
                offset = self._model.spec.output_offsets["sentiment"]
                logits = outputs[:, offset : offset + thousandths.shape[1]].astype(np.float64)
                thousandths[rows], labels[rows] = compute_softmax_thousandths(logits.T).T, logits.argmax(1)
        return TargetScores(post_indices, term_indices, thousandths, labels)


def _infer_mentions(
    model: Model, mentions: list[Mention], seconds: StageSeconds, window_lengths: Sequence[int] = _WINDOW_LENGTHS
) -> NDArray[np.float32]:
    window_length, *shorter_lengths = window_lengths
    inference = model.infer([mask_mention(mention, window_length) for mention in mentions], seconds)
    if shorter_lengths and (truncated_rows := np.flatnonzero(inference.truncated).tolist()):
        truncated_mentions = [mentions[row] for row in truncated_rows]
        inference.outputs[truncated_rows] = _infer_mentions(model, truncated_mentions, seconds, shorter_lengths)
    return inference.outputs
