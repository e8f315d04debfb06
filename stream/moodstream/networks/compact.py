"""The compact model: word vectors, dilated convolutions and pooling, with a small language classifier."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from moodstream.bundle.schema import OUTPUT_WIDTH, SENTIMENTS

EVIDENCE_RESOLUTION = 64  # evidence is a multiple of its inverse, so sums are exact in any order


@dataclass(frozen=True)
class CompactConfig:
    """The field names are keys of a bundle's config file, and the defaults are those of bundle format 1."""

    vocabulary: int = 50_000
    word: int = 96
    width: int = 96
    dilations: tuple[int, ...] = (1, 2)
    hidden: int = 192
    evidence_width: int = 8
    language_classes: int = 4
    target_id: int | None = None
    """If set, the network only gives the sentiment toward the token with this id."""


class SentimentTrunk(nn.Module):
    def __init__(self, config: CompactConfig) -> None:
        super().__init__()
        input_widths = [config.word, *[config.width] * (len(config.dilations) - 1)]
        self.convolutions = nn.ModuleList(
            nn.Conv2d(width, config.width, (1, 3), padding=(0, dilation), dilation=(1, dilation))
            for width, dilation in zip(input_widths, config.dilations, strict=True)
        )
        self.hidden = nn.Linear(2 * config.width, config.hidden)
        self.target_id = config.target_id

    def forward(self, words: Tensor, tokens: Tensor) -> Tensor:
        hidden: Tensor = self.hidden(self.pool(self.convolve(words, tokens != 0), tokens)).relu()
        return hidden

    def convolve(self, words: Tensor, attention_mask: Tensor) -> Tensor:
        """Padding's word vector is zero, and each layer zeroes it again, so it acts as the end of the post does."""
        states, mask = words.unsqueeze(1).permute(0, 3, 1, 2), attention_mask[:, None, None, :].to(words.dtype)
        for depth, convolution in enumerate(self.convolutions):
            activations = convolution(states).relu() * mask
            states = states + activations if depth else activations
        return states.permute(0, 2, 3, 1).squeeze(1)

    def pool(self, states: Tensor, tokens: Tensor) -> Tensor:
        """The maximum over the post, and the mean over the post or over the target's mentions."""
        mask = tokens != 0 if self.target_id is None else tokens == self.target_id
        selected = states if self.target_id is None else states * mask.unsqueeze(2)
        mean = selected.float().sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
        return torch.cat([states.amax(1), mean.to(states.dtype)], 1)


class LanguageClassifier(nn.Module):
    """Classifies the evidence summed over a post's tokens. The first column counts the words."""

    def __init__(self, config: CompactConfig) -> None:
        super().__init__()
        hidden_width = 4 * config.evidence_width
        self.layers = nn.Sequential(
            nn.Linear(2 * config.evidence_width, hidden_width),
            nn.ReLU(),
            nn.Linear(hidden_width, config.language_classes),
        )

    def forward(self, evidence: Tensor) -> Tensor:
        word_count = evidence[:, :1] + 1
        logits: Tensor = self.layers(torch.cat([evidence / word_count, (evidence / 4).tanh()], 1))
        return logits


class CompactNetwork(nn.Module):
    """Attribute names are keys of a bundle's weights."""

    def __init__(self, config: CompactConfig) -> None:
        super().__init__()
        self.config = config
        self.words = nn.Embedding(config.vocabulary, config.word, padding_idx=0)
        self.trunk = SentimentTrunk(config)
        self.head = nn.Linear(config.hidden, OUTPUT_WIDTH if config.target_id is None else len(SENTIMENTS))
        if config.target_id is None:
            self.evidence = nn.Embedding(config.vocabulary, config.evidence_width, padding_idx=0)
            self.judge = LanguageClassifier(config)

    def forward(self, tokens: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.trunk(self.words(tokens), tokens).float())
        if self.config.target_id is not None:
            return outputs
        return torch.cat([outputs, self.judge(self.evidence(tokens).float().sum(1))], 1)
