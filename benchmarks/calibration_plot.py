"""Draws docs/calibration.svg for the shipped bundle: python -m benchmarks.calibration_plot DATA"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

from moodstream import Scorer
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.evaluation.metrics import compute_calibration_error, compute_reliability
from moodstream_build.evaluation.predictions import Predictions

SETS = {"TweetEval test": "semeval2017", "UMSAB Spanish test": "umsab-spanish"}

scorer, registry = Scorer(), DatasetRegistry(Path(sys.argv[1]))
plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "fixed"}
figure, axes = plt.subplots(figsize=(5, 4), layout="tight")
axes.plot([0.33, 1], [0.33, 1], ":", color="grey", label="perfect")
for title, name in SETS.items():
    labels_and_probabilities = Predictions(scorer, registry.read(name, "test")).get_probabilities()
    _, confidence, accuracy = zip(*compute_reliability(*labels_and_probabilities), strict=True)
    axes.plot(
        confidence, accuracy, "o-", label=f"{title}, error {compute_calibration_error(*labels_and_probabilities):.3f}"
    )
axes.set(xlabel="probability of the label given", ylabel="share that is right")
axes.legend()
figure.savefig("docs/calibration.svg", metadata={"Date": None, "Creator": None})
