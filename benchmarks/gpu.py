"""Times BERT-base on a GPU beside `transformers`, then through the worker. It needs no Java."""

import os
import tempfile
from argparse import ArgumentParser
from itertools import batched
from pathlib import Path

import orjson

from benchmarks.common import NO_CACHE, Report, measure_rate, read_distinct_tweets
from benchmarks.embedded_broker import measure_rate_and_latency
from moodstream.bundle.files import CANARY_FILE, DEFAULT_BUNDLE_DIRECTORY
from moodstream.bundle.manifest import read_manifest
from moodstream.inference.batching import split_micro_batches
from moodstream.inference.model import Model, StageSeconds

SECTIONS = ["engine", "peers", "worker", "compact"]
_TEXT_COUNT = 20_480


def write_random_bundle(base, bundle):
    """Routes every language to `base`'s shape and tokenizer, with random weights. It has no ONNX graphs."""
    # The text pool's processes import this module, and need none of these.
    import torch
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    from moodstream.networks.loading import load_network
    from moodstream.networks.transformer import CodeMixedNetwork
    from moodstream.text.subwords import SubwordTokenizer
    from moodstream_build.codemixed.stages import NAME, SPEC
    from moodstream_build.export.bundling import BundleBuilder
    from moodstream_build.export.model_files import CANARY_TEXTS, encode_canaries, write_weights
    from moodstream_build.export.trained import create_route
    from moodstream_build.training.pretrained import get_emoji_names

    (directory := bundle / NAME).mkdir(parents=True)
    definition = AutoTokenizer.from_pretrained(base).backend_tokenizer.to_str()
    tokenizer = SubwordTokenizer(definition, "keeping", get_emoji_names())
    tokenizer.write(directory)
    network = CodeMixedNetwork(AutoModel.from_config(AutoConfig.from_pretrained(base)))
    write_weights(directory, network, network.encoder.config.to_diff_dict())
    with torch.no_grad():
        expected = load_network(directory, SPEC)(encode_canaries(tokenizer, SPEC.max_sequence_length))
    (directory / CANARY_FILE).write_bytes(orjson.dumps({"texts": CANARY_TEXTS, "gpu": expected.tolist()}))
    builder = BundleBuilder(bundle)
    builder.add_model(NAME, SPEC, None)
    for language in read_manifest(DEFAULT_BUNDLE_DIRECTORY).routes:
        builder.add_route(language, create_route(NAME, ["sentiment"]))
    builder.write()
    return bundle


def time_subject(report, name, run, texts):
    run(texts)  # the first run of each shape is slow
    for _ in range(3):
        report.add(f"BERT-base: {name}", tweets_a_second=measure_rate(run, texts))


def time_engine(report, bundle, texts, arguments):
    spec = read_manifest(bundle).models["codemixed"]
    model = Model(bundle / "codemixed", spec, arguments.engine, arguments.threads)
    model.check_canaries()
    rows, dtype = model.tokenizer.encode(texts), model.tokenizer.dtype
    report.add("BERT-base", tokens_a_tweet=sum(map(len, rows)) / dtype.itemsize / len(texts))
    micro_batches = [
        split_micro_batches(batch, dtype, spec.max_sequence_length, model.engine.max_batch_tokens).tokens
        for batch in batched(rows, arguments.batch_size)
    ]
    time_subject(report, f"{arguments.engine} engine alone", lambda _: [*map(model.engine.run, micro_batches)], texts)
    time_subject(
        report,
        f"moodstream from text, {arguments.threads} processes",
        lambda texts: [model.infer(batch, StageSeconds()) for batch in batched(texts, arguments.batch_size)],
        texts,
    )


def time_peers(report, bundle, texts):
    from benchmarks.transformer_peers import create_sorted_eager_fp16, create_stock_pipeline

    directory = bundle / "codemixed"
    time_subject(report, "transformers pipeline, batch 32", create_stock_pipeline(directory, 0, 32), texts[:2000])
    time_subject(report, "sorted eager fp16, batch 32", create_sorted_eager_fp16(directory, 32), texts[:4000])
    time_subject(report, "sorted eager fp16, batch 512", create_sorted_eager_fp16(directory, 512), texts)


def time_worker(report, name, bundle, texts, arguments, threads):
    flags = [f"--engine={arguments.engine}", f"--threads={threads}", f"--batch-size={arguments.batch_size}"]
    report.add(f"worker: {name}", **measure_rate_and_latency(texts, [f"--model={bundle}", NO_CACHE, *flags]))


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of data sets")
    parser.add_argument("sections", nargs="*", help=f"default: {' '.join(SECTIONS)}")
    parser.add_argument("--pair", type=Path, help="a bundle with `codemixed`; tensorrt needs one (default: random)")
    parser.add_argument("--base", default="nlptown/bert-base-multilingual-uncased-sentiment")
    parser.add_argument("--engine", default="cuda")
    parser.add_argument("--threads", type=int, default=min(os.cpu_count(), 12))
    parser.add_argument("--batch-size", type=int, default=4096)
    arguments = parser.parse_args()
    report, texts, sections = (
        Report(),
        read_distinct_tweets(arguments.data)[:_TEXT_COUNT],
        arguments.sections or SECTIONS,
    )
    with tempfile.TemporaryDirectory() as scratch_directory:
        bundle = arguments.pair or write_random_bundle(arguments.base, Path(scratch_directory))
        try:
            if "engine" in sections:
                time_engine(report, bundle, texts, arguments)
            if "peers" in sections:
                time_peers(report, bundle, texts)
            if "worker" in sections:
                time_worker(report, "BERT-base", bundle, texts, arguments, arguments.threads)
            if "compact" in sections:
                time_worker(report, "compact", DEFAULT_BUNDLE_DIRECTORY, texts, arguments, 1)
        finally:
            report.print()


if __name__ == "__main__":
    main()
