"""A torch network as an ONNX graph."""

import logging
import warnings
from pathlib import Path
from typing import Any

import onnx_ir as ir
import orjson
import torch
from torch import Tensor, nn

from moodstream.bundle.files import WEIGHTS_FILE

# In fp32 TensorRT and ONNX Runtime do best with the first, and in fp16 TensorRT needs the second.
FP32_OPSET, FP16_OPSET = 20, 23
_MIN_EXTERNAL_BYTES = 2048
_STORED_TYPES = {"F16": ir.DataType.FLOAT16, "F32": ir.DataType.FLOAT}


def _convert_to_onnx(network: nn.Module, example: Tensor, opset: int) -> ir.Model:
    """For any batch size and length."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            (example,),
            input_names=["tokens"],
            output_names=["outputs"],
            dynamic_shapes=[{0: "posts", 1: "length"}],
            opset_version=opset,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    model: ir.Model = program.model
    graph = model.graph
    # The exporter records stack traces, with the build machine's paths.
    values = [*graph.inputs, *graph.initializers.values(), *(value for node in graph for value in node.outputs)]
    parts: list[Any] = [model, graph, *graph, *values]
    for part in parts:
        part.metadata_props.clear()
    return model


def write_graph(network: nn.Module, example: Tensor, path: Path, opset: int = FP32_OPSET) -> None:
    """A safetensors file holds each tensor as raw bytes, so the graph uses those beside it where they lie."""
    model = _convert_to_onnx(network, example, opset)
    with path.with_name(WEIGHTS_FILE).open("rb") as file:
        header = file.read(int.from_bytes(file.read(8), "little"))
        tensors, start = orjson.loads(header), file.tell()
    for name, weight in model.graph.initializers.items():
        first, last = tensors.get(name, {}).get("data_offsets", (0, 0))
        if weight.shape is not None and last - first >= _MIN_EXTERNAL_BYTES:
            stored = _STORED_TYPES[tensors[name]["dtype"]]
            if stored != weight.dtype:
                _cast_to_fp32(model.graph, weight)
            weight.const_value = ir.ExternalTensor(
                WEIGHTS_FILE, start + first, last - first, stored, shape=weight.shape, name=name
            )
    model.graph.sort()
    path.write_bytes(ir.to_proto(model).SerializeToString())


def _cast_to_fp32(graph: ir.Graph, value: ir.Value) -> None:
    """Let `value` be fp16, while its users still get fp32. A table's rows are widened after they are looked up."""
    value.type, uses = ir.TensorType(ir.DataType.FLOAT16), list(value.uses())
    if value.is_initializer() and all(node.op_type == "Gather" for node, _ in uses):
        for node, _ in uses:
            _cast_to_fp32(graph, node.outputs[0])
        return
    cast = ir.node("Cast", [value], {"to": ir.DataType.FLOAT}, name=f"widen_{value.name}")
    cast.outputs[0].name = f"{value.name}_fp32"
    graph.append(cast)
    for node, input_index in uses:
        node.replace_input_with(input_index, cast.outputs[0])
