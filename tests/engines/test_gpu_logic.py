"""The GPU engines' bookkeeping, graphs and compiler. Nothing here runs on a GPU."""

import shutil
from importlib.util import find_spec

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from moodstream.bundle.files import GPU_GRAPH_FILE, WEIGHTS_FILE
from moodstream.engines.cpu import onnxruntime
from moodstream.engines.gpu.buckets import get_shapes
from moodstream.engines.gpu.compiler import get_cache_path
from moodstream.engines.gpu.runner import GpuEngine, GpuOutOfMemoryError
from moodstream.inference.batching import pad_tokens
from moodstream.networks.loading import load_network
from moodstream.text.tokenizers import load_tokenizer
from moodstream_build.codemixed.stages import SPEC
from support.prerequisites import skip_or_fail
from support.stream import generate_text, run_moodstream
from support.tiny import ARCHITECTURES

SHAPES = get_shapes(SPEC)


class FakeSlots:
    """A backend and buffers that sum each row. It reads a slot only at `finish`, as late as a GPU might."""

    output_width = 1

    def __init__(self, max_tokens):
        self._max_tokens = max_tokens
        self._buffers = np.full((2, max(shape.token_count for shape in SHAPES)), 7, np.int32)
        self._running = {}

    def capture(self, shape):
        if shape.token_count > self._max_tokens:
            raise GpuOutOfMemoryError
        return lambda: shape

    def get_staging_buffer(self, slot_index):
        assert slot_index not in self._running
        return self._buffers[slot_index]

    def start(self, slot_index, shape, launch):
        assert launch() == shape
        self._running[slot_index] = shape

    def finish(self, slot_index):
        shape = self._running.pop(slot_index)
        return self._buffers[slot_index, : shape.token_count].reshape(shape).sum(1, keepdims=True)


@given(st.lists(st.tuples(st.integers(1, 1500), st.integers(1, 70)), max_size=5), st.sampled_from([70, 600, 10**6]))
def test_any_batch_is_padded_or_split_to_the_shapes_that_fit_in_memory(sizes, max_tokens):
    slots = FakeSlots(max_tokens)
    batches = [np.random.default_rng(0).integers(1, 99, size, np.int32) for size in sizes]
    for batch, result in zip(batches, GpuEngine("test", SHAPES, slots, slots).run(batches), strict=True):
        assert np.array_equal(result[:, 0], batch.sum(1))


def test_an_engine_that_cannot_fit_one_post_does_not_start():
    with pytest.raises(GpuOutOfMemoryError):
        GpuEngine("test", SHAPES, FakeSlots(69), None)


def test_the_cache_key_covers_graph_weights_shapes_version_and_gpu(tiny, tmp_path):
    directory = shutil.copytree(tiny["compact"] / "compact", tmp_path / "compact")
    paths = [
        get_cache_path(directory, *key)
        for key in ((SHAPES, "1", "a"), (SHAPES[1:], "1", "a"), (SHAPES, "2", "a"), (SHAPES, "1", "b"))
    ]
    assert get_cache_path(directory, SHAPES, "1", "a") == paths[0]
    for name in (GPU_GRAPH_FILE, WEIGHTS_FILE):
        (directory / name).write_bytes(b"changed")
        paths.append(get_cache_path(directory, SHAPES, "1", "a"))
    assert len(set(paths)) == len(paths)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_the_fp16_graph_matches_fp32_and_no_activation_nears_its_range(tiny, name):
    directory, spec = tiny.get_model(name)
    tokenizer = load_tokenizer(directory, spec.tokenizer)
    tokens = pad_tokens(
        tokenizer.encode([*map(generate_text, range(10)), "FURIOUS 😡 " * 200]),
        tokenizer.dtype,
        spec.max_sequence_length,
    )
    tokens[0] = 0  # a bucket's padding row
    network, max_activations = load_network(directory, spec), []
    for module in network.modules():
        module.register_forward_hook(
            lambda _, __, output: max_activations.append(output.abs().max()) if torch.is_tensor(output) else None
        )
    with torch.no_grad():
        expected = network(torch.from_numpy(tokens)).numpy()

    (outputs,) = onnxruntime.InferenceSession(directory / GPU_GRAPH_FILE).run(["outputs"], {"tokens": tokens})
    assert np.abs(outputs - expected).max() < spec.engines["gpu"].tolerance
    assert max(max_activations) < np.finfo(np.float16).max / 4


def test_tensorrt_rtx_builds_an_engine_for_each_model_once(tiny, tmp_path):
    if not find_spec("tensorrt_rtx"):
        skip_or_fail("tensorrt-rtx is not installed")
    sources = [f"en={tiny['asc']}", f"es={tiny['teacher']}", f"es-en={tiny['codemixed']}"]
    assert run_moodstream("bundle", *sources, f"--out={tmp_path / 'all'}").returncode == 0
    command = ("compile", tmp_path / "all", "--target=sm89", f"--engine-cache={tmp_path / 'cache'}")
    first_run, second_run = (run_moodstream(*command) for _ in range(2))

    assert first_run.returncode == second_run.returncode == 0, first_run.stderr
    assert (first_run.stderr.count(b"compiling"), second_run.stderr.count(b"compiling")) == (5, 0)
    sizes = {path.name.rpartition("-")[0]: path.stat().st_size for path in (tmp_path / "cache").iterdir()}
    assert sorted(sizes) == ["asc", "codemixed", "compact", "compact-target", "teacher"]
    assert min(sizes.values()) > 100_000
