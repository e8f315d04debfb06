"""The metrics of tracked terms, with a bounded number of series."""

import logging
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from moodstream.bundle.schema import SENTIMENTS
from moodstream.inference.scores import SCORED, Scores

log = logging.getLogger(__name__)

OVERFLOW_TERM = "OTHER"  # no term has this name, since names are lower-cased


class TermCounts:
    """Counts mentions of each of the first `max_term_count` terms, and of the remaining terms together."""

    def __init__(self, terms: Sequence[str], max_term_count: int) -> None:
        self.terms = list(terms[:max_term_count])
        if len(terms) > max_term_count:
            self.terms.append(OVERFLOW_TERM)
            log.warning(
                "%d of %d terms share the metric label %s and have no alerts of their own; see --max-metric-terms",
                len(terms) - max_term_count,
                len(terms),
                OVERFLOW_TERM,
            )
        self.scored = np.zeros((len(self.terms), len(SENTIMENTS)), np.int64)
        self.unscored = np.zeros(len(self.terms), np.int64)

    def add_scores(self, scores: Scores, delivered_mask: NDArray[np.bool_]) -> None:
        if (targets := scores.targets) is None or not len(targets.post_indices):
            return
        rows = np.minimum(targets.term_indices, len(self.terms) - 1)
        is_delivered, is_scored = delivered_mask[targets.post_indices], scores.status[targets.post_indices] == SCORED
        np.add.at(self.scored, (rows, targets.labels), is_delivered & is_scored)
        np.add.at(self.unscored, rows, is_delivered & ~is_scored)
