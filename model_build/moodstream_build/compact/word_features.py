"""Pretrained features of each token, from which the student's word vectors start."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from moodstream_build.training.pretrained import load_encoder

_COMPONENT_COUNT = 192


@torch.no_grad()
def compute_word_features(tokens: Sequence[str], base: str) -> NDArray[np.float16]:
    """The principal components of the mean of each token's subword embeddings in the encoder `base`."""
    encoder, tokenizer = load_encoder(base, "teacher", "prose")
    # Each token follows another word, as most words do; that word and the two special tokens are then dropped.
    prefix_length = len(tokenizer.encode(["a"])[0]) // tokenizer.dtype.itemsize - 1
    rows = tokenizer.encode([f"a {token}" for token in tokens])
    subwords = [np.frombuffer(row, tokenizer.dtype)[prefix_length:-1] - 1 for row in rows]
    offsets = torch.tensor([0, *map(len, subwords[:-1])]).cumsum(0)
    table = encoder.get_input_embeddings().get_parameter("weight")
    vectors = functional.normalize(
        functional.embedding_bag(torch.from_numpy(np.concatenate(subwords)).long(), table, offsets)
    )
    vectors -= vectors.mean(0)
    components = vectors @ torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -_COMPONENT_COUNT:]
    features: NDArray[np.float16] = (components / components.std()).half().numpy()
    return features
