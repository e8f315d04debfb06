"""Trains a compact network on teachers' labels and on gold or rule labels together."""

import random
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from moodstream.bundle.schema import OUTPUT_WIDTH
from moodstream.networks.compact import CompactConfig, CompactNetwork
from moodstream.text.vocabulary import WordTokenizer
from moodstream_build.compact.recipe import StudentRecipe
from moodstream_build.compact.variations import add_noise
from moodstream_build.datasets.examples import compute_prior_offsets
from moodstream_build.training.device import DEVICE, to_device
from moodstream_build.training.labelled_sets import LabelledSet
from moodstream_build.training.loop import fit
from moodstream_build.training.losses import compute_distillation_loss, compute_gold_loss, compute_sentiment_loss
from moodstream_build.training.sampling import Rows, batch_by_length, sample_rows

_MAX_TRAINING_LENGTH = 64
_MIN_STEPS = 300  # for a small custom set
_NOISE_RATE = 0.12


class _Student(nn.Module):
    """In training, a word's vector is a projection of its features plus a residual.

    The projection is shared, so a word that the labelled texts lack still gets a useful vector.
    """

    def __init__(self, network: CompactNetwork, word_features: NDArray[np.floating], dropout: float) -> None:
        super().__init__()
        self.words, self.trunk, self.head = network.words, network.trunk, network.head
        self.features = nn.Buffer(torch.from_numpy(word_features).float(), persistent=False)
        self.projection = nn.Linear(word_features.shape[1], self.words.embedding_dim, bias=False)
        self._dropout = dropout

    def compute_word_vectors(self, ids: Tensor) -> Tensor:
        vectors: Tensor = (self.projection(self.features[ids]) + self.words(ids)) * (ids != 0).unsqueeze(-1)
        return vectors

    def forward(self, tokens: Tensor) -> Tensor:
        ids, inverse = torch.unique(tokens, return_inverse=True)
        vectors = functional.dropout(self.compute_word_vectors(ids), self._dropout, self.training)
        outputs: Tensor = self.head(self.trunk(functional.embedding(inverse, vectors), tokens)).float()
        return outputs


class _TokenRows:
    """Tokenized texts in one flat array, from which a batch is gathered without a Python loop."""

    def __init__(self, tokenizer: WordTokenizer, sets: Sequence[LabelledSet]) -> None:
        generator, sizes, parts = random.Random(0), list[int](), list[bytes]()
        for labelled in sets:
            texts = [
                add_noise(text, generator) if generator.random() < _NOISE_RATE else text for text in labelled.texts
            ]
            rows = tokenizer.encode(texts)
            sizes += map(len, rows)
            parts.append(b"".join(rows))
        lengths = np.array(sizes) // tokenizer.dtype.itemsize
        self._tokens, self._starts = np.frombuffer(b"".join(parts), tokenizer.dtype), lengths.cumsum() - lengths
        self.lengths = np.minimum(lengths, _MAX_TRAINING_LENGTH)

    def gather(self, rows: Rows) -> Tensor:
        lengths = self.lengths[rows, None]
        positions = np.arange(max(int(lengths.max()), 1))
        tokens = self._tokens.take(self._starts[rows, None] + positions, mode="clip") * (positions < lengths)
        return to_device(tokens.astype(np.int32))


def create_student(config: CompactConfig) -> CompactNetwork:
    torch.manual_seed(0)
    network = CompactNetwork(config)
    nn.init.normal_(network.words.weight, std=0.02)
    if config.target_id is None:
        nn.init.zeros_(network.evidence.weight)  # it may stay untrained, and a random word count could be -1
    return network


def train_student(
    network: CompactNetwork,
    tokenizer: WordTokenizer,
    word_features: NDArray[np.floating],
    teacher_sets: Sequence[LabelledSet],
    gold_sets: Sequence[LabelledSet],
    recipe: StudentRecipe,
    checkpoint: Path,
) -> None:
    sets = [*teacher_sets, *gold_sets]
    tokens, targets = _TokenRows(tokenizer, sets), np.concatenate([labelled.targets for labelled in sets])
    gold_start = sum(len(labelled.texts) for labelled in teacher_sets)
    offsets = np.concatenate([compute_prior_offsets(labelled.targets.astype(np.float32)) for labelled in gold_sets])

    generator, batches = np.random.default_rng(0), list[Rows]()
    for epoch in count():
        if epoch >= recipe.epochs and len(batches) >= _MIN_STEPS:
            break
        rows = np.concatenate(sample_rows([(len(labelled.texts), labelled.passes) for labelled in sets], generator))
        batches += batch_by_length(rows, tokens.lengths, recipe.batch_size, generator)

    student = _Student(network, word_features, recipe.word_dropout).to(DEVICE)

    def compute_loss(rows: Rows) -> Tensor:
        rows = np.sort(rows)
        split = int(np.searchsorted(rows, gold_start))
        outputs, expected = student(tokens.gather(rows)), to_device(targets[rows].astype(np.float32))
        loss = recipe.sentiment_weight * compute_sentiment_loss(outputs[:split], expected[:split])
        if outputs.shape[1] == OUTPUT_WIDTH:
            loss += compute_distillation_loss(outputs[:split], expected[:split])
        if gold_count := len(rows) - split:
            gold_outputs = functional.pad(outputs[split:], (0, OUTPUT_WIDTH - outputs.shape[1]))
            gold_outputs = gold_outputs + to_device(offsets[rows[split:] - gold_start])
            loss += recipe.gold_weight * gold_count * compute_gold_loss(gold_outputs, expected[split:])
        return loss / len(rows)

    optimizer = torch.optim.AdamW(student.parameters(), recipe.learning_rate, weight_decay=0.05, fused=True)
    fit(student, optimizer, batches, compute_loss, checkpoint)
    with torch.no_grad():
        network.words.weight.copy_(student.compute_word_vectors(torch.arange(len(word_features), device=DEVICE)))
    network.cpu()
