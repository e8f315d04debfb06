"""Engines run a model's network: arrays in, arrays out."""

import ctypes
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from moodstream.errors import EngineError, MoodstreamError
from moodstream.extras import needs_extra

log = logging.getLogger(__name__)

ENGINE_NAMES = ("auto", "cpu", "tensorrt", "cuda")
CPU_GRAPH_FILE = "cpu.onnx"
GPU_GRAPH_FILE = "gpu.onnx"
WEIGHTS_FILE = "weights.safetensors"
SIZES_FILE = "sizes.json"

type Tokens = NDArray[np.int32]
"""A row of token ids for each post, padded with 0 on the right."""
type Outputs = NDArray[np.float32]


@dataclass(frozen=True)
class Network:
    """What an engine needs to know of a model."""

    folder: Path
    architecture: str
    window: int


class Engine(Protocol):
    name: str
    kind: str
    """`cpu` or `gpu`. Each kind has its own precision, and so its own canaries."""
    token_budget: int
    """The most tokens, padding included, that a batch should hold."""
    takes_padding: bool
    """If not, a batch must hold posts of one length."""

    def run(self, batches: Sequence[Tokens]) -> list[Outputs]:
        """Takes several batches, so that one can be copied to the device while another runs."""


def open_engine(name: str, network: Network, threads: int) -> Engine:
    """Only `auto` falls back."""
    if name == "auto":
        for candidate in ("tensorrt", "cuda") if _has_gpu_driver() else ():
            try:
                return open_engine(candidate, network, threads)
            except MoodstreamError as error:
                log.info("not using the %s engine: %s", candidate, error)
    if name in ("auto", "cpu"):
        from moodstream.engines.cpu import CpuEngine

        return CpuEngine(network, threads)
    if name not in ENGINE_NAMES:
        raise EngineError(f"there is no engine named {name!r}; choose from {', '.join(ENGINE_NAMES)}")
    if not _has_gpu_driver():
        raise EngineError(f"the {name} engine needs an NVIDIA GPU, and no driver is installed")
    with needs_extra(name):
        from moodstream.engines.gpu import open_gpu_engine

        return open_gpu_engine(name, network)


def _has_gpu_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True
