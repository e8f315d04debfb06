import multiprocessing
from concurrent.futures import BrokenExecutor

import numpy as np
import pytest

from moodstream.bundle.files import DEFAULT_BUNDLE_DIRECTORY
from moodstream.bundle.manifest import read_manifest
from moodstream.inference.model import Model, StageSeconds
from support.stream import generate_text

TEXTS = [*map(generate_text, range(2100)), "", "a lovely day " * 200]


def test_a_text_pool_feeds_the_engine_in_chunks_and_recovers_from_a_killed_process():
    spec = read_manifest(DEFAULT_BUNDLE_DIRECTORY).models["compact"]
    model = Model(DEFAULT_BUNDLE_DIRECTORY / "compact", spec, "cpu", 1)
    expected = model.infer(TEXTS, StageSeconds())
    other_children = set(multiprocessing.active_children())
    model.start_text_pool(2)
    run_engine, chunk_sizes = model.engine.run, []
    model.engine.run = lambda batches: chunk_sizes.append(sum(map(len, batches))) or run_engine(batches)

    np.testing.assert_equal(model.infer(TEXTS, StageSeconds()), expected)
    assert len(chunk_sizes) > 1
    assert sum(chunk_sizes) == len(TEXTS)

    for child in set(multiprocessing.active_children()) - other_children:
        child.kill()
    with pytest.raises(BrokenExecutor):
        model.infer(TEXTS, StageSeconds())
    np.testing.assert_equal(model.infer(TEXTS, StageSeconds()), expected)
