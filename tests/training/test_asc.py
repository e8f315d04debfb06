import csv
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file

from moodstream.networks.asc import CLASSIFIERS, AscConfig, SubModel, compute_soft_vote
from moodstream.networks.pooled_filters import PooledFilters
from moodstream.text.asc import FEATURE_RESOLUTION, FEATURES, get_row_length
from moodstream.text.asc.cleaning import Cleaner
from moodstream.text.asc.encoder import AscTokenizer
from moodstream.text.asc.tagger import Tagger
from moodstream.text.asc.words import tokenize_text
from moodstream.text.translation import Translator
from moodstream_build.asc.heads import LabelledFeatures, compute_tanimoto_loss, select_features
from moodstream_build.asc.importance import compute_pratt_importances
from moodstream_build.asc.tables import build_tables, compute_tagger_accuracy, train_tagger
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.export.calibration import search_thresholds
from support.stream import parse_records, run_moodstream


@pytest.fixture(scope="module")
def tagger(data, tmp_path_factory):
    train_tagger(DatasetRegistry(data), path := tmp_path_factory.mktemp("tagger") / "tagger")
    return Tagger(path)


@pytest.fixture(scope="module")
def tokenizer(tiny):
    return AscTokenizer(tiny["asc"] / "asc")


def test_the_tagger_gets_88_percent_on_daily547(tagger, data):
    assert compute_tagger_accuracy(tagger, data) >= 0.88


def test_both_cleanings_give_table_1(tagger, data):
    tokens = tokenize_text("@USAIRWAYS is right :-) ! Flying in September #NiceToFly")[1]
    cleaner = Cleaner(build_tables(data, ["is", "flying", "nice"]))
    simple = cleaner.clean_simple(tokens, tagger(tokens))
    assert [" ".join(word for word, _ in words) for words in (simple, cleaner.clean_complex(simple))] == [
        "twitter-entity is right happy-smily ! flying in september nice to fly",
        "twitter-entity be right happy-smily ! fly in date pleasant to fly",
    ]


def test_the_features_of_section_6(tokenizer):
    (row,) = tokenizer.encode(["@you I'm sooo VERY " + "adore x " * 4 + "hardly #hate #sarcasm"])
    values = dict(zip(FEATURES, np.frombuffer(row, tokenizer.dtype) / FEATURE_RESOLUTION, strict=False))
    assert [values[name] for name in ("at", "hash", "irony", "caps", "long", "dim")] == [1] * 6
    assert (values["hash_anger"], values["hash_joy"], values["love"]) == (0.8, 0, 5)


@settings(max_examples=100)
@given(st.text())
def test_any_text_gives_a_complete_row(tokenizer, text):
    length = len(tokenizer.encode([text])[0]) // tokenizer.dtype.itemsize
    assert length in {get_row_length(words) for words in range(1, 4000)}


def test_the_sub_model_has_the_papers_sizes_and_ignores_padding():
    torch.manual_seed(0)
    sub_model = SubModel(AscConfig((50, 50)), "w2v_200", 30).eval()
    assert (sub_model.forwards.input_size, sub_model.forwards.hidden_size, sub_model.hidden.in_features) == (
        208,
        200,
        600,
    )
    ids = torch.randint(1, 20, (5, 2, 4))
    assert torch.allclose(
        sub_model(ids), sub_model(torch.cat([ids, torch.zeros(35, 2, 4, dtype=ids.dtype)])), atol=1e-5
    )


def test_the_pooled_filters_give_a_plain_convolutions_outputs_and_gradients():
    torch.manual_seed(0)
    filters, states = PooledFilters(5, 4, 3), torch.randn(6, 4, 5, requires_grad=True)
    mask = torch.arange(6)[:, None] < torch.tensor([6, 3, 1, 0])
    baseline = []
    for width, layer in enumerate(filters, 1):
        padded_states = torch.nn.functional.pad((states * mask[:, :, None]).permute(1, 2, 0), (0, width - 1))
        values = torch.conv1d(padded_states, layer.weight.view(4, width, 5).transpose(1, 2), layer.bias)
        baseline.append((values.relu() * mask.T[:, None]).amax(2))
    baseline, inputs = torch.cat(baseline, 1), [states, *filters.parameters()]
    expected = torch.autograd.grad(baseline.square().sum(), inputs)
    for training in (True, False):
        pooled = filters.train(training)(states, mask)
        torch.testing.assert_close(pooled, baseline)
        torch.testing.assert_close(torch.autograd.grad(pooled.square().sum(), inputs), expected)


def test_the_pooled_filters_train_in_bf16():
    torch.manual_seed(0)
    filters, states, gradients = PooledFilters(5, 4, 3), torch.randn(6, 64, 5), []
    for dtype, use_autocast in ((torch.float32, False), (torch.float32, True), (torch.bfloat16, True)):
        with torch.autocast("cpu", torch.bfloat16, enabled=use_autocast):
            loss = filters(states.to(dtype).detach().requires_grad_(), torch.ones(6, 64, dtype=torch.bool)).sum()
        gradients.append(
            torch.cat([sub_model.flatten() for sub_model in torch.autograd.grad(loss, [*filters.parameters()])])
        )
    assert all(torch.cosine_similarity(gradients[0], other, 0) > 0.99 for other in gradients[1:])


def test_the_soft_vote_and_the_tanimoto_loss_follow_their_formulas():
    probabilities = torch.tensor([[0.2, 0.6], [0.3, 0.2], [0.5, 0.2]])  # labels by voters
    assert compute_soft_vote(probabilities.log().reshape(1, -1), 2).item() == pytest.approx((0.3 - 0.4) / 2 / 2 + 0.5)
    assert compute_tanimoto_loss(torch.tensor([[0.5, 0.25]]), torch.tensor([[1.0, 0.0]])).item() == pytest.approx(
        1 - 0.5 / 1.25
    )


def test_the_threshold_search_separates_the_classes():
    scores = np.linspace(0, 1, 50)
    classes = np.searchsorted([0.1, 0.8], scores)
    assert np.array_equal(
        np.searchsorted(search_thresholds(scores, classes, np.array([0.4, 0.5])), scores, "right"), classes
    )


def test_sparse_features_and_groups_that_raise_the_dev_error_are_dropped():
    train, dev = np.random.default_rng(0).normal(size=(2, 500, 3)).astype(np.float32)
    train[7:, 2] = 0
    selection = select_features(
        LabelledFeatures(train, train.sum(1, keepdims=True)),
        LabelledFeatures(dev, dev[:, :1] + dev[:, 2:]),
        np.array(list("abc")),
    )
    assert (selection.scales != 0).tolist() == [True, False, False]


def test_pratt_importances_split_the_explained_variance():
    inputs = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]], float)
    assert compute_pratt_importances(inputs, inputs @ [1, 2], np.array(["a", "b"])) == pytest.approx(
        {"b": 0.8, "a": 0.2}
    )


def test_the_five_classifiers_start_from_different_seeds(tiny):
    weights = load_file(tiny["asc"] / "asc/weights.safetensors")
    hidden_weights = torch.stack([weights[f"classifiers.{name}.hidden.weight"].flatten() for name in CLASSIFIERS])
    assert torch.corrcoef(hidden_weights.float()).triu(1).abs().max() < 0.3


def test_the_bundle_has_the_importance_table_and_plot(tiny):
    rows = csv.DictReader((tiny["asc"] / "asc/importance.csv").read_text().splitlines())
    assert sum(float(row["share"]) for row in rows) == pytest.approx(1, abs=0.01)
    assert "Pratt" in (tiny["asc"] / "asc/importance.svg").read_text()


def test_mentions_and_emoji_bypass_the_translator_and_a_long_post_is_marked_truncated(tiny):
    translator = Translator(tiny["asc"] / "translator", 1)
    translations, truncated_indices = translator.translate(["@ana HOY es un día FATAL 😡", "😡", "es fatal. " * 20])
    assert (translations[:2], truncated_indices) == (["this is awful @ana 😡", "😡"], [2])


def test_forked_processes_translate_too(tiny, tmp_path):
    (path := tmp_path / "posts.txt").write_text("hoy es un día muy triste en mi casa, otra noche de trabajo\n" * 9000)
    records = parse_records(run_moodstream("score", path, "--threads=2", f"--model={tiny['asc']}").stdout)
    assert (len(records), len({record["valence"]["score"] for record in records})) == (9000, 1)


@pytest.mark.parametrize("labeller", [[], ["--labeller=compact"]])
def test_soft_labels_can_train_the_general_classifier(tiny, tmp_path, monkeypatch, labeller):
    def stop_before_export(directory, _):
        raise StopIteration(shutil.copytree(directory, tmp_path / "distilled"))

    monkeypatch.setattr("moodstream_build.asc.stages.write_graphs", stop_before_export)
    with pytest.raises(StopIteration):
        tiny.build("asc", tmp_path / "bundle", "--soft-labels", "--translator=none", *labeller)
    baseline, distilled = (
        load_file(directory / "weights.safetensors") for directory in (tiny["asc"] / "asc", tmp_path / "distilled")
    )
    changed = {
        name.rsplit(".parts", 1)[0]
        for name in baseline
        if ".parts" in name and not baseline[name].equal(distilled[name])
    }
    assert changed == {"classifiers.general"}
