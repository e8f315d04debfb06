"""Static int8 quantization of a BERT's linear layers, after SmoothQuant (Xiao et al. 2023).

A few input channels of each layer have much larger magnitudes than the rest, so part of their scale is moved into
the weights.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from moodstream.inference.batching import split_micro_batches
from moodstream.text.tokenizers import Tokenizer
from moodstream_build.export.graphs import FP32_OPSET, write_graph
from moodstream_build.training.sampling import sample_evenly

SMOOTHING = 0.75
_MAX_CALIBRATION_TEXTS = 300
_MAX_QUANTIZED_WEIGHT = 63  # 7-bit weights, which AVX2 multiplies without overflow


class Int8Linear(nn.Module):
    """Only for export. `minimum`, `maximum` and `mean` are statistics of each input channel."""

    def __init__(self, linear: nn.Linear, minimum: Tensor, maximum: Tensor, mean: Tensor) -> None:
        super().__init__()
        magnitudes = torch.maximum(-minimum, maximum).clamp(min=1e-3)
        divisors = magnitudes**SMOOTHING / linear.weight.abs().amax(0).clamp(min=1e-3) ** (1 - SMOOTHING)
        low, high = (minimum / divisors).min().clamp(max=0), (maximum / divisors).max().clamp(min=0)
        weights = (linear.weight * divisors).T
        self.smoothing_factors, self.scale = nn.Buffer(1 / divisors), nn.Buffer((high - low) / 255)
        self.zero_point = nn.Buffer((-low / self.scale).round().to(torch.uint8))
        self.weight_scales = nn.Buffer(weights.abs().amax(0).clamp(min=1e-8) / _MAX_QUANTIZED_WEIGHT)
        self.quantized_weights = nn.Buffer((weights / self.weight_scales).round().to(torch.int8).contiguous())
        # The weights' rounding error at the mean input is the same for every post, so the bias corrects it.
        rounding_error = weights - self.quantized_weights * self.weight_scales
        self.corrected_bias = nn.Buffer(linear.bias + mean / divisors @ rounding_error)

    def forward(self, states: Tensor) -> Tensor:
        quantized_states = torch.onnx.ops.symbolic(
            "QuantizeLinear",
            (states * self.smoothing_factors, self.scale, self.zero_point),
            dtype=torch.uint8,
            shape=states.shape,
            version=FP32_OPSET,
        )
        scales = (self.scale, self.weight_scales)
        return torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (quantized_states, self.quantized_weights, *scales, self.zero_point, None, self.corrected_bias),
            dtype=torch.float32,
            shape=(*states.shape[:-1], len(self.corrected_bias)),
            version=1,
        )


@torch.no_grad()
def write_int8_graph(
    tokenizer: Tokenizer,
    texts: Sequence[str],
    max_sequence_length: int,
    network: nn.Module,
    example: Tensor,
    path: Path,
) -> None:
    """Calibrates the activation scales on a sample of `texts`."""
    rows = tokenizer.encode(sample_evenly(texts, _MAX_CALIBRATION_TEXTS))
    batches = split_micro_batches(rows, tokenizer.dtype, max_sequence_length, 1024, max_padding_tokens=0).tokens
    layers = network.get_submodule("encoder.encoder.layer")
    linears = {name: module for name, module in layers.named_modules() if isinstance(module, nn.Linear)}
    statistics: dict[nn.Module, list[Tensor]] = {linear: [] for linear in linears.values()}

    def record_statistics(linear: nn.Module, inputs: tuple[Tensor]) -> None:
        states = inputs[0].flatten(0, 1)
        statistics[linear].append(torch.stack([*states.aminmax(dim=0), states.mean(0)]))

    for linear in linears.values():
        linear.register_forward_pre_hook(record_statistics)
    for tokens in batches:
        network(torch.from_numpy(tokens))
    token_counts = torch.tensor([tokens.size for tokens in batches])
    for name, linear in linears.items():
        minima, maxima, means = torch.stack(statistics[linear], 1)
        mean = token_counts / token_counts.sum() @ means
        layers.set_submodule(name, Int8Linear(linear, minima.amin(0), maxima.amax(0), mean))
    write_graph(network, example, path)
