"""The networks that are built on a pretrained encoder. Their tokens are its ids plus one, and 0 is padding."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from moodstream.bundle.schema import OUTPUT_WIDTH, SENTIMENTS

_MASK_BIAS = -1e4  # makes an attention weight zero, without overflowing fp16
_UNMAPPED_LOGIT_BIAS = -30.0  # makes a probability zero
_DROPOUT = 0.1


class EncoderNetwork(nn.Module):
    def __init__(self, encoder: PreTrainedModel) -> None:
        super().__init__()
        self.encoder = encoder

    def run_encoder(self, tokens: Tensor, **options: bool) -> Any:
        attention_mask = tokens != 0
        ids = (tokens - 1).where(attention_mask, self.encoder.config.pad_token_id)
        attention_bias = (~attention_mask)[:, None, None, :].to(self.encoder.dtype) * _MASK_BIAS
        return self.encoder(input_ids=ids, attention_mask=attention_bias, **options)

    def prune_last_layer(self) -> None:
        """Makes the last layer drop all tokens but the first after attention, for a head that reads only that one."""
        *_, last_layer = self.encoder.get_submodule("encoder.layer").children()
        last_layer.get_submodule("attention.output").register_forward_pre_hook(
            lambda _, inputs: tuple(states[:, :1] for states in inputs)
        )


def _pool_mean(states: Tensor, tokens: Tensor) -> Tensor:
    attention_mask = tokens != 0
    weights = attention_mask / attention_mask.sum(1, keepdim=True).clamp(min=1)
    return (states.float() * weights.unsqueeze(2)).sum(1)


def get_encoder_options(architecture: str, on_gpu: bool) -> dict[str, Any]:
    """Eager attention is faster on a CPU at a tweet's length, and exports as standard operators."""
    if on_gpu:
        torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles a plan for every shape of batch
    return {"add_pooling_layer": architecture == "codemixed", "attn_implementation": "sdpa" if on_gpu else "eager"}


class TeacherNetwork(EncoderNetwork):
    """Mean-pooled, with one linear layer for every task."""

    def __init__(self, encoder: PreTrainedModel, output_width: int = OUTPUT_WIDTH) -> None:
        super().__init__(encoder)
        self.head = nn.Linear(encoder.config.hidden_size, output_width)

    def compute_mean_state(self, tokens: Tensor) -> Tensor:
        return _pool_mean(self.run_encoder(tokens).last_hidden_state, tokens)

    def forward(self, tokens: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.compute_mean_state(tokens))
        return outputs


class CodeMixedNetwork(EncoderNetwork):
    """Palomino and Ochoa's: a three-way layer in place of BERT's last. A fourth column is above 0 for its language."""

    def __init__(self, encoder: PreTrainedModel) -> None:
        super().__init__(encoder)
        self.head = nn.Linear(encoder.config.hidden_size, len(SENTIMENTS))
        self.judge = nn.Linear(encoder.config.hidden_size, 1)
        nn.init.zeros_(self.judge.weight)
        self.prune_last_layer()

    def compute_first_and_mean(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The pooler's output, and the mean of the states that go into the last layer."""
        result = self.run_encoder(tokens, output_hidden_states=True)
        return result.pooler_output.float(), _pool_mean(result.hidden_states[-2], tokens)

    def forward(self, tokens: Tensor) -> Tensor:
        first, mean = self.compute_first_and_mean(tokens)
        return torch.cat([self.head(functional.dropout(first, _DROPOUT, self.training)), self.judge(mean)], 1)


class ClassifierHead(nn.Module):
    """An imported model's two-layer head, followed by the mapping of its labels to sentiments.

    A sentiment's logit is the maximum of its labels' logits, so the top sentiment is that of the top label.
    """

    def __init__(self, hidden_size: int, activation: str, label_sentiments: Sequence[str]) -> None:
        super().__init__()
        self.dense = nn.Linear(hidden_size, hidden_size)
        self.activation = {"tanh": nn.Tanh, "relu": nn.ReLU, "gelu": nn.GELU}[activation]()
        self.classifier = nn.Linear(hidden_size, len(label_sentiments))
        is_unmapped = torch.tensor([[mapped != sentiment for mapped in label_sentiments] for sentiment in SENTIMENTS])
        self.mapping_bias = nn.Buffer(is_unmapped * _UNMAPPED_LOGIT_BIAS)

    def forward(self, states: Tensor) -> Tensor:
        logits: Tensor = self.classifier(self.activation(self.dense(states)))
        return (logits.unsqueeze(1) + self.mapping_bias).amax(2)


class ClassifierNetwork(EncoderNetwork):
    """A sequence classifier from `moodstream import`. Its output is a logit for each sentiment."""

    def __init__(self, encoder: PreTrainedModel, activation: str, label_sentiments: Sequence[str]) -> None:
        super().__init__(encoder)
        self.head = ClassifierHead(encoder.config.hidden_size, activation, label_sentiments)
        self.prune_last_layer()

    def forward(self, tokens: Tensor) -> Tensor:
        logits: Tensor = self.head(self.run_encoder(tokens).last_hidden_state[:, 0].float())
        return logits
