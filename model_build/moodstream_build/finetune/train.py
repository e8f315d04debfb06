"""Continues training one model of a bundle on labelled examples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from moodstream.bundle.schema import HEAD_COLUMNS, OUTPUT_WIDTH
from moodstream.engines.base import Tokens
from moodstream.inference.batching import pad_tokens
from moodstream.inference.model import Model
from moodstream.networks.compact import CompactNetwork
from moodstream.networks.loading import load_network
from moodstream_build.datasets.examples import compute_prior_offsets
from moodstream_build.finetune.recipe import FinetuneRecipe
from moodstream_build.finetune.replay import randomize_tokens
from moodstream_build.training.device import DEVICE, to_device
from moodstream_build.training.loop import fit
from moodstream_build.training.losses import compute_distillation_loss, compute_gold_loss
from moodstream_build.training.sampling import Rows, batch_by_length

_MIN_BATCHES_PER_EPOCH = 25  # a small table gets smaller batches, so that replay has enough steps
_PRIOR_WEIGHT = 0.5  # the network learns class priors halfway between the table's and equal ones

type Matrix = NDArray[np.float32]
"""A row for each text, in the columns of the standard heads."""


@dataclass(frozen=True)
class TrainingSet:
    texts: list[str]
    targets: Matrix
    """NaN where a text has no label for this model."""
    scales: Matrix
    biases: Matrix
    """With `scales`, the calibration of each text's language, which fine-tuning leaves unchanged."""


def finetune_network(
    model: Model, training_set: TrainingSet, replay_texts: Sequence[str], recipe: FinetuneRecipe, checkpoint: Path
) -> nn.Module:
    """Labelled outputs move toward their labels. All others are distilled from the original network."""
    network, original = (load_network(model.directory, model.spec, DEVICE.type == "cuda") for _ in range(2))
    original.requires_grad_(False)
    optimizer = torch.optim.Adam(_select_parameters(network, recipe), recipe.learning_rate, fused=True)
    random, offsets = np.random.default_rng(0), model.spec.output_offsets
    labelled, replay = _TokenizedTexts(model, training_set.texts), _TokenizedTexts(model, replay_texts)
    batch_size = min(recipe.batch_size, ceil(len(training_set.texts) / _MIN_BATCHES_PER_EPOCH))
    batches = [batch for _ in range(recipe.epochs) for batch in labelled.sample_epoch(batch_size, random)]
    replay_batches = replay.sample_epoch(recipe.replay_batch_size, random)
    biases = training_set.biases + _PRIOR_WEIGHT * compute_prior_offsets(training_set.targets)

    def run_networks(tokens: Tokens, noise_rate: float) -> tuple[Tensor, Tensor]:
        """Returns the trained network's outputs, and the original's."""
        if isinstance(network, CompactNetwork):
            token_ids = range(model.tokenizer.first_content_id, network.words.num_embeddings)
            tokens = randomize_tokens(tokens, noise_rate, token_ids, random)
        inputs = to_device(tokens)
        return _select_heads(network(inputs), offsets), _select_heads(original(inputs), offsets)

    def compute_loss(step: int) -> Tensor:
        rows, replay_rows = batches[step], replay_batches[step % len(replay_batches)]
        outputs, original_outputs = run_networks(labelled.get_tokens(rows), recipe.labelled_noise_rate)
        targets = to_device(training_set.targets[rows])
        calibrated_outputs = outputs * to_device(training_set.scales[rows]) + to_device(biases[rows])
        unlabelled_targets = original_outputs.where(targets.isnan(), outputs.detach())
        replay_outputs = run_networks(replay.get_tokens(replay_rows), recipe.replay_noise_rate)
        return (
            compute_gold_loss(calibrated_outputs, targets)
            + compute_distillation_loss(outputs, unlabelled_targets) / len(rows)
            + compute_distillation_loss(*replay_outputs) / len(replay_rows) * recipe.replay_weight
        )

    fit(network, optimizer, range(len(batches)), compute_loss, checkpoint, log_count=10)
    return network


def _select_parameters(network: Any, recipe: FinetuneRecipe) -> list[dict[str, Any]]:
    """Returns the optimizer's groups, and freezes the other parameters, which include the language classifier's."""
    network.requires_grad_(False)
    groups: list[dict[str, Any]] = []
    if isinstance(network, CompactNetwork):
        modules = [network.trunk, network.head]
        words = network.words.weight
        groups.append({"params": [words], "lr": recipe.word_learning_rate * words.std().item()})
        words.requires_grad_()
        _reuse_gradient_buffer(network.words)
    else:
        pooler = getattr(network.encoder, "pooler", None)
        modules = [*network.encoder.encoder.layer[-recipe.trained_layer_count :], *filter(None, [pooler]), network.head]
    return [*groups, {"params": list(nn.ModuleList(modules).requires_grad_().parameters())}]


def _reuse_gradient_buffer(embedding: nn.Embedding) -> None:
    """Gives the optimizer the same dense gradient. Allocating one for each lookup takes a third of a step."""
    buffer, embedding.sparse = torch.zeros_like(embedding.weight), True

    def densify_gradient(weight: Any) -> None:
        weight.grad = buffer.zero_().add_(weight.grad)

    embedding.weight.register_post_accumulate_grad_hook(densify_gradient)  # type: ignore[no-untyped-call]


def _select_heads(outputs: Tensor, output_offsets: Mapping[str, int]) -> Tensor:
    """Rearranges a network's outputs into the standard heads' columns. A head that it lacks is zero."""
    selected = outputs.new_zeros(len(outputs), OUTPUT_WIDTH, dtype=torch.float32)
    for head, columns in HEAD_COLUMNS.items():
        if (offset := output_offsets.get(head)) is not None:
            selected[:, columns] = outputs[:, offset : offset + columns.stop - columns.start]
    return selected


class _TokenizedTexts:
    def __init__(self, model: Model, texts: Sequence[str]) -> None:
        self._rows, self._dtype = model.tokenizer.encode(texts), model.tokenizer.dtype
        lengths = np.array([len(row) // self._dtype.itemsize for row in self._rows])
        self._lengths = lengths.clip(1, model.spec.max_sequence_length)

    def sample_epoch(self, batch_size: int, random: np.random.Generator) -> list[Rows]:
        return batch_by_length(np.arange(len(self._rows)), self._lengths, batch_size, random)

    def get_tokens(self, indices: Rows) -> Tokens:
        return pad_tokens([self._rows[index] for index in indices], self._dtype, int(self._lengths[indices].max()))
