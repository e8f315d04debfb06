import numpy as np
import pytest
import torch

from moodstream import Scorer
from moodstream.bundle.schema import OUTPUT_WIDTH
from moodstream.engines.factory import create_engine
from moodstream.errors import InputError
from moodstream.networks.compact import CompactConfig, CompactNetwork
from moodstream.text.pretokenizer import TARGET
from moodstream_build.compact.int8 import write_int8_graph
from moodstream_build.compact.label_store import get_or_create_labels
from moodstream_build.compact.stages import SPEC
from moodstream_build.compact.train import create_student
from moodstream_build.compact.transfer import select_target_texts, select_transfer_texts
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.export.model_files import write_weights
from moodstream_build.training.sampling import sample_rows


def test_stored_labels_are_reused_without_selecting_or_labelling_again(tmp_path):
    texts = ["one", "two\u2028lines"]
    created = get_or_create_labels(tmp_path, "en", lambda: texts, lambda texts: np.ones((len(texts), OUTPUT_WIDTH)))
    reused = get_or_create_labels(tmp_path, "en", None, None)
    assert created.texts == reused.texts == texts
    assert reused.targets.tolist() == [[1] * OUTPUT_WIDTH] * 2

    np.save(tmp_path / "en.npy", reused.targets[:1])
    with pytest.raises(InputError, match=r"has shape \(1, 19\)"):
        get_or_create_labels(tmp_path, "en", None, None)


def test_the_student_is_rebuilt_from_stored_labels_with_no_teacher(tiny, tmp_path):
    expected = Scorer(tiny["compact"]).score(["this is a lovely day with you"])
    (labels_directory,) = (path for path in tiny.directory.glob("cache/labels-*") if (path / "target-en.npy").exists())
    flags = [f"--labels={labels_directory}", "--english-base=absent", "--spanish-base=absent"]
    assert (
        Scorer(tiny.build("compact", tmp_path / "bundle", *flags)).score(["this is a lovely day with you"]) == expected
    )


def test_transfer_texts_are_distinct_and_never_held_out(tiny):
    registry = DatasetRegistry(tiny.data)
    texts, target_texts = select_transfer_texts(registry, "en", 3000), select_target_texts(registry, "en", 50)
    assert len(set(texts)) == 3000
    assert set(texts).isdisjoint(example.text for example in registry.read("semeval2017", "test"))
    assert len(target_texts) == 50
    assert all(TARGET in text for text in target_texts)


def test_a_student_that_never_learns_the_languages_gives_every_post_the_same_finite_logits():
    """Random evidence could sum to a word count of -1, and the post would stop the worker."""
    network = create_student(CompactConfig(vocabulary=200, word=4, width=4, hidden=4))
    language_logits = network(torch.arange(1, 199).reshape(-1, 2))[:, OUTPUT_WIDTH:]
    assert language_logits.isfinite().all()
    assert torch.allclose(language_logits, language_logits[:1])


@pytest.mark.parametrize(("dilations", "target_id"), [((1,), None), ((1, 2, 4), None), ((1, 2), 7)])
def test_int8_follows_fp32_at_any_depth_and_ignores_padding(tmp_path, dilations, target_id):
    torch.manual_seed(0)
    config = CompactConfig(vocabulary=200, word=8, width=12, dilations=dilations, hidden=8, target_id=target_id)
    network, tokens = CompactNetwork(config), torch.randint(1, 200, (40, 6), dtype=torch.int32)
    tokens[:, 2] = 7
    write_weights(tmp_path, network, config)
    expected = network.float().eval()(tokens).detach().numpy()
    write_int8_graph([tokens.numpy()], network, tokens, tmp_path / "cpu.onnx")

    engine = create_engine("cpu", tmp_path, SPEC, 1)
    unpadded, padded = engine.run([tokens.numpy(), np.pad(tokens, [(0, 0), (0, 5)])])
    assert np.abs(unpadded - expected)[:, :OUTPUT_WIDTH].max() < 0.2 * expected[:, :OUTPUT_WIDTH].std(0).mean()
    assert padded == pytest.approx(unpadded, abs=1e-5)


def test_rows_are_drawn_from_each_set_by_its_passes():
    twice, none, half = sample_rows([(3, 2), (0, 1), (10, 0.5)], np.random.default_rng(0))
    assert (sorted(twice), len(none)) == ([0, 0, 1, 1, 2, 2], 0)
    assert len(set(half) & set(range(3, 13))) == len(half) == 5
