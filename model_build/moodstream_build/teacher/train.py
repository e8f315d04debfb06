"""Fine-tunes one teacher network on every task at once."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from moodstream.networks.transformer import TeacherNetwork
from moodstream.text.pretokenizer import TARGET
from moodstream.text.subwords import SubwordTokenizer
from moodstream_build.datasets.examples import compute_prior_offsets
from moodstream_build.teacher.recipe import TeacherRecipe
from moodstream_build.training.device import DEVICE, build_token_tensor, to_device
from moodstream_build.training.labelled_sets import LabelledSet
from moodstream_build.training.loop import fit, train_or_load
from moodstream_build.training.losses import compute_gold_loss
from moodstream_build.training.pretrained import load_encoder
from moodstream_build.training.sampling import Rows, batch_by_length, sample_rows

MAX_SEQUENCE_LENGTH = 128
LOWEST_LAYER_RATE = 0.5  # as a share of the top layer's
HEAD_LEARNING_RATE = 5e-4

_TARGET_WORD = "[Zyntra]"
_ROUND_COUNT = 4  # keeps the repeats of one tweet far apart


def spell_out_targets(texts: Iterable[str]) -> list[str]:
    """A teacher's sentiment for a text with this invented name is the sentiment toward that name."""
    return [text.replace(TARGET, _TARGET_WORD) for text in texts]


def train_teacher(
    recipe: TeacherRecipe, sets: Sequence[LabelledSet], stage_directory: Path
) -> tuple[TeacherNetwork, SubwordTokenizer]:
    encoder, tokenizer = load_encoder(recipe.base, "teacher", "prose")
    network = TeacherNetwork(encoder).to(DEVICE)
    train_or_load(network, stage_directory, lambda checkpoint: _fine_tune(network, tokenizer, recipe, sets, checkpoint))
    return network, tokenizer


def _fine_tune(
    network: TeacherNetwork,
    tokenizer: SubwordTokenizer,
    recipe: TeacherRecipe,
    sets: Sequence[LabelledSet],
    checkpoint: Path,
) -> None:
    random = np.random.default_rng(0)
    tokens = tokenizer.encode(spell_out_targets(text for labelled in sets for text in labelled.texts))
    targets = np.concatenate([labelled.targets for labelled in sets])
    offsets = np.concatenate([compute_prior_offsets(labelled.targets.astype(np.float32)) for labelled in sets])

    samples = sample_rows([(len(labelled.texts), labelled.passes) for labelled in sets], random)
    rounds = map(np.concatenate, zip(*(np.array_split(sample, _ROUND_COUNT) for sample in samples), strict=True))
    lengths = np.array([len(row) for row in tokens])
    batches = [batch for rows in rounds for batch in batch_by_length(rows, lengths, recipe.batch_size, random)]

    def compute_loss(rows: Rows) -> Tensor:
        outputs = network(build_token_tensor([tokens[row] for row in rows], tokenizer.dtype, MAX_SEQUENCE_LENGTH))
        return compute_gold_loss(outputs.float() + to_device(offsets[rows]), to_device(targets[rows]))

    fit(network, _create_optimizer(network, recipe), batches, compute_loss, checkpoint)


def _create_optimizer(network: TeacherNetwork, recipe: TeacherRecipe) -> torch.optim.Optimizer:
    network.encoder.requires_grad_(False)
    groups = [{"params": list(network.head.parameters()), "lr": HEAD_LEARNING_RATE}]
    layers = list(network.encoder.get_submodule("encoder.layer").children())[recipe.frozen_layers :]
    for depth, layer in enumerate(reversed(layers)):
        rate = recipe.learning_rate * LOWEST_LAYER_RATE ** (depth / max(len(layers) - 1, 1))
        groups.append({"params": list(layer.requires_grad_().parameters()), "lr": rate})
    return torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
