"""What every engine must do. A GPU engine's tests skip on a host where it can't start."""

import numpy as np
import pytest
import torch

from moodstream import Scorer
from moodstream.errors import MoodstreamError
from moodstream.inference.batching import pad_tokens
from moodstream.inference.model import Model, StageSeconds
from moodstream.networks.loading import load_network
from support.stream import generate_text
from support.tiny import ARCHITECTURES

TEXTS = [*map(generate_text, range(35)), "day", "a lovely day " * 200]


@pytest.fixture(scope="module", params=["cpu", "tensorrt", "cuda"])
def engine(request):
    if request.param != "cpu" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return request.param


@pytest.fixture(scope="module", params=ARCHITECTURES)
def model(request, engine, tiny):
    directory, spec = tiny.get_model(request.param)
    try:
        return Model(directory, spec, engine, 1)
    except MoodstreamError as error:
        if engine != "cpu" and "is not installed" in str(error):
            pytest.skip(f"needs a GPU library: {error}")
        raise


def test_outputs_match_torch_in_fp32(model):
    spec, directory = model.spec, model.directory
    model.check_canaries()
    with torch.no_grad():
        expected = load_network(directory, spec)(
            torch.from_numpy(pad_tokens(model.tokenizer.encode(TEXTS), model.tokenizer.dtype, spec.max_sequence_length))
        )
    errors = np.abs(model.infer(TEXTS, StageSeconds()).outputs - expected.numpy())
    if model.engine.kind == "gpu":
        assert errors.mean() < 0.01
    elif model.name in ("compact", "codemixed"):  # in int8
        assert errors.mean() < 0.05
    else:
        assert errors.max() < 0.001


def test_outputs_do_not_depend_on_the_batch(model):
    single_outputs = np.concatenate([model.infer([text], StageSeconds()).outputs for text in TEXTS])
    batched_outputs = model.infer(TEXTS * 60, StageSeconds()).outputs
    # A probability moves by at most a quarter of its logit's change.
    assert np.abs(batched_outputs - np.tile(single_outputs, (60, 1))).max() < 0.008


def test_a_gpu_engine_selected_by_name_never_falls_back(monkeypatch):
    monkeypatch.setattr("moodstream.engines.factory._has_gpu_driver", lambda: False)
    for name in ("tensorrt", "cuda"):
        with pytest.raises(MoodstreamError, match="needs an NVIDIA GPU"):
            Scorer(engine=name)
    assert Scorer(engine="auto").models["compact"].engine.name == "cpu"
