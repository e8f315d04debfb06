"""Creates an engine by name."""

import ctypes
import logging
from pathlib import Path

from moodstream.bundle.spec import ModelSpec
from moodstream.engines.base import Engine
from moodstream.errors import EngineError, MoodstreamError
from moodstream.extras import require_extra

log = logging.getLogger(__name__)

ENGINE_NAMES = ("auto", "cpu", "tensorrt", "cuda")


def create_engine(name: str, model_directory: Path, spec: ModelSpec, threads: int) -> Engine:
    """Only `auto` falls back."""
    if name == "auto":
        for candidate in ("tensorrt", "cuda") if _has_gpu_driver() else ():
            try:
                return create_engine(candidate, model_directory, spec, threads)
            except MoodstreamError as error:
                log.info("not using the %s engine: %s", candidate, error)
    if name in ("auto", "cpu"):
        from moodstream.engines.cpu import CpuEngine

        return CpuEngine(model_directory, spec, threads)
    if name not in ENGINE_NAMES:
        raise EngineError(f"there is no engine named {name!r}; choose from {', '.join(ENGINE_NAMES)}")
    if not _has_gpu_driver():
        raise EngineError(f"the {name} engine needs an NVIDIA GPU, and no driver is installed")
    with require_extra(name):
        from moodstream.engines.gpu.factory import create_gpu_engine

        return create_gpu_engine(name, model_directory, spec)


def _has_gpu_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True
