"""Sequence packing, on the CPU."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoConfig, AutoModel

from moodstream.bundle.schema import SENTIMENTS
from moodstream.engines.gpu.packed_transformer import PackedTransformer
from moodstream.engines.gpu.packing import SEGMENT_SHIFT, SEGMENTS_PER_ROW, PackingEngine, pack_posts
from moodstream.networks.transformer import ClassifierNetwork, CodeMixedNetwork, TeacherNetwork
from moodstream_build.imported.conversion import HEAD_LAYOUTS

ROW_LENGTH = 128


def make_batch(lengths):
    tokens = np.random.default_rng(0).integers(3, 50, (len(lengths), max(*lengths, 1)), np.int32)
    return tokens * (np.arange(tokens.shape[1]) < np.array(lengths)[:, None])


def create_classifier(encoder):
    return ClassifierNetwork(encoder, "tanh", SENTIMENTS)


class CpuTorchEngine:
    name = kind = "test"

    def __init__(self, network):
        self._network = network

    @torch.no_grad()
    def run(self, batches):
        return [self._network(torch.from_numpy(tokens)).numpy() for tokens in batches]


@given(st.lists(st.lists(st.integers(0, ROW_LENGTH), min_size=1, max_size=40), min_size=1, max_size=3))
def test_each_post_is_one_segment_of_a_packed_row(batch_lengths):
    batches = list(map(make_batch, batch_lengths))
    packed, output_indices = pack_posts(batches, ROW_LENGTH)
    assert len(set(output_indices)) == len(output_indices)
    for post, output_index in zip((post for batch in batches for post in batch), output_indices, strict=True):
        row, segment = divmod(output_index, SEGMENTS_PER_ROW)
        segments, token_ids = np.divmod(packed[row][packed[row] != 0], 1 << SEGMENT_SHIFT)
        assert np.array_equal(token_ids[segments == segment], post[post != 0])


def test_under_3_percent_of_a_packed_batch_of_tweets_is_padding():
    lengths = np.random.default_rng(0).gamma(4, 6.5, 1024).clip(3, 70).astype(int)
    assert (pack_posts([make_batch(lengths)], ROW_LENGTH)[0] == 0).mean() < 0.03


@pytest.mark.parametrize(
    ("create_network", "family"),
    [
        (TeacherNetwork, "roberta"),
        (TeacherNetwork, "bert"),
        (CodeMixedNetwork, "bert"),
        *((create_classifier, family) for family in HEAD_LAYOUTS if family != "distilbert"),
    ],
)
def test_packed_outputs_equal_padded_outputs(create_network, family):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 3}
    config = AutoConfig.for_model(family, vocab_size=50, max_position_embeddings=72, pad_token_id=1, **sizes)
    network = create_network(AutoModel.from_config(config)).eval()
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.3 if weight.ndim > 1 else 0.7)
    batches = [make_batch([2] * 40), make_batch([70, 3, 58, 17, 70, 9])]
    outputs = PackingEngine(CpuTorchEngine(PackedTransformer(network)), ROW_LENGTH).run(batches)
    for actual, expected in zip(outputs, CpuTorchEngine(network).run(batches), strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-4)
