"""A bundle's `codemixed` weights, run the ways that users of `transformers` would."""

from itertools import batched

import orjson
import torch
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModelForSequenceClassification, PreTrainedTokenizerFast, pipeline

from moodstream_build.codemixed.recipe import MAX_SEQUENCE_LENGTH


def _load_stock_model(directory):
    stored_config = orjson.loads((directory / "sizes.json").read_bytes())
    config = AutoConfig.for_model(
        **{key: value for key, value in stored_config.items() if "label" not in key}, num_labels=3
    )
    model = AutoModelForSequenceClassification.from_config(config, dtype=torch.float32)
    weights = load_file(directory / "weights.safetensors")
    for prefix, module in (("encoder.", model.base_model), ("head.", model.classifier)):
        module.load_state_dict(
            {key.removeprefix(prefix): value for key, value in weights.items() if key.startswith(prefix)}
        )
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(directory / "tokenizer.json"), pad_token="[PAD]")
    return model.eval(), tokenizer


def create_stock_pipeline(directory, device, batch_size):
    model, tokenizer = _load_stock_model(directory)
    classify = pipeline("text-classification", model, tokenizer=tokenizer, device=device)
    return lambda texts: classify(texts, batch_size=batch_size, truncation=True, max_length=MAX_SEQUENCE_LENGTH)


def create_sorted_eager_fp16(directory, batch_size):
    model, tokenizer = _load_stock_model(directory)
    model.half().cuda()

    @torch.inference_mode()
    def run(texts):
        rows = sorted(tokenizer(texts, truncation=True, max_length=MAX_SEQUENCE_LENGTH)["input_ids"], key=len)
        padded = (
            tokenizer.pad({"input_ids": list(batch_texts)}, return_tensors="pt")
            for batch_texts in batched(rows, batch_size)
        )
        return torch.cat([model(**inputs.to("cuda")).logits for inputs in padded]).softmax(1).cpu()

    return run
