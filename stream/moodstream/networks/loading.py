"""Loads a model directory's weights into a torch module."""

from pathlib import Path
from typing import Any

import orjson
from safetensors.torch import load_file
from torch import Tensor, nn

from moodstream.bundle.files import CONFIG_FILE, WEIGHTS_FILE
from moodstream.bundle.spec import ModelSpec
from moodstream.errors import BundleError
from moodstream.networks.asc import AscConfig, AscNetwork
from moodstream.networks.compact import CompactConfig, CompactNetwork

_FP32_MODULES = ("head", "judge")  # their cost is negligible, and they determine the scores' last digits


def load_network(model_directory: Path, spec: ModelSpec, on_gpu: bool = False) -> nn.Module:
    config = orjson.loads((model_directory / CONFIG_FILE).read_bytes())
    weights = load_file(model_directory / WEIGHTS_FILE)
    module: nn.Module
    if spec.architecture == "compact":
        module = CompactNetwork(CompactConfig(**config))
    elif spec.architecture == "asc":
        module = AscNetwork(AscConfig(**config))
    elif spec.architecture in ("teacher", "codemixed", "classifier"):
        module = create_transformer(spec.architecture, config, weights, on_gpu)
    else:
        raise BundleError(f"this release has no {spec.architecture!r} network; upgrade moodstream")
    module.load_state_dict(weights)
    return module.eval().to("cuda" if on_gpu else "cpu")


def create_transformer(
    architecture: str, config: dict[str, Any], weights: dict[str, Tensor], on_gpu: bool = False
) -> nn.Module:
    """Returns a network with uninitialized parameters in the shapes of `weights`."""
    from transformers import AutoConfig, AutoModel
    from transformers.initialization import no_init_weights

    from moodstream.networks.transformer import ClassifierNetwork, CodeMixedNetwork, TeacherNetwork, get_encoder_options

    options = get_encoder_options(architecture, on_gpu)
    if config["model_type"] == "electra":
        del options["add_pooling_layer"]  # it has no pooler
    with no_init_weights():
        encoder_config = AutoConfig.for_model(**config)
        encoder = AutoModel.from_config(encoder_config, trust_remote_code=False, **options)  # type: ignore[no-untyped-call]
    if architecture == "classifier":
        return ClassifierNetwork(encoder, config["head_activation"], config["label_sentiments"])
    if architecture == "teacher":
        return TeacherNetwork(encoder, len(weights["head.bias"]))
    return CodeMixedNetwork(encoder)


def convert_to_half(module: nn.Module) -> nn.Module:
    for name, child in module.named_children():
        if name not in _FP32_MODULES:
            child.half()
    return module
