"""Builds TensorRT engines, and caches them. `tensorrt` and `tensorrt_rtx` have the same API."""

import hashlib
import logging
import os
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from statistics import median_low
from typing import Any

from moodstream.atomic import atomic_path
from moodstream.bundle.files import GPU_GRAPH_FILE, WEIGHTS_FILE, compute_checksum
from moodstream.engines.gpu.buckets import Shape
from moodstream.errors import EngineError

log = logging.getLogger(__name__)

CACHE_VARIABLE = "MOODSTREAM_ENGINE_CACHE"
_OPTIMAL_ROW_COUNT = 128


@cache
def load_tensorrt() -> Any:
    return import_module("tensorrt_rtx" if find_spec("tensorrt_rtx") and not find_spec("tensorrt") else "tensorrt")


@cache
def get_tensorrt_logger() -> Any:
    """TensorRT keeps one logger for the process, which must outlive its other objects."""
    return load_tensorrt().Logger(load_tensorrt().Logger.ERROR)


def get_cache_path(model_directory: Path, shapes: Sequence[Shape], version: str, target: str) -> Path:
    """An engine is tied to its graph, weights and shapes, and to the library and GPU that built it."""
    key = repr(
        [
            compute_checksum(model_directory / GPU_GRAPH_FILE),
            compute_checksum(model_directory / WEIGHTS_FILE),
            shapes,
            version,
            target,
        ]
    )
    directory = Path(os.environ.get(CACHE_VARIABLE) or "~/.cache/moodstream/engines").expanduser()
    return directory / f"{model_directory.name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.engine"


def compile_engine(model_directory: Path, shapes: Sequence[Shape], target: str, force_rebuild: bool = False) -> Path:
    """Returns the cached engine's path. `target` is from `get_target_name`, or a compute capability such as `sm89`."""
    path = get_cache_path(model_directory, shapes, f"{load_tensorrt().__name__} {load_tensorrt().__version__}", target)
    if force_rebuild or not path.exists():
        log.info("compiling %s for %s; this can take minutes", model_directory.name, target)
        plan = _build_plan(model_directory, shapes, target)
        with atomic_path(path) as temporary_path:  # workers may share the cache
            temporary_path.write_bytes(plan)
    return path


def _build_plan(model_directory: Path, shapes: Sequence[Shape], target: str) -> Any:
    trt = load_tensorrt()
    builder = trt.Builder(get_tensorrt_logger())
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, get_tensorrt_logger())
    if not parser.parse_from_file(str(model_directory / GPU_GRAPH_FILE)):
        raise EngineError(f"TensorRT can't read {model_directory / GPU_GRAPH_FILE}: {parser.get_error(0)}")
    row_counts, lengths = zip(*shapes, strict=True)
    optimal_shape = min(_OPTIMAL_ROW_COUNT, max(row_counts)), median_low(lengths)
    profile = builder.create_optimization_profile()
    profile.set_shape("tokens", (min(row_counts), min(lengths)), optimal_shape, (max(row_counts), max(lengths)))
    config = builder.create_builder_config()
    config.add_optimization_profile(profile)
    config.clear_flag(trt.BuilderFlag.TF32)  # the heads are fp32 on purpose
    if hasattr(trt, "ComputeCapability"):
        config.set_flag(trt.BuilderFlag.REQUIRE_USER_ALLOCATION)  # or it can't be recorded as a CUDA graph
        capability = target.rpartition(" ")[2].upper()
        if capability not in trt.ComputeCapability.__members__:
            raise EngineError(
                f"tensorrt_rtx can't build for {target}; install the `tensorrt` extra, or use --engine cuda"
            )
        config.num_compute_capabilities = 1
        config.set_compute_capability(trt.ComputeCapability.__members__[capability], 0)
    if (plan := builder.build_serialized_network(network, config)) is None:
        raise EngineError(f"TensorRT can't build {model_directory.name}; its error is above")
    return plan


def get_target_name(gpu_name: str, capability: str) -> str:
    """A tensorrt_rtx engine runs on any GPU of its compute capability; a tensorrt one is tuned to one GPU model."""
    return capability if hasattr(load_tensorrt(), "ComputeCapability") else f"{gpu_name} {capability}"
