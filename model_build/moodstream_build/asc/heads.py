"""Trains each task's head on the features: the soft-voting regressions, and the head for eleven emotions."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from moodstream.bundle.schema import SENTIMENTS
from moodstream.networks.asc import AscConfig, EmotionsHead, compute_soft_vote
from moodstream_build.evaluation.metrics import compute_pearson
from moodstream_build.training.device import DEVICE, to_device
from moodstream_build.training.loop import fit, train_or_load

log = logging.getLogger(__name__)

MIN_NONZERO_COUNT = 8
_DEFAULT_LEARNING_RATES = (1e-3,)
_INTENSITY_LEARNING_RATES = (1e-5, 3e-5, 1e-4)
# The paper's epochs, and the learning rates to choose from on dev.
_SCHEDULES = {
    "valence": (65, _DEFAULT_LEARNING_RATES),
    "translated_valence": (65, _DEFAULT_LEARNING_RATES),
    "anger": (330, _INTENSITY_LEARNING_RATES),
    "fear": (700, _INTENSITY_LEARNING_RATES),
    "joy": (700, _INTENSITY_LEARNING_RATES),
    "sadness": (1000, _INTENSITY_LEARNING_RATES),
}
_RIDGE_PENALTY = 100.0
_MIN_ERROR_REDUCTION = 0.001  # a group is dropped if that lowers dev's squared error by this fraction

type Matrix = NDArray[np.float32]


@dataclass(frozen=True)
class LabelledFeatures:
    features: Matrix
    targets: Matrix
    """Shape (posts, labels), from 0 to 1."""


@dataclass(frozen=True)
class FeatureSelection:
    """Standardises a task's features. A dropped feature has a scale of 0."""

    means: Matrix
    scales: Matrix

    def __call__(self, features: Matrix) -> Tensor:
        return torch.from_numpy((features - self.means) * self.scales)

    def fold_into_layer(self, layer: nn.Linear) -> tuple[Tensor, Tensor]:
        """Returns the weights and bias that give the layer's outputs from raw features."""
        weights = layer.weight.detach() * torch.from_numpy(self.scales)
        return weights, (0 if layer.bias is None else layer.bias.detach()) - weights @ torch.from_numpy(self.means)


def get_feature_group_names(config: AscConfig) -> NDArray[np.str_]:
    return np.repeat(list(config.get_feature_groups()), list(config.get_feature_groups().values()))


def select_features(train: LabelledFeatures, dev: LabelledFeatures, groups: NDArray[np.str_]) -> FeatureSelection:
    """Drops sparse features, then whole groups one at a time. A ridge regression approximates the head."""
    deviations = train.features.std(0)
    selected_mask = ((train.features != 0).sum(0) >= MIN_NONZERO_COUNT) & (deviations > 1e-3)
    standardizer = FeatureSelection(train.features.mean(0), selected_mask / deviations.clip(1e-3))
    inputs, dev_inputs = (standardizer(split.features).numpy().astype(float) for split in (train, dev))
    mean = train.targets.mean(0)
    gram, moments = inputs.T @ inputs + _RIDGE_PENALTY * np.eye(len(selected_mask)), inputs.T @ (train.targets - mean)

    def compute_dev_error(mask: NDArray[np.bool_]) -> float:
        weights = np.linalg.solve(gram[np.ix_(mask, mask)], moments[mask])
        return float(np.square(dev_inputs[:, mask] @ weights + mean - dev.targets).mean())

    while len(remaining_groups := np.unique(groups[selected_mask])) > 1:
        best_mask = min((selected_mask & (groups != group) for group in remaining_groups), key=compute_dev_error)
        if compute_dev_error(best_mask) > compute_dev_error(selected_mask) * (1 - _MIN_ERROR_REDUCTION):
            break
        selected_mask = best_mask
    return FeatureSelection(standardizer.means, standardizer.scales * selected_mask)


def train_voting_head(
    task: str,
    train: LabelledFeatures,
    dev: LabelledFeatures,
    selection: FeatureSelection,
    voter_count: int,
    epoch_fraction: float,
    stage: Path,
) -> nn.Linear:
    """All the voters are one matrix product."""
    epochs, learning_rates = _SCHEDULES[task]
    inputs, targets = selection(train.features).to(DEVICE), to_device(train.targets)

    def train_layer(learning_rate: float) -> tuple[float, nn.Linear]:
        torch.manual_seed(0)
        layer = nn.Linear(inputs.shape[1], voter_count * len(SENTIMENTS), bias=False)

        def compute_loss(rows: Tensor) -> Tensor:
            return (compute_soft_vote(layer(inputs[rows]).float(), voter_count) - targets[rows]).square().mean()

        # The learning rate rises as the number of epochs falls.
        _fit_head(
            layer,
            learning_rate / epoch_fraction,
            _sample_batches(len(inputs), 400, epochs * epoch_fraction),
            compute_loss,
            stage / f"{task}-{learning_rate}",
        )
        score = compute_pearson(
            dev.targets[:, 0], compute_soft_vote(layer(selection(dev.features)), voter_count)[:, 0].detach()
        )
        log.info(
            "asc: %s, %d features, learning rate %g: dev %.3f",
            task,
            np.count_nonzero(selection.scales),
            learning_rate,
            score,
        )
        return score, layer

    return max(map(train_layer, learning_rates), key=lambda result: result[0])[1]


def compute_tanimoto_loss(predicted: Tensor, gold: Tensor) -> Tensor:
    intersection = (predicted * gold).sum(1)
    return (1 - intersection / ((predicted + gold).sum(1) - intersection + 1e-7)).mean()


def train_emotions_head(
    train: LabelledFeatures, selection: FeatureSelection, config: AscConfig, epoch_fraction: float, stage: Path
) -> EmotionsHead:
    torch.manual_seed(0)
    inputs, targets = selection(train.features).to(DEVICE), to_device(train.targets)
    head = EmotionsHead(inputs.shape[1], config)

    def compute_loss(rows: Tensor) -> Tensor:
        return compute_tanimoto_loss(head(inputs[rows]).float(), targets[rows])

    _fit_head(
        head,
        _DEFAULT_LEARNING_RATES[0] / epoch_fraction,
        _sample_batches(len(inputs), 10, 40 * epoch_fraction),
        compute_loss,
        stage / "emotions",
    )
    return head


def _sample_batches(row_count: int, batch_size: int, epochs: float) -> list[Tensor]:
    generator = torch.Generator().manual_seed(0)
    orders = (torch.randperm(row_count, generator=generator).to(DEVICE) for _ in range(round(epochs)))
    return [rows for order in orders for rows in torch.split(order, batch_size)]


def _fit_head(
    head: nn.Module, learning_rate: float, batches: list[Tensor], compute_loss: Callable[[Tensor], Tensor], stage: Path
) -> None:
    optimizer = torch.optim.Adam(head.to(DEVICE).parameters(), learning_rate, fused=True)
    stage.mkdir(exist_ok=True)
    train_or_load(
        head, stage, lambda checkpoint: fit(head, optimizer, batches, compute_loss, checkpoint, lambda _: 1.0, 0)
    )
    head.cpu()
