"""Writes a trained network into a model directory: its weights, a graph for each kind of engine, and its canaries."""

import logging
from collections.abc import Callable
from pathlib import Path

import orjson
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from moodstream.bundle.files import CANARY_FILE, CONFIG_FILE, CPU_GRAPH_FILE, GPU_GRAPH_FILE, WEIGHTS_FILE
from moodstream.bundle.spec import EngineSettings, ModelSpec
from moodstream.inference.model import Model, StageSeconds
from moodstream.networks.loading import convert_to_half, load_network
from moodstream.text.tokenizers import Tokenizer, load_tokenizer
from moodstream_build.export.graphs import FP16_OPSET, write_graph
from moodstream_build.training.device import build_token_tensor

log = logging.getLogger(__name__)

CANARY_TEXTS = (
    "What a gorgeous evening, I love it here 😍",
    "@shop my order is late AGAIN and nobody answers #NeverAgain https://example.com/a",
    "The library opens at 9 on Saturdays",
    "i'm sooo nervous about tomorrow, can’t sleep :(",
    "Qué alegría volver a casa después de tanto tiempo",
    "odio esperar the bus cuando llueve",
    "Morgen soll es den ganzen Tag regnen",
    "ok",
    "first the train was late, then it rained, then the keys were lost, " * 3,
)
TRANSFORMER_GPU_SETTINGS = EngineSettings(0.1, 8192, bucket_lengths=(16, 24, 32, 40, 48, 64))

type GraphWriter = Callable[[nn.Module, Tensor, Path], None]
"""Takes the network in fp32, and some tokens to trace it with."""


def encode_canaries(tokenizer: Tokenizer, max_sequence_length: int) -> Tensor:
    return build_token_tensor(tokenizer.encode(CANARY_TEXTS), tokenizer.dtype, max_sequence_length).cpu()


def write_weights(directory: Path, network: nn.Module, config: object) -> None:
    """This leaves `network` in half precision."""
    weights = convert_to_half(network.cpu()).state_dict()
    save_file({name: weight.contiguous() for name, weight in weights.items()}, directory / WEIGHTS_FILE)
    (directory / WEIGHTS_FILE).chmod(directory.stat().st_mode & 0o666)  # safetensors leaves it private
    (directory / CONFIG_FILE).write_bytes(orjson.dumps(config, option=orjson.OPT_INDENT_2 | orjson.OPT_NON_STR_KEYS))


@torch.no_grad()
def write_graphs(directory: Path, spec: ModelSpec, write_cpu_graph: GraphWriter = write_graph) -> None:
    """From the weights and the tokenizer in `directory`, so that every engine starts from the same numbers."""
    log.info("%s: exporting", directory.name)
    tokens = encode_canaries(load_tokenizer(directory, spec.tokenizer), spec.max_sequence_length)
    expected = {"gpu": load_network(directory, spec)(tokens).numpy()}
    write_graph(convert_to_half(load_network(directory, spec)), tokens, directory / GPU_GRAPH_FILE, FP16_OPSET)
    write_cpu_graph(load_network(directory, spec), tokens, directory / CPU_GRAPH_FILE)
    expected["cpu"] = Model(directory, spec, "cpu", threads=1).infer(CANARY_TEXTS, StageSeconds()).outputs
    rounded = {kind: outputs.astype(float).round(4).tolist() for kind, outputs in expected.items()}
    (directory / CANARY_FILE).write_bytes(orjson.dumps({"texts": CANARY_TEXTS, **rounded}))
