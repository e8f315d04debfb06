"""Draws accuracy against this run's speeds, for the README."""

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from moodstream import Scorer
from moodstream_build.datasets.examples import get_label_column
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.evaluation.metrics import compute_macro_recall
from moodstream_build.evaluation.predictions import Predictions

PUBLISHED_ROBERTA_BASE = 0.713  # Barbieri et al. 2020
_VADER_THRESHOLDS = (-0.05, 0.05)  # as its authors recommend


def draw_speed_plot(report, data_directory, path):
    examples, vader = DatasetRegistry(data_directory).read("semeval2017", "test"), SentimentIntensityAnalyzer()
    compounds = [vader.polarity_scores(example.text)["compound"] for example in examples]
    vader_recall = compute_macro_recall(
        get_label_column(examples, "sentiment"), np.digitize(compounds, _VADER_THRESHOLDS)
    )
    points = {
        "moodstream": ("score", compute_macro_recall(*Predictions(Scorer(), examples).get_sentiments())),
        "fastText": ("fastText", report.get_median("fastText", "TweetEval macro recall")),
        "VADER": ("VADER", vader_recall),
    }
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "moodstream", "font.size": 9}):
        figure = Figure((6.4, 3.2), layout="constrained")
        axes = figure.subplots()
        for name, (subject, recall) in points.items():
            coordinates = report.get_median(subject, "tweets a CPU second"), recall
            axes.plot(*coordinates, "o", color="tab:blue" if name == "moodstream" else "grey")
            axes.annotate(name, coordinates, (0, -8), textcoords="offset points", ha="center", va="top")
        axes.set(
            xlim=(0, 1.15 * axes.get_xlim()[1]),
            xlabel="Tweets per CPU second, file to file",
            ylabel="TweetEval macro recall",
        )
        axes.axhline(PUBLISHED_ROBERTA_BASE, color="grey", linestyle=":", label="RoBERTa-base, published")
        axes.legend(loc="center left")
        axes.margins(y=0.15)
        figure.savefig(path, metadata={"Date": None, "Creator": None})
