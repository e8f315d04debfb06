"""The engine interface: arrays in, arrays out."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

type Tokens = NDArray[np.int32]
"""A row of token ids for each post, padded with 0 on the right."""
type Outputs = NDArray[np.float32]


class Engine(Protocol):
    name: str
    kind: str
    """`cpu` or `gpu`. Each kind has its own precision, and so its own settings and canaries."""
    max_batch_tokens: int
    """Including padding."""
    max_padding_tokens: int
    """More padding in one batch costs more than another batch."""

    def run(self, batches: Sequence[Tokens]) -> list[Outputs]:
        """Takes several batches, so that one can be copied to the device while another runs."""
