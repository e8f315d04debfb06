"""Loads a classifier from the Hugging Face Hub or a directory, without running any of its code."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import ModelCard
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer, PreTrainedConfig
from transformers.utils import logging as transformers_logging

from moodstream.errors import SettingsError
from moodstream_build.imported.conversion import HEAD_LAYOUTS

transformers_logging.set_verbosity_error()  # type: ignore[no-untyped-call]
transformers_logging.disable_progress_bar()  # type: ignore[no-untyped-call]


@contextmanager
def _report_load_errors(source: str, component: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the Hub client, safetensors, torch and tokenizers share no narrower base class
        summary = next(iter(str(error).strip().splitlines()), type(error).__name__)
        raise SettingsError(f"can't load the {component} of {source}: {summary}") from None


def load_config(source: str) -> Any:
    """Raises `SettingsError` for an unsupported model, before any weights are downloaded."""
    with _report_load_errors(source, "configuration"):
        document, _ = PreTrainedConfig.get_config_dict(source)
    if not document:
        raise SettingsError(f"{source} has no config.json")
    if document.get("auto_map"):
        raise SettingsError(f"{source} needs its own Python code (auto_map in config.json), which is never run")
    if (model_type := document.get("model_type")) not in HEAD_LAYOUTS:
        raise SettingsError(f"{source} has model_type {model_type!r}; supported types: {', '.join(HEAD_LAYOUTS)}")
    architectures = document.get("architectures") or ["ForSequenceClassification"]
    if not any(name.endswith("ForSequenceClassification") for name in architectures):
        raise SettingsError(f"{source} is not a sequence classifier: its architectures are {architectures}")
    if (problem_type := document.get("problem_type")) not in (None, "single_label_classification"):
        raise SettingsError(f"{source} has problem_type {problem_type!r}, not 'single_label_classification'")
    with _report_load_errors(source, "configuration"):
        return AutoConfig.from_pretrained(source, trust_remote_code=False)


def load_source_tokenizer(source: str) -> Any:
    with _report_load_errors(source, "tokenizer"):
        tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise SettingsError(f"{source} uses {type(tokenizer).__name__}, which has no `tokenizers` implementation")
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)):  # transformers substitutes an empty vocabulary
        raise SettingsError(f"{source} has no tokenizer files; save the tokenizer in the same directory")
    return tokenizer


def load_source_model(source: str) -> Any:
    with _report_load_errors(source, "weights"):
        model, loading_info = AutoModelForSequenceClassification.from_pretrained(
            source, dtype=torch.float32, trust_remote_code=False, weights_only=True, output_loading_info=True
        )
    if missing_keys := sorted(loading_info["missing_keys"]):  # transformers initializes them at random
        raise SettingsError(f"{source} is not a trained classifier: it has no weights for {missing_keys[:4]}")
    return model.eval()


def read_card_languages(source: str) -> list[str]:
    """Returns the `language` metadata of the model card, or an empty list."""
    try:
        card = ModelCard.load(
            Path(source, "README.md") if Path(source).is_dir() else source, ignore_metadata_errors=True
        )
    except Exception:  # the card is optional, and free-form
        return []
    languages = card.data.get("language") or []
    return [str(language).lower() for language in (languages if isinstance(languages, list) else [languages])]
