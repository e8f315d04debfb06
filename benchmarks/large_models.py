"""The papers' models on one core, from raw text, beside the stock ways to run the same weights."""

import torch

from benchmarks.common import measure_rate
from benchmarks.transformer_peers import create_stock_pipeline
from moodstream.bundle.manifest import read_manifest
from moodstream.inference.batching import pad_tokens
from moodstream.inference.model import Model, StageSeconds
from moodstream.networks.loading import load_network

INT8_BERT = "codemixed: BERT-base in int8, length-sorted"
STOCK_BERT = "codemixed: transformers pipeline"
_EAGER_BATCH_SIZE = 32


def _create_asc_subjects(model, directory, spec):
    network = load_network(directory, spec)

    @torch.inference_mode()
    def run_padded_network(batch_texts):
        tokens = torch.from_numpy(
            pad_tokens(model.tokenizer.encode(batch_texts), model.tokenizer.dtype, spec.max_sequence_length)
        )
        return [network(batch) for batch in tokens.split(_EAGER_BATCH_SIZE)]

    return {
        "asc": (lambda batch_texts: model.infer(batch_texts, StageSeconds()), 384),
        "asc: eager PyTorch, padded to 40 words": (run_padded_network, 128),
    }


def _create_codemixed_subjects(model, directory, _):
    return {
        INT8_BERT: (lambda batch_texts: model.infer(batch_texts, StageSeconds()), 1024),
        STOCK_BERT: (create_stock_pipeline(directory, "cpu", 1), 128),
        f"{STOCK_BERT}, batch 32": (create_stock_pipeline(directory, "cpu", 32), 128),
    }


def time_large_models(report, pair, texts, run_count):
    """Times those of `asc` and `codemixed` that the bundle `pair` has."""
    torch.set_num_threads(1)
    specs, subjects = read_manifest(pair).models, {}
    for name, create_subjects in (("asc", _create_asc_subjects), ("codemixed", _create_codemixed_subjects)):
        if name in specs:
            subjects |= create_subjects(Model(pair / name, specs[name], "cpu", 1), pair / name, specs[name])
    for run, _ in subjects.values():
        run(texts[:4])
    for run_index in range(run_count):
        for name, (run, text_count) in subjects.items():
            report.add(
                name, tweets_a_second=measure_rate(run, texts[run_index * text_count : (run_index + 1) * text_count])
            )
