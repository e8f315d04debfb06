"""Converts a Hugging Face translation model for CTranslate2."""

import logging
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from transformers import AutoConfig
from transformers.utils.hub import cached_file

from moodstream.errors import SettingsError
from moodstream.text.translation import PROMPT_FILE, SOURCE_PIECES_FILE, TARGET_PIECES_FILE
from moodstream_build.training.cache import get_or_create_artifact, get_stage_directory

log = logging.getLogger(__name__)

NAME = "translator"
_FAMILIES = {
    "marian": ("source.spm", "target.spm", ""),
    "t5": ("spiece.model", "spiece.model", "Translate Spanish to English: "),
}


def prepare_translator(models: Sequence[str], cache: Path) -> tuple[str, Path]:
    """Returns the first of `models` that can be downloaded, and the directory of its converted files."""
    for model in models:
        try:
            return model, get_or_create_artifact(
                get_stage_directory(cache, NAME, model) / NAME, partial(_convert_model, model)
            )
        except OSError as error:
            log.warning("can't download the translator %s: %s", model, str(error).splitlines()[0])
    raise SettingsError("no translator could be loaded; set --translator to a model's name, or to `none`")


def _convert_model(model: str, directory: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    family = AutoConfig.from_pretrained(model).model_type
    if family not in _FAMILIES:
        raise SettingsError(f"--translator takes a Marian or T5 model, and {model} is {family}")
    TransformersConverter(model).convert(str(directory), quantization="int8")
    *sources, prompt = _FAMILIES[family]
    for source, name in zip(sources, (SOURCE_PIECES_FILE, TARGET_PIECES_FILE), strict=True):
        shutil.copyfile(str(cached_file(model, source)), directory / name)
    (directory / PROMPT_FILE).write_text(prompt, "utf-8")
