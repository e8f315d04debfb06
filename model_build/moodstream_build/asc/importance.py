"""Each feature group's share of the explained variance (Pratt 1987), as a table and a plot."""

from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from numpy.typing import NDArray


def compute_pratt_importances(
    inputs: NDArray[np.floating], targets: NDArray[np.floating], groups: NDArray[np.str_]
) -> dict[str, float]:
    """`inputs` are standardised, or zero if dropped. The shares sum to 1, and are in descending order."""
    standardized_targets = (targets - targets.mean()) / targets.std()
    contributions = np.linalg.lstsq(inputs.astype(float), standardized_targets)[0] * (
        standardized_targets @ inputs / len(inputs)
    )
    shares = {
        str(group): float(contributions[groups == group].sum() / contributions.sum())
        for group in set(groups[inputs.any(0)])
    }
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def write_importances(shares: dict[str, float], directory: Path) -> None:
    rows = (f"{group},{share:.4f}\n" for group, share in shares.items())
    (directory / "importance.csv").write_text("group,share\n" + "".join(rows))
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "moodstream", "font.size": 8}):
        figure = Figure((8, 3.2), layout="constrained")
        axes = figure.subplots()
        axes.bar(list(shares), [100 * share for share in shares.values()])
        axes.set(ylabel="Share of explained variance, %", title="Pratt importance in V-reg")
        axes.tick_params("x", rotation=90)
        figure.savefig(directory / "importance.svg", metadata={"Date": None, "Creator": None})
