"""The `cuda` engine's backend: the training modules in half precision, replayed as CUDA graphs."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor

from moodstream.bundle.spec import ModelSpec
from moodstream.engines.gpu.buckets import Shape
from moodstream.engines.gpu.device import Device
from moodstream.engines.gpu.runner import GpuOutOfMemoryError, Launch
from moodstream.errors import EngineError
from moodstream.networks.loading import convert_to_half, load_network


class TorchBackend:
    def __init__(
        self, model_directory: Path, spec: ModelSpec, shapes: Sequence[Shape], device: Device, is_packed: bool
    ) -> None:
        if not torch.cuda.is_available():
            raise EngineError(f"torch {torch.__version__} can't use {device.name}")
        self._stream = torch.cuda.ExternalStream(int(device.compute_stream))  # type: ignore[no-untyped-call]
        self._pool = torch.cuda.graph_pool_handle()  # graphs never overlap, so they share their scratch memory
        with torch.cuda.stream(self._stream), torch.no_grad():
            self._network: Callable[[Tensor], Tensor] = convert_to_half(
                load_network(model_directory, spec, on_gpu=True)
            )
            if is_packed:
                from moodstream.engines.gpu.packed_transformer import PackedTransformer

                self._network = PackedTransformer(self._network)
            self._tokens = torch.zeros(max(shape.token_count for shape in shapes), dtype=torch.int32, device="cuda")
            self.output_width = self._network(self._tokens[None, : shapes[0].length]).shape[1]
            self._outputs = torch.zeros(max(shape.row_count for shape in shapes), self.output_width, device="cuda")
        self.tokens_address, self.outputs_address = self._tokens.data_ptr(), self._outputs.data_ptr()

    @torch.no_grad()
    def capture(self, shape: Shape) -> Launch:
        def run_network() -> None:
            self._outputs[: shape.row_count].copy_(self._network(self._tokens[: shape.token_count].view(shape)))

        graph = torch.cuda.CUDAGraph()
        try:
            with torch.cuda.stream(self._stream):
                run_network()
            with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
                run_network()
        except torch.OutOfMemoryError:
            raise GpuOutOfMemoryError("the GPU is out of memory") from None

        def replay_graph() -> None:
            with torch.cuda.stream(self._stream):
                graph.replay()

        return replay_graph
