"""ULMFiT (Howard and Ruder 2018) on a BERT, whose layers are grouped in three blocks, as its LSTM has three layers."""

from typing import Any

from torch import nn

from moodstream.networks.transformer import CodeMixedNetwork

LEARNING_RATE_DIVISOR = 2.6
CUT_FRACTION, RATIO = 0.1, 32
BLOCK_COUNT = 3
UNFREEZE_INTERVAL = 0.08  # a fraction of training; the paper's one epoch each would overfit the top layers


def compute_slanted_triangular_rate(progress: float) -> float:
    height = progress / CUT_FRACTION if progress < CUT_FRACTION else (1 - progress) / (1 - CUT_FRACTION)
    return (1 + height * (RATIO - 1)) / RATIO


def build_parameter_groups(network: CodeMixedNetwork, middle_learning_rate: float) -> list[dict[str, Any]]:
    """From the head down to the embeddings: each group unfreezes later than the one above, at a lower learning rate."""
    get_module = network.encoder.get_submodule
    layers = list(get_module("encoder.layer").children())[::-1]
    blocks = [
        layers[len(layers) * block // BLOCK_COUNT : len(layers) * (block + 1) // BLOCK_COUNT]
        for block in range(BLOCK_COUNT)
    ]
    groups = [[network.head, get_module("pooler")], *blocks, [get_module("embeddings")]]
    return [
        {
            "params": list(nn.ModuleList(modules).parameters()),
            "lr": middle_learning_rate * LEARNING_RATE_DIVISOR ** (2 - depth),
            "unfreeze_at": depth * UNFREEZE_INTERVAL,
        }
        for depth, modules in enumerate(groups)
    ]
