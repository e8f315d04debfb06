"""The GPU engines. They share their buckets, buffers and streams, and differ only in what launches the network."""

from moodstream.engines import Engine, Network
from moodstream.engines.gpu.buckets import shapes_for
from moodstream.engines.gpu.runner import Backend, GpuEngine
from moodstream.errors import EngineError


def open_gpu_engine(name: str, network: Network) -> Engine:
    from moodstream.engines.gpu.device import Device, Transfers

    device, shapes = Device(), shapes_for(network)
    backend: Backend
    try:
        if name == "tensorrt":
            from moodstream.engines.gpu.tensorrt_backend import TensorRtBackend

            backend = TensorRtBackend(network, shapes, device)
        else:
            from moodstream.engines.gpu.torch_backend import TorchBackend

            backend = TorchBackend(network, shapes, device)
        return GpuEngine(name, shapes, backend, Transfers(device, backend, shapes))
    except RuntimeError as error:
        raise EngineError(f"the {name} engine can't start on {device.name}: {error}") from error
