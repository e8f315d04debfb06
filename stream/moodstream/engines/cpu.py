"""The CPU engine: ONNX Runtime on the bundle's CPU graph."""

import os
from collections.abc import Sequence
from pathlib import Path

from moodstream.bundle.files import CPU_GRAPH_FILE
from moodstream.bundle.spec import ModelSpec
from moodstream.engines.base import Outputs, Tokens
from moodstream.errors import EngineError

# ONNX Runtime reports to its maker unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime as onnxruntime  # other modules take it from here, with telemetry off

_SLOWER_FUSIONS = ["SkipLayerNormFusion"]  # its kernel takes five times as long as the two that it replaces


class CpuEngine:
    name = "cpu"
    kind = "cpu"
    max_padding_tokens = 256

    def __init__(self, model_directory: Path, spec: ModelSpec, threads: int) -> None:
        self.max_batch_tokens = spec.engines[self.kind].max_batch_tokens
        graph = model_directory / CPU_GRAPH_FILE
        onnxruntime.disable_telemetry_events()  # in case the host program loaded it first
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # errors arrive as exceptions
        options.enable_mem_pattern = False  # it keeps a plan for every shape that it meets
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(
                graph, options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER_FUSIONS
            )
        except Exception as error:  # its errors share no narrower base
            raise EngineError(f"the cpu engine can't load {graph}: {error}") from error

    def run(self, batches: Sequence[Tokens]) -> list[Outputs]:
        return [self._session.run(["outputs"], {"tokens": tokens})[0] for tokens in batches]
