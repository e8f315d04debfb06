"""Convolutions over a post's states, with max pooling."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class PooledFilters(nn.ModuleList):
    """`filters_per_width` filters of each width from 1 to `max_width`."""

    def __init__(self, input_width: int, filters_per_width: int, max_width: int) -> None:
        super().__init__(nn.Linear(input_width * width, filters_per_width) for width in range(1, max_width + 1))
        self._input_width = input_width

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """`states` has shape (words, posts, `input_width`). Padding acts as zeros, and no filter starts on it."""
        mask = mask[:, :, None].to(states.dtype)
        states = functional.pad(states * mask, (0, 0, 0, 0, 0, len(self) - 1))
        # For each offset in a window, the weights of the filters that are wide enough to include it.
        weights = [torch.unflatten(layer.get_parameter("weight"), 1, (-1, self._input_width)) for layer in self]
        taps = [torch.cat([weight[:, offset] for weight in weights[offset:]]) for offset in range(len(self))]
        bias = torch.cat([layer.get_parameter("bias") for layer in self])
        if torch.is_grad_enabled() and self.training and not states.is_cuda:
            maxima: Tensor = _MaxPooledConvolution.apply(states, mask, *taps)
        else:
            maxima = _convolve(states, mask, taps).amax(0)
        return (maxima + bias).relu() * mask[0]


def _convolve(states: Tensor, mask: Tensor, taps: list[Tensor]) -> Tensor:
    """The convolution as matrix products over the whole batch, which every engine runs faster."""
    word_count, responses = mask.shape[0], (mask - 1) * 1e4
    for offset, tap in enumerate(taps):
        tap_responses = functional.linear(states[offset : offset + word_count], tap)
        responses = responses + functional.pad(tap_responses, (len(taps[0]) - len(tap), 0))
    return responses


class _MaxPooledConvolution(torch.autograd.Function):
    """Only a filter's maximal window has a gradient. Skipping the others makes a training step on a CPU much faster."""

    @staticmethod
    def forward(context: Any, states: Tensor, mask: Tensor, *taps: Tensor) -> Tensor:
        maxima, starts = _convolve(states, mask, [*taps]).max(0)
        context.save_for_backward(states, starts, *taps)
        return maxima

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        states, starts, *taps = context.saved_tensors
        post_count, rows = states.shape[1], states.flatten(0, 1).float()
        start_rows = (starts * post_count + torch.arange(post_count)[:, None]).T
        # For each tap and post: the row of `states` that the tap read, and the gradient of its output.
        input_rows = torch.cat([start_rows[-len(tap) :] + offset * post_count for offset, tap in enumerate(taps)])
        output_gradients = torch.cat([gradients[0].float().T[-len(tap) :] for tap in taps])
        tap_gradients = functional.embedding_bag(input_rows, rows, mode="sum", per_sample_weights=output_gradients)
        sorted_rows, order = input_rows.flatten().sort(stable=True)
        bag_offsets = torch.searchsorted(sorted_rows, torch.arange(len(rows)))
        state_gradients = functional.embedding_bag(
            order // post_count,
            torch.cat(taps),
            bag_offsets,
            mode="sum",
            per_sample_weights=output_gradients.flatten()[order],
        )
        return state_gradients.view_as(states), None, *torch.split(tap_gradients, [len(tap) for tap in taps])
