"""Converts a `transformers` sequence classifier to a `ClassifierNetwork`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import BertConfig

from moodstream.networks.loading import create_transformer

ARCHITECTURE = "classifier"


@dataclass(frozen=True)
class HeadLayout:
    """The module paths of a head's two linear layers, and the activation between them."""

    dense: str
    activation: str
    classifier: str


_ROBERTA_HEAD = HeadLayout("classifier.dense", "tanh", "classifier.out_proj")
HEAD_LAYOUTS = {
    "bert": HeadLayout("bert.pooler.dense", "tanh", "classifier"),
    "distilbert": HeadLayout("pre_classifier", "relu", "classifier"),
    "electra": HeadLayout("classifier.dense", "gelu", "classifier.out_proj"),
    "roberta": _ROBERTA_HEAD,
    "xlm-roberta": _ROBERTA_HEAD,
    "camembert": _ROBERTA_HEAD,
}
_DISTILBERT_TO_BERT_NAMES = {
    "transformer.layer": "encoder.layer",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
}


def convert_model(model: Any, label_sentiments: Sequence[str]) -> tuple[nn.Module, dict[str, Any]]:
    """Returns the network, and the configuration that `load_network` recreates it from."""
    layout = HEAD_LAYOUTS[model.config.model_type]
    encoder_config, encoder_weights = model.config, model.base_model.state_dict()
    if encoder_config.model_type == "distilbert":
        encoder_config, encoder_weights = _convert_distilbert(encoder_config, encoder_weights)
    config = encoder_config.to_diff_dict() | {
        "head_activation": layout.activation,
        "label_sentiments": label_sentiments,
    }
    weights = {f"encoder.{name}": weight for name, weight in encoder_weights.items() if not name.startswith("pooler.")}
    for name, path in (("dense", layout.dense), ("classifier", layout.classifier)):
        weights |= model.get_submodule(path).state_dict(prefix=f"head.{name}.")
    network = create_transformer(ARCHITECTURE, config, weights)
    network.load_state_dict(weights | {"head.mapping_bias": network.get_buffer("head.mapping_bias")})
    return network.eval(), config


def _convert_distilbert(config: Any, weights: dict[str, Tensor]) -> tuple[Any, dict[str, Tensor]]:
    """DistilBERT is BERT without token types. As a BERT, it shares that layout's pruning and quantization."""
    bert_config = BertConfig(
        vocab_size=config.vocab_size,
        hidden_size=config.dim,
        num_hidden_layers=config.n_layers,
        num_attention_heads=config.n_heads,
        intermediate_size=config.hidden_dim,
        hidden_act=config.activation,
        max_position_embeddings=config.max_position_embeddings,
        type_vocab_size=1,
        pad_token_id=config.pad_token_id,
    )
    bert_weights = {"embeddings.token_type_embeddings.weight": torch.zeros(1, config.dim)}
    for name, weight in weights.items():
        for old_name, new_name in _DISTILBERT_TO_BERT_NAMES.items():
            name = name.replace(old_name, new_name)
        bert_weights[name] = weight
    return bert_config, bert_weights
