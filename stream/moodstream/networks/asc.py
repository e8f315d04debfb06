"""Amobee's system (Rozental and Fleischer 2018): 36 GRU and CNN sub-models, and heads on their features."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from moodstream.bundle.schema import EMOTIONS, INTENSITIES, SCALES, SCORE_MEAN, SCORE_STD, SENTIMENTS
from moodstream.networks.pooled_filters import PooledFilters
from moodstream.text.asc import CHANNELS, CLEANINGS, FEATURE_RESOLUTION, FEATURES, TAGS

EMBEDDINGS = {
    "w2v_200": ("word2vec", "simple"),
    "w2v_150": ("word2vec", "complex"),
    "ft_200": ("fasttext", "simple"),
    "ft_150": ("fasttext", "complex"),
}
CLASSIFIERS = ("general", *INTENSITIES)
REGRESSIONS = (*SCALES, "translated_valence")
MAX_FILTER_WIDTH = 6
DROPOUT = 0.3


@dataclass(frozen=True)
class AscConfig:
    """The field names are keys of a bundle's `CONFIG_FILE`."""

    vocabularies: Sequence[int] = (24_000, 20_000)
    word_widths: Sequence[int] = (200, 150)
    """These two are in the order of CLEANINGS."""
    tag: int = 8
    state: int = 200
    filters: int = 100
    part_hidden: int = 30
    distant_hidden: int = 15
    hidden: int = 25
    emotions_hidden: int = 100
    voters: int = 300

    def get_word_width(self, embedding: str) -> int:
        return self.word_widths[CLEANINGS.index(EMBEDDINGS[embedding][1])]

    def get_feature_groups(self) -> dict[str, int]:
        """The heads' inputs in order, with their widths."""
        return (
            {f"ASC_{name}": self.hidden for name in CLASSIFIERS}
            | {f"{embedding}_{emotion}": self.distant_hidden for emotion in INTENSITIES for embedding in EMBEDDINGS}
            | dict.fromkeys(FEATURES, 1)
        )


class SubModel(nn.Module):
    def __init__(self, config: AscConfig, embedding: str, hidden: int) -> None:
        super().__init__()
        cleaning, width = EMBEDDINGS[embedding][1], config.get_word_width(embedding)
        self.channel = CHANNELS.index((cleaning, "word"))
        self.words = nn.Embedding(config.vocabularies[CLEANINGS.index(cleaning)], width, padding_idx=0)
        self.tags = nn.Embedding(len(TAGS) + 1, config.tag, padding_idx=0)
        # A bidirectional GRU would read the padding first, so the second one gets each post reversed.
        self.forwards, self.backwards = (nn.GRU(width + config.tag, config.state) for _ in range(2))
        self.filters = PooledFilters(2 * config.state, config.filters, MAX_FILTER_WIDTH)
        self.dropout = nn.Dropout(DROPOUT)
        self.hidden = nn.Linear(MAX_FILTER_WIDTH * config.filters, hidden)

    def forward(self, ids: Tensor) -> Tensor:
        """`ids` has shape (words, posts, `CHANNELS`)."""
        words, tags = ids[:, :, self.channel], ids[:, :, self.channel + 1]
        mask, positions = words != 0, torch.arange(ids.shape[0], device=ids.device)[:, None]
        reversed_positions = torch.where(mask, mask.sum(0) - 1 - positions, positions)
        vectors = self.dropout(torch.cat([self.words(words), self.tags(tags)], 2))
        backwards = _gather_steps(
            _run_gru(self.backwards, _gather_steps(vectors, reversed_positions)), reversed_positions
        )
        pooled = self.filters(torch.cat([_run_gru(self.forwards, vectors), backwards], 2), mask)
        hidden: Tensor = self.hidden(self.dropout(pooled)).tanh()
        return hidden


def _run_gru(gru: nn.GRU, vectors: Tensor) -> Tensor:
    if not torch.onnx.is_in_onnx_export():
        with torch.autocast("cuda", enabled=False):  # or cuDNN may train in fp16, where the gradients underflow
            states: Tensor = gru(vectors)[0]
        return states
    # The exporter would trace a loop for each of the 72 GRUs. ONNX has the operator, with two gates swapped.
    size = gru.hidden_size
    gate_order = torch.tensor([*range(size, 2 * size), *range(size), *range(2 * size, 3 * size)])
    inputs, recurrent, *biases = (gates.index_select(0, gate_order)[None] for gates in gru.parameters())
    return torch.onnx.ops.symbolic(
        "GRU",
        (vectors, inputs, recurrent, torch.cat(biases, 1)),
        {"hidden_size": size, "linear_before_reset": 1},
        dtype=vectors.dtype,
        shape=(vectors.shape[0], 1, vectors.shape[1], size),
    ).squeeze(1)


def _gather_steps(values: Tensor, indices: Tensor) -> Tensor:
    post_count = indices.shape[1]
    return functional.embedding(
        indices * post_count + torch.arange(post_count, device=indices.device), values.flatten(0, 1)
    )


class Classifier(nn.Module):
    """The four-part ASC, up to its last hidden layer."""

    def __init__(self, config: AscConfig) -> None:
        super().__init__()
        self.parts = nn.ModuleDict({name: SubModel(config, name, config.part_hidden) for name in EMBEDDINGS})
        self.hidden = nn.Linear(len(EMBEDDINGS) * config.part_hidden, config.hidden)

    def forward(self, ids: Tensor) -> Tensor:
        hidden: Tensor = self.hidden(torch.cat([part(ids) for part in self.parts.values()], 1)).tanh()
        return hidden


def compute_soft_vote(logits: Tensor, voter_count: int) -> Tensor:
    """Returns each task's score, from 0 to 1. The columns of `logits` are ordered by task, label and voter."""
    votes = torch.unflatten(logits, 1, (-1, len(SENTIMENTS), voter_count)).softmax(2)
    probabilities = votes.sum(3) / voter_count  # TensorRT can't read what `mean` exports
    return (probabilities[:, :, 2] - probabilities[:, :, 0]) / 2 + 0.5


class EmotionsHead(nn.Module):
    def __init__(self, features: int, config: AscConfig) -> None:
        super().__init__()
        self.hidden = nn.Linear(features, config.emotions_hidden)
        self.votes = nn.Linear(config.emotions_hidden, config.voters * len(EMOTIONS))

    def forward(self, features: Tensor) -> Tensor:
        votes: Tensor = self.votes(self.hidden(features).tanh()).unflatten(1, (-1, len(EMOTIONS))).sigmoid()
        return votes.sum(1) / votes.shape[1]


class Heads(nn.Module):
    """Each task's feature selection and standardisation is folded into its first layer."""

    def __init__(self, config: AscConfig) -> None:
        super().__init__()
        features, self._voter_count = sum(config.get_feature_groups().values()), config.voters
        self.sentiment = nn.Linear(config.hidden, len(SENTIMENTS))
        self.votes = nn.Linear(features, len(REGRESSIONS) * config.voters * len(SENTIMENTS))
        self.emotions = EmotionsHead(features, config)

    def forward(self, features: Tensor) -> Tensor:
        """Returns the standard heads' columns, then the valence of a translated post."""
        scales = (compute_soft_vote(self.votes(features), self._voter_count) - SCORE_MEAN) / SCORE_STD
        probabilities = self.emotions(features).clamp(0.02, 0.98)  # a logit near 0 or 1 would magnify any rounding
        sentiment = self.sentiment(features[:, : self.sentiment.in_features])
        return torch.cat([sentiment, scales[:, :-1], (probabilities / (1 - probabilities)).log(), scales[:, -1:]], 1)


class AscNetwork(nn.Module):
    def __init__(self, config: AscConfig) -> None:
        super().__init__()
        self.classifiers = nn.ModuleDict({name: Classifier(config) for name in CLASSIFIERS})
        self.distant = nn.ModuleDict(
            {
                f"{embedding}_{emotion}": SubModel(config, embedding, config.distant_hidden)
                for emotion in INTENSITIES
                for embedding in EMBEDDINGS
            }
        )
        self.head = Heads(config)

    def forward(self, tokens: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.extract_features(tokens))
        return outputs

    def extract_features(self, tokens: Tensor) -> Tensor:
        ids = tokens[:, len(FEATURES) :].reshape(tokens.shape[0], -1, len(CHANNELS)).transpose(0, 1)
        hidden_states = torch.cat([part(ids) for part in (*self.classifiers.values(), *self.distant.values())], 1)
        return torch.cat([hidden_states.float(), tokens[:, : len(FEATURES)].float() / FEATURE_RESOLUTION], 1)
