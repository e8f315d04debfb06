"""The compact network in int8, for the CPU engine. Scales are fixed, so a post's scores never depend on its batch.

ONNX Runtime's own quantiser gives the same numbers, in a slower graph.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import torch
from torch import Tensor, nn

from moodstream.engines.base import Tokens
from moodstream.networks.compact import EVIDENCE_RESOLUTION, CompactNetwork, SentimentTrunk
from moodstream_build.export.graphs import write_graph

_MAX_WORD_VALUE, _MAX_STATE_VALUE = 127, 255
_MAX_WEIGHT_VALUE = 64  # the most that AVX2 multiplies without overflow
_EVIDENCE_ZERO_POINT = 128
_MIN_SCALE = 1e-8  # for a layer that never fires

type Quantization = tuple[Tensor, Tensor]
"""A scale and a zero point."""


def _compute_quantization(
    max_value: Tensor, min_value: float = 0.0, max_quantized: int = _MAX_STATE_VALUE
) -> Quantization:
    scale = ((max_value - min_value) / max_quantized).clamp(min=_MIN_SCALE)
    return scale, (-min_value / scale).round().to(torch.uint8)


def _call_operator(name: str, inputs: Sequence[Tensor], shape: Sequence[int], **attributes: Any) -> Tensor:
    return torch.onnx.ops.symbolic(
        f"com.microsoft::{name}", inputs, attributes, dtype=torch.uint8, shape=shape, version=1
    )


class Int8Convolution(nn.Module):
    """With its ReLU, since the output has no value below 0."""

    def __init__(self, convolution: Any, input_quantization: Quantization, output_quantization: Quantization) -> None:
        super().__init__()
        scales = (convolution.weight.abs().amax((1, 2, 3)) / _MAX_WEIGHT_VALUE).clamp(min=_MIN_SCALE)
        self.quantized_weights = nn.Buffer((convolution.weight / scales[:, None, None, None]).round().to(torch.int8))
        self.scales, self.bias = (
            nn.Buffer(scales),
            nn.Buffer((convolution.bias / (input_quantization[0] * scales)).round().int()),
        )
        self.input_quantization, self.output_quantization = input_quantization, output_quantization
        self._layout = {"channels_last": 1, "dilations": convolution.dilation, "pads": convolution.padding * 2}

    def forward(self, image: Tensor) -> Tensor:
        weights = (self.quantized_weights, self.scales, torch.tensor(0, dtype=torch.int8))
        inputs = (image, *self.input_quantization, *weights, *self.output_quantization, self.bias)
        return _call_operator("QLinearConv", inputs, (*image.shape[:-1], len(self.scales)), **self._layout)


class Int8Trunk(SentimentTrunk):
    def __init__(self, trunk: SentimentTrunk, words: Quantization, activations: Tensor) -> None:
        """`activations` has each convolution's outputs for some tokens."""
        nn.Module.__init__(self)
        outputs, self._sums = (
            list(map(_compute_quantization, values.amax((1, 2)))) for values in (activations, activations.cumsum(0))
        )
        self.convolutions = nn.ModuleList(map(Int8Convolution, trunk.convolutions, [words, *self._sums], outputs))
        self.hidden, self.target_id = trunk.hidden, trunk.target_id

    def convolve(self, words: Tensor, attention_mask: Tensor) -> Tensor:
        """The batch is one image, with a row for each post, which spares the kernel a start for each."""
        mask = (attention_mask.to(torch.uint8) * _MAX_STATE_VALUE)[:, :, None]
        first, *others = cast(Sequence[Int8Convolution], self.convolutions)
        states: Tensor = first(words[None]).minimum(mask)
        for convolution, total in zip(others, self._sums[1:], strict=True):
            activations = convolution(states).minimum(mask)
            terms = (states, *convolution.input_quantization, activations, *convolution.output_quantization, *total)
            states = _call_operator("QLinearAdd", terms, activations.shape)
        return states.squeeze(0).float()

    def pool(self, states: Tensor, tokens: Tensor) -> Tensor:
        return super().pool(states, tokens) * self._sums[-1][0]


class Int8Network(nn.Module):
    """A token's word vector and language evidence share one row, since a lookup costs more than its bytes."""

    def __init__(self, network: CompactNetwork, activations: Tensor) -> None:
        super().__init__()
        words = network.words.weight
        quantization = scale, zero_point = _compute_quantization(words.max(), words.min().item(), _MAX_WORD_VALUE)
        columns = [((words / scale).round() + zero_point).clamp(0, _MAX_WORD_VALUE)]
        self.config, self.head = network.config, network.head
        self.trunk = Int8Trunk(network.trunk, quantization, activations)
        if self.config.target_id is None:
            self.judge = network.judge
            columns.append((network.evidence.weight * EVIDENCE_RESOLUTION).round() + _EVIDENCE_ZERO_POINT)
        self.table = nn.Buffer(torch.cat(columns, 1).clamp(0, _MAX_STATE_VALUE).to(torch.uint8))

    def forward(self, tokens: Tensor) -> Tensor:
        rows, word_width = nn.functional.embedding(tokens, self.table), self.config.word
        if self.config.target_id is not None:
            outputs: Tensor = self.head(self.trunk(rows, tokens))
            return outputs
        evidence = rows[:, :, word_width:].float().sum(1) - _EVIDENCE_ZERO_POINT * tokens.shape[1]
        outputs = self.head(self.trunk(rows[:, :, :word_width], tokens))
        return torch.cat([outputs, self.judge(evidence / EVIDENCE_RESOLUTION)], 1)


@torch.no_grad()
def write_int8_graph(samples: Sequence[Tokens], network: Any, example: Tensor, path: Path) -> None:
    """`samples` set the scales, and have no padding."""
    trunk, recorded = network.trunk, []
    for convolution in trunk.convolutions:
        convolution.register_forward_hook(
            lambda _, __, activations: recorded.append(activations.relu().movedim(1, -1).flatten(0, 2))
        )
    for tokens in samples:
        network(torch.from_numpy(tokens))
    depth = len(trunk.convolutions)
    activations = torch.stack([torch.cat(recorded[layer::depth]) for layer in range(depth)])
    write_graph(Int8Network(network, activations).eval(), example, path)
