"""The GPU engines. They share their buckets, buffers and streams, and differ only in what launches the network."""

from pathlib import Path

from moodstream.bundle.spec import ModelSpec
from moodstream.engines.base import Engine
from moodstream.engines.gpu.buckets import get_shapes
from moodstream.engines.gpu.packing import PACKED_ARCHITECTURES, PackingEngine, get_packed_shapes
from moodstream.engines.gpu.runner import Backend, GpuEngine
from moodstream.errors import EngineError


def create_gpu_engine(name: str, model_directory: Path, spec: ModelSpec) -> Engine:
    from moodstream.engines.gpu.device import Device, TransferSlots

    is_packed = name == "cuda" and spec.architecture in PACKED_ARCHITECTURES
    device, shapes = Device(), get_packed_shapes(spec.max_sequence_length) if is_packed else get_shapes(spec)
    backend: Backend
    try:
        if name == "tensorrt":
            from moodstream.engines.gpu.tensorrt_backend import TensorRtBackend

            backend = TensorRtBackend(model_directory, shapes, device)
        else:
            from moodstream.engines.gpu.torch_backend import TorchBackend

            backend = TorchBackend(model_directory, spec, shapes, device, is_packed)
        engine = GpuEngine(name, shapes, backend, TransferSlots(device, backend, shapes))
        return PackingEngine(engine, shapes[0].length) if is_packed else engine
    except RuntimeError as error:
        raise EngineError(f"the {name} engine can't start on {device.name}: {error}") from error
