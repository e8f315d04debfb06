"""The papers' models at full size, for timing on a host that has no trained ones."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

from benchmarks.common import read_distinct_tweets


def build_random_pair(data_directory, directory):
    from moodstream_build.export.bundling import join_bundles

    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        futures = [pool.submit(build_random_model, name, data_directory, directory) for name in ("asc", "codemixed")]
    join_bundles([str(future.result()) for future in futures], directory / "pair")
    return directory / "pair"


def build_random_model(name, data_directory, directory):
    """At full size, from random weights, with a few steps of training."""
    from moodstream_build.builds import build_bundle
    from moodstream_build.datasets.registry import DatasetRegistry
    from moodstream_build.presets import PRESETS

    paper, registry = PRESETS["paper"], DatasetRegistry(data_directory, max_examples=300)
    base = directory / "bert"
    if name == "codemixed":
        write_random_bert(base, read_distinct_tweets(data_directory))
    preset = replace(
        paper,
        asc=replace(paper.asc, distant_examples=64, gold_epochs=1, head_epochs=0.03, translators=()),
        codemixed=replace(paper.codemixed, base=str(base), epochs=1),
    )
    build_bundle(name, preset, registry, directory / name, directory / "cache")
    return directory / name


def write_random_bert(directory, texts):
    from tokenizers.implementations import BertWordPieceTokenizer
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    # 6,000 pieces give about as many tokens per tweet as the multilingual vocabulary.
    pieces = BertWordPieceTokenizer()
    pieces.train_from_iterator(texts[:20_000], 6000, show_progress=False)
    pieces = BertWordPieceTokenizer(pieces.get_vocab())
    PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer).save_pretrained(directory)
    BertModel(BertConfig(vocab_size=105_879)).save_pretrained(directory)
