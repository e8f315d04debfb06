"""The `tensorrt` engine's backend."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from moodstream.engines.gpu.buckets import Shape
from moodstream.engines.gpu.compiler import compile_engine, get_target_name, get_tensorrt_logger, load_tensorrt
from moodstream.engines.gpu.device import ITEM_BYTES, Device
from moodstream.engines.gpu.runner import Launch
from moodstream.errors import EngineError


class TensorRtBackend:
    def __init__(self, model_directory: Path, shapes: Sequence[Shape], device: Device) -> None:
        trt, target = load_tensorrt(), get_target_name(device.name, device.capability)
        self._device = device
        self._runtime = trt.Runtime(get_tensorrt_logger())
        for force_rebuild in (False, True):  # a cached file may be damaged
            self._engine = self._runtime.deserialize_cuda_engine(
                compile_engine(model_directory, shapes, target, force_rebuild).read_bytes()
            )
            if self._engine is not None:
                break
        else:
            raise EngineError(f"TensorRT can't load the engine that it built for {model_directory.name}")
        dtypes = self._engine.get_tensor_dtype("tokens"), self._engine.get_tensor_dtype("outputs")
        if dtypes != (trt.int32, trt.float32):
            raise EngineError(f"the engine's tensors are {dtypes}, not int32 and float32")
        self.output_width: int = self._engine.get_tensor_shape("outputs")[1]
        self.tokens_address = device.allocate(max(shape.token_count for shape in shapes) * ITEM_BYTES)
        self.outputs_address = device.allocate(
            max(shape.row_count for shape in shapes) * self.output_width * ITEM_BYTES
        )
        self._scratch_address = self._scratch_bytes = 0
        self._contexts: list[Any] = []

    def capture(self, shape: Shape) -> Launch:
        # A graph holds its context's state, so each shape has a context. They never overlap, and share scratch memory.
        context = self._engine.create_execution_context(load_tensorrt().ExecutionContextAllocationStrategy.USER_MANAGED)
        _check_success(
            context is not None and context.set_input_shape("tokens", tuple(shape)), f"set the input shape {shape}"
        )
        required_bytes = max(context.update_device_memory_size_for_shapes(), 1)
        if required_bytes > self._scratch_bytes:
            self._scratch_address, self._scratch_bytes = self._device.allocate(required_bytes), required_bytes
        context.set_device_memory(self._scratch_address, self._scratch_bytes)
        _check_success(context.set_tensor_address("tokens", self.tokens_address), "bind its input")
        _check_success(context.set_tensor_address("outputs", self.outputs_address), "bind its output")
        self._contexts.append(context)
        stream = int(self._device.compute_stream)
        return self._device.record_graph(lambda: _check_success(context.execute_async_v3(stream), "run"))


def _check_success(succeeded: bool, action: str) -> None:
    if not succeeded:
        raise EngineError(f"TensorRT can't {action}; its error is above")
