"""A transformer network's forward pass over packed rows (see `packing.py`)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from moodstream.engines.gpu.packing import SEGMENT_SHIFT, SEGMENTS_PER_ROW
from moodstream.networks.transformer import ClassifierNetwork, TeacherNetwork

_MASKED_SCORE = -1e4  # zeroes an attention weight, and is far from fp16's limit


class PackedTransformer:
    """Shares the weights of `network`, which must already have its final device and dtype."""

    def __init__(self, network: Any) -> None:
        self._network, self._encoder = network, network.encoder
        self._layers = [_FusedLayer(layer) for layer in self._encoder.encoder.layer]
        # RoBERTa numbers positions from one past its padding id.
        self._first_position = getattr(self._encoder.embeddings, "padding_idx", -1) + 1
        self._project_embeddings = getattr(self._encoder, "embeddings_project", nn.Identity())  # ELECTRA's

    def __call__(self, tokens: Tensor) -> Tensor:
        """Returns, for each row, the outputs of its `SEGMENTS_PER_ROW` segments side by side."""
        is_token = tokens != 0
        segments = (tokens >> SEGMENT_SHIFT).where(is_token, -1)
        same_segment = segments[:, :, None] == segments[:, None, :]
        positions = same_segment.tril(-1).sum(2) * is_token
        token_ids = ((tokens & ((1 << SEGMENT_SHIFT) - 1)) - 1).clamp(min=0)
        states = self._encoder.embeddings(input_ids=token_ids, position_ids=positions + self._first_position)
        states = self._project_embeddings(states)
        attention_bias = (~same_segment)[:, None].to(states.dtype) * _MASKED_SCORE
        # Shape (rows, segments, columns).
        membership = segments[:, None, :] == torch.arange(SEGMENTS_PER_ROW, device=tokens.device)[:, None]

        *lower_layers, last_layer = self._layers
        for layer in lower_layers:
            states = layer.feed_forward(layer.attend(states, attention_bias), states)
        context = last_layer.attend(states, attention_bias)
        if isinstance(self._network, TeacherNetwork):
            outputs: Tensor = self._network.head(_pool_mean(last_layer.feed_forward(context, states), membership))
            return outputs.reshape(len(tokens), -1)
        # The other heads read only each post's first token, here as a sequence of length 1.
        selector = (membership & (positions == 0)[:, None, :]).to(states.dtype)
        first_states = last_layer.feed_forward(*((selector @ x).flatten(0, 1)[:, None] for x in (context, states)))
        if isinstance(self._network, ClassifierNetwork):
            outputs = self._network.head(first_states[:, 0].float())
        else:
            logits = self._network.head(self._encoder.pooler(first_states).float())
            outputs = torch.cat([logits, self._network.judge(_pool_mean(states, membership))], 1)
        return outputs.reshape(len(tokens), -1)


def _pool_mean(states: Tensor, membership: Tensor) -> Tensor:
    weights = membership / membership.sum(2, keepdim=True).clamp(min=1)
    return (weights @ states.float()).flatten(0, 1)


class _FusedLayer:
    """A BERT or RoBERTa layer whose query, key and value projections are one matrix product."""

    def __init__(self, layer: Any) -> None:
        attention = layer.attention.self
        projections: list[nn.Linear] = [attention.query, attention.key, attention.value]
        self._layer, self._head_count = layer, attention.num_attention_heads
        self._weight = torch.cat([projection.weight.detach() for projection in projections])
        self._bias = torch.cat([projection.bias.detach() for projection in projections])

    def attend(self, states: Tensor, attention_bias: Tensor) -> Tensor:
        projected = functional.linear(states, self._weight, self._bias)
        query, key, value = torch.unflatten(projected, 2, (3, self._head_count, -1)).permute(2, 0, 3, 1, 4)
        return functional.scaled_dot_product_attention(query, key, value, attention_bias).transpose(1, 2).flatten(2)

    def feed_forward(self, context: Tensor, residual: Tensor) -> Tensor:
        states = self._layer.attention.output(context, residual)
        outputs: Tensor = self._layer.output(self._layer.intermediate(states), states)
        return outputs
