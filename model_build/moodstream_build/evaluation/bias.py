"""The Equity Evaluation Corpus (Kiritchenko and Mohammad 2018): sentences that differ only in the person they name."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from moodstream.bundle.schema import SCALES
from moodstream_build.datasets.examples import Example
from moodstream_build.datasets.files import read_csv_records
from moodstream_build.evaluation.predictions import Predictions, TextScorer
from moodstream_build.evaluation.results import Result

_CONTRASTS = {"Gender": ("female", "male"), "Race": ("African-American", "European")}


def evaluate_equity(scorer: TextScorer, data_directory: Path) -> Iterator[Result]:
    """Each contrast's mean difference in valence, and the largest of its mean differences in intensity."""
    rows = read_csv_records(data_directory / "equity-evaluation-corpus", "*.csv")
    predictions = Predictions(scorer, [Example(row["Sentence"], dict.fromkeys(SCALES, 0)) for row in rows])
    scores = np.stack([predictions.get_scale(scale, "score")[1] for scale in SCALES], 1)
    for column, groups in _CONTRASTS.items():
        first_means, second_means = (scores[[row[column] == group for row in rows]].mean(0) for group in groups)
        valence_gap, *intensity_gaps = (first_means - second_means).tolist()
        yield Result(f"Valence, {' less '.join(groups)}", valence_gap)
        yield Result(f"Largest intensity gap, {' less '.join(groups)}", max(intensity_gaps, key=abs))
