"""The training device, and running a network on it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from moodstream.inference.batching import pad_tokens, split_micro_batches
from moodstream.text.tokenizers import Tokenizer

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")

_MAX_BATCH_WORDS = 32_768 if DEVICE.type == "cuda" else 1024


def has_native_bf16(device: str = DEVICE.type) -> bool:
    """Emulated bf16 is slower than fp32."""
    return torch.cuda.is_bf16_supported(False) if device == "cuda" else torch.cpu._is_avx512_bf16_supported()


def to_device(array: NDArray[Any]) -> Tensor:
    """Without waiting for the work that the GPU has queued."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(DEVICE, non_blocking=True) if DEVICE.type == "cuda" else tensor


def build_token_tensor(rows: Sequence[bytes], dtype: np.dtype[Any], max_sequence_length: int) -> Tensor:
    length = min(max(*map(len, rows), dtype.itemsize) // dtype.itemsize, max_sequence_length)
    return to_device(pad_tokens(rows, dtype, length))


@torch.no_grad()
def predict_outputs(
    network: Callable[[Tensor], Tensor],
    tokenizer: Tokenizer,
    texts: Sequence[str],
    max_sequence_length: int,
    tokens_per_word: int = 1,
) -> NDArray[np.float32]:
    max_batch_tokens = _MAX_BATCH_WORDS * tokens_per_word
    batches = split_micro_batches(tokenizer.encode(texts), tokenizer.dtype, max_sequence_length, max_batch_tokens)
    outputs = [network(to_device(tokens)) for tokens in batches.tokens]  # a GPU runs these asynchronously
    return batches.restore_order([output.float().cpu().numpy() for output in outputs])
