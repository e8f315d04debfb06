"""Loads a pretrained encoder, with its tokenizer."""

import logging
from functools import cache

import emoji
import torch
from transformers import AutoModel, AutoTokenizer, PreTrainedModel
from transformers.utils import logging as transformers_logging

from moodstream.errors import SettingsError
from moodstream.networks.transformer import get_encoder_options
from moodstream.text.subwords import SubwordTokenizer
from moodstream_build.training.device import DEVICE

transformers_logging.set_verbosity(logging.ERROR)  # it lists the pretraining head that we drop on purpose
transformers_logging.disable_progress_bar()  # type: ignore[no-untyped-call]


@cache
def get_emoji_names() -> dict[str, str]:
    singles = {symbol: entry["en"] for symbol, entry in emoji.EMOJI_DATA.items() if len(symbol) == 1}
    return {symbol: name.strip(":").replace("_", " ") for symbol, name in singles.items()}


def load_encoder(base: str, architecture: str, cleaning: str) -> tuple[PreTrainedModel, SubwordTokenizer]:
    torch.manual_seed(0)
    try:
        definition = AutoTokenizer.from_pretrained(base).backend_tokenizer.to_str()
        options = get_encoder_options(architecture, DEVICE.type == "cuda")
        encoder = AutoModel.from_pretrained(base, dtype=torch.float32, **options)
    except (OSError, TypeError, ValueError) as error:
        raise SettingsError(f"can't load {base} as a BERT-like encoder: {str(error).splitlines()[0]}") from None
    return encoder, SubwordTokenizer(definition, cleaning, get_emoji_names())
