"""Fine-tunes the code-mixed BERT."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from moodstream.bundle.schema import SENTIMENT_COLUMNS
from moodstream.networks.transformer import CodeMixedNetwork
from moodstream.text.subwords import SubwordTokenizer
from moodstream_build.codemixed.recipe import BATCH_SIZE, MAX_SEQUENCE_LENGTH, WEIGHT_DECAY, CodeMixedRecipe
from moodstream_build.codemixed.ulmfit import build_parameter_groups, compute_slanted_triangular_rate
from moodstream_build.datasets.examples import Example, get_label_column
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.training.cache import get_stage_directory
from moodstream_build.training.device import DEVICE, build_token_tensor, to_device
from moodstream_build.training.loop import fit, train_or_load
from moodstream_build.training.pretrained import load_encoder
from moodstream_build.training.sampling import Rows, batch_by_length


class SubsetEmbedding(nn.Module):
    """Trains only the word vectors that the texts use: the full table is half of the parameters."""

    def __init__(self, table: nn.Module, ids: NDArray[np.integer]) -> None:
        super().__init__()
        self.full_table = nn.Buffer(table.get_parameter("weight").detach(), persistent=False)
        self.subset_ids = nn.Buffer(torch.from_numpy(np.unique(ids)).long(), persistent=False)
        self.weight = nn.Parameter(self.full_table[self.subset_ids])

    def forward(self, ids: Tensor) -> Tensor:
        """The only id outside the subset is padding's, which is masked."""
        return functional.embedding(
            torch.bucketize(ids, self.subset_ids).clamp(max=len(self.subset_ids) - 1), self.weight
        )

    def merge_table(self) -> nn.Embedding:
        table = nn.Embedding(len(self.full_table), self.full_table.shape[1], device="meta")
        table.weight = nn.Parameter(self.full_table.index_copy(0, self.subset_ids, self.weight.detach()))
        return table


def read_training_examples(recipe: CodeMixedRecipe, registry: DatasetRegistry) -> list[Example]:
    examples = registry.read(recipe.pair, "train") + registry.read_custom("train")
    return [example for example in examples if "sentiment" in example.labels]


def train_codemixed(
    recipe: CodeMixedRecipe, examples: Sequence[Example], cache: Path
) -> tuple[CodeMixedNetwork, SubwordTokenizer]:
    encoder, tokenizer = load_encoder(recipe.base, "codemixed", recipe.cleaning)
    tokens = tokenizer.encode([example.text for example in examples])
    embedding = SubsetEmbedding(encoder.get_input_embeddings(), np.frombuffer(b"".join(tokens), tokenizer.dtype) - 1)
    encoder.set_input_embeddings(embedding)
    network = CodeMixedNetwork(encoder).to(DEVICE)

    def train(checkpoint: Path) -> None:
        labels = get_label_column(examples, "sentiment").astype(np.int64)
        rows, lengths, random = np.arange(len(tokens)), np.array(list(map(len, tokens))), np.random.default_rng(0)
        batches = [batch for _ in range(recipe.epochs) for batch in batch_by_length(rows, lengths, BATCH_SIZE, random)]

        def compute_loss(rows: Rows) -> Tensor:
            outputs = network(build_token_tensor([tokens[row] for row in rows], tokenizer.dtype, MAX_SEQUENCE_LENGTH))
            return functional.cross_entropy(outputs[:, SENTIMENT_COLUMNS].float(), to_device(labels[rows]))

        groups = build_parameter_groups(network, recipe.learning_rate)
        if not recipe.ulmfit:
            groups = [{"params": [weight for group in groups for weight in group["params"]]}]
        optimizer = torch.optim.AdamW(groups, recipe.learning_rate, weight_decay=WEIGHT_DECAY, fused=True)
        fit(
            network,
            optimizer,
            batches,
            compute_loss,
            checkpoint,
            compute_slanted_triangular_rate if recipe.ulmfit else lambda _: 1.0,
        )

    train_or_load(network, get_stage_directory(cache, "codemixed", recipe, examples), train)
    encoder.set_input_embeddings(embedding.merge_table())
    return network, tokenizer
