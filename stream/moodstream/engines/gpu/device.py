"""The first GPU, through CUDA's driver API: its streams, pinned buffers and graphs."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from cuda.bindings import driver
from numpy.typing import NDArray

from moodstream.engines.base import Outputs, Tokens
from moodstream.engines.gpu.buckets import Shape
from moodstream.engines.gpu.runner import SLOT_COUNT, Backend, GpuOutOfMemoryError, Launch
from moodstream.errors import EngineError

ITEM_BYTES = 4  # tokens are int32, and outputs float32


def check_cuda_result(result: tuple[Any, ...]) -> Any:
    status, *values = result
    if status != driver.CUresult.CUDA_SUCCESS:
        error_class = GpuOutOfMemoryError if status == driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY else EngineError
        raise error_class(f"CUDA failed with {status.name}")
    return values[0] if values else None


class Device:
    def __init__(self) -> None:
        check_cuda_result(driver.cuInit(0))
        handle = check_cuda_result(driver.cuDeviceGet(0))
        self.name: str = check_cuda_result(driver.cuDeviceGetName(128, handle)).partition(b"\0")[0].decode()
        attributes = driver.CUdevice_attribute
        major = check_cuda_result(
            driver.cuDeviceGetAttribute(attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle)
        )
        minor = check_cuda_result(
            driver.cuDeviceGetAttribute(attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle)
        )
        self.capability = f"sm{major}{minor}"
        self._context = check_cuda_result(
            driver.cuDevicePrimaryCtxRetain(handle)
        )  # the one that torch and TensorRT use
        self.bind_context()
        self.compute_stream, self.copy_stream = (
            check_cuda_result(driver.cuStreamCreate(driver.CUstream_flags.CU_STREAM_NON_BLOCKING)) for _ in range(2)
        )

    def bind_context(self) -> None:
        """Each thread must call this before its first CUDA call."""
        check_cuda_result(driver.cuCtxSetCurrent(self._context))

    def allocate(self, size: int) -> int:
        address = check_cuda_result(driver.cuMemAlloc(size))
        check_cuda_result(driver.cuMemsetD8Async(address, 0, size, self.compute_stream))
        check_cuda_result(driver.cuStreamSynchronize(self.compute_stream))
        return int(address)

    def allocate_pinned(self, count: int, dtype: type[np.generic]) -> NDArray[Any]:
        address = check_cuda_result(driver.cuMemHostAlloc(count * ITEM_BYTES, 0))
        return np.frombuffer((ctypes.c_byte * (count * ITEM_BYTES)).from_address(int(address)), dtype)

    def record_graph(self, enqueue: Launch) -> Launch:
        enqueue()  # a shape's first run allocates memory, which a graph can't capture
        check_cuda_result(driver.cuStreamSynchronize(self.compute_stream))
        check_cuda_result(
            driver.cuStreamBeginCapture(
                self.compute_stream, driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
            )
        )
        try:
            enqueue()
        finally:
            capture_result = driver.cuStreamEndCapture(self.compute_stream)
        graph = check_cuda_result(driver.cuGraphInstantiate(check_cuda_result(capture_result), 0))
        return lambda: check_cuda_result(driver.cuGraphLaunch(graph, self.compute_stream))


@dataclass(frozen=True)
class _Slot:
    host_tokens: Tokens
    host_outputs: Outputs
    device_tokens: int
    copied_event: Any
    done_event: Any


class TransferSlots:
    """Every buffer is allocated once, for the largest shape."""

    def __init__(self, device: Device, backend: Backend, shapes: Sequence[Shape]) -> None:
        self._device, self._backend = device, backend
        token_count, row_count = max(shape.token_count for shape in shapes), max(shape.row_count for shape in shapes)
        flags = driver.CUevent_flags
        self._slots = [
            _Slot(
                device.allocate_pinned(token_count, np.int32),
                device.allocate_pinned(row_count * backend.output_width, np.float32).reshape(row_count, -1),
                device.allocate(token_count * ITEM_BYTES),
                check_cuda_result(driver.cuEventCreate(flags.CU_EVENT_DISABLE_TIMING)),
                check_cuda_result(driver.cuEventCreate(flags.CU_EVENT_DISABLE_TIMING | flags.CU_EVENT_BLOCKING_SYNC)),
            )
            for _ in range(SLOT_COUNT)
        ]

    def get_staging_buffer(self, slot_index: int) -> Tokens:
        return self._slots[slot_index].host_tokens

    def start(self, slot_index: int, shape: Shape, launch: Launch) -> None:
        buffers, backend, size = self._slots[slot_index], self._backend, shape.token_count * ITEM_BYTES
        copy_stream, compute_stream = self._device.copy_stream, self._device.compute_stream
        self._device.bind_context()
        check_cuda_result(
            driver.cuMemcpyHtoDAsync(buffers.device_tokens, buffers.host_tokens.ctypes.data, size, copy_stream)
        )
        check_cuda_result(driver.cuEventRecord(buffers.copied_event, copy_stream))
        check_cuda_result(driver.cuStreamWaitEvent(compute_stream, buffers.copied_event, 0))
        # The graphs read one fixed address, which the other slot's run may still be reading.
        check_cuda_result(driver.cuMemcpyDtoDAsync(backend.tokens_address, buffers.device_tokens, size, compute_stream))
        launch()
        size = shape.row_count * backend.output_width * ITEM_BYTES
        check_cuda_result(
            driver.cuMemcpyDtoHAsync(buffers.host_outputs.ctypes.data, backend.outputs_address, size, compute_stream)
        )
        check_cuda_result(driver.cuEventRecord(buffers.done_event, compute_stream))

    def finish(self, slot_index: int) -> Outputs:
        check_cuda_result(driver.cuEventSynchronize(self._slots[slot_index].done_event))
        return self._slots[slot_index].host_outputs
