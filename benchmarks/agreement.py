"""The difference between the worker's scores from `asc` and those of the same weights in PyTorch, in fp32."""

import numpy as np
import torch

from benchmarks.common import NO_CACHE, encode_bare_post
from moodstream import Scorer
from moodstream.inference.model import StageSeconds
from moodstream.networks.loading import load_network
from support.stream import Stream

_POST_COUNT = 500


def _get_scores(record):
    scales = [record["valence"], *record["intensity"].values()]
    return [*list(record["sentiment"].values())[1:], *(scale["score"] for scale in scales)]


def measure_agreement(report, broker, bundle, texts):
    texts, scorer = texts[:_POST_COUNT], Scorer(bundle, engine="cpu", cache_megabytes=0)
    stream = Stream(broker, broker.directory).create(1, 1)
    stream.send([encode_bare_post(*pair) for pair in enumerate(texts)])
    worker = stream.start_worker(f"--model={bundle}", NO_CACHE)
    stream.wait_until_caught_up(600)
    worker.stop()

    model = scorer.models["asc"]
    engine_outputs = model.infer(texts, StageSeconds()).outputs
    network = torch.no_grad(load_network(bundle / "asc", scorer.manifest.models["asc"]))
    model.engine.run = lambda batches: [network(torch.from_numpy(tokens)).numpy() for tokens in batches]
    pairs = zip(stream.read_records(), scorer.score(texts), strict=True)
    errors = [
        np.subtract(_get_scores(worker_record), _get_scores(torch_record))
        for worker_record, torch_record in pairs
        if worker_record["status"] == "scored"
    ]
    report.add("asc against PyTorch: a record's score, which is rounded", max_error=np.abs(errors).max())
    torch_outputs = model.infer(texts, StageSeconds()).outputs
    report.add("asc against PyTorch: a network's output", max_error=np.abs(engine_outputs - torch_outputs).max())
