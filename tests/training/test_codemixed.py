import math

import numpy as np
import pytest
import torch

from moodstream import Scorer
from moodstream.cli import main
from moodstream.networks.transformer import CodeMixedNetwork
from moodstream.text.codemixed import KeepingCleaner, apply_cleaning_rules
from moodstream_build.codemixed import ablation
from moodstream_build.codemixed.recipe import CodeMixedRecipe
from moodstream_build.codemixed.ulmfit import UNFREEZE_INTERVAL, build_parameter_groups, compute_slanted_triangular_rate
from moodstream_build.datasets.examples import Example
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.evaluation.tasks import evaluate_official
from moodstream_build.export.bert_int8 import Int8Linear
from moodstream_build.export.calibration import fit_best_temperature
from moodstream_build.presets import PRESETS, PresetOverrides
from moodstream_build.training.loop import fit
from moodstream_build.training.pretrained import load_encoder


@pytest.fixture
def network(tiny):
    return CodeMixedNetwork(load_encoder(str(tiny.directory / "bert"), "codemixed", "rules")[0])


def test_the_papers_rules_and_the_ones_that_keep_hashtags_and_emoji():
    text = "@Ana  Qué BUENOOOO, llueve #FelizLunes 😍😍😍 2000"
    assert apply_cleaning_rules(text) == "que bueno, llueve 😍 2000"
    assert KeepingCleaner({"😍": "heart eyes"})(text) == "que bueno, llueve feliz lunes heart eyes 2000"


def test_the_schedule_is_howard_and_ruders_equation_3():
    steps, cut_fraction, ratio = 1000, 0.1, 32
    cut = math.floor(steps * cut_fraction)
    for step in range(steps + 1):
        fraction = step / cut if step < cut else 1 - (step - cut) / (cut * (1 / cut_fraction - 1))
        assert compute_slanted_triangular_rate(step / steps) == pytest.approx((1 + fraction * (ratio - 1)) / ratio)


def test_layers_unfreeze_from_the_top_with_learning_rates_2_6_times_apart(network, tmp_path):
    groups, first_trained = build_parameter_groups(network, 1e-5), {}
    assert [group["lr"] for group in groups] == pytest.approx([1e-5 * 2.6**power for power in (2, 1, 0, -1, -2)])

    def compute_loss(step):
        for name, weight in network.named_parameters():
            if weight.requires_grad:
                first_trained.setdefault(name, step)
        return network(torch.tensor([[1, 5, 3]])).float().sum()

    fit(network, torch.optim.AdamW(groups), range(50), compute_loss, tmp_path / "checkpoint")
    order = ["head", *(f"layer.{index}." for index in (2, 1, 0)), "embeddings"]
    steps = [{step for name, step in first_trained.items() if part in name} for part in order]
    assert steps == [{round(50 * UNFREEZE_INTERVAL * depth)} for depth in range(5)]


def test_the_ablation_prints_the_papers_six_rows_ours_and_a_constant(tiny, capsys):
    assert main(["ablate", *tiny.flags, f"--other-base={tiny.directory / 'bert'}"]) == 0
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in capsys.readouterr().out.splitlines()[2:]]
    steps = [["none", "no"], ["rules", "no"], ["rules", "yes"]]
    assert [row[1:3] for row in rows] == [*steps, *steps, ["keeping", "yes"], ["", ""], ["", ""]]
    assert float(rows[6][3]) > float(rows[8][3]) + 0.3


def test_only_the_adjusted_row_uses_a_splits_class_priors(monkeypatch, tmp_path):
    labels = {"train": [0, 1, 1, 2], "dev": [0, 1, 1, 2], "test": [1, 2, 2, 2]}
    registry = DatasetRegistry(tmp_path)
    registry.read = lambda _, split: [Example("hola", {"sentiment": label}) for label in labels[split]]
    monkeypatch.setattr(ablation, "predict_logits", lambda _, texts, *__: np.log([[0.25, 0.5, 0.25]] * len(texts)))
    *_, unadjusted, adjusted, constant = ablation.generate_ablation_table(
        CodeMixedRecipe(), "other", registry, tmp_path
    )
    # The test split's weighted F1 is 1/4 * 2/5 for all neutral, and 3/4 * 6/7 for all positive.
    assert [line.split("|")[6].strip() for line in (unadjusted, adjusted, constant)] == ["0.100", "0.643", "0.100"]


def test_classes_are_balanced_only_as_far_as_helps_on_dev():
    labels = np.repeat([0, 1, 2], [30, 30, 540])
    logits = (np.eye(3)[labels] + np.random.default_rng(0).normal(size=(600, 3))).astype(np.float32)
    selected_bias, unbalanced_bias, balanced_bias = (
        fit_best_temperature(logits, labels, options)[1] for options in ([1, 0], [0], [1])
    )
    assert selected_bias.tolist() == unbalanced_bias.tolist()
    assert unbalanced_bias[2] > balanced_bias[2] + 1


@torch.no_grad()
def test_quantization_preserves_the_output_for_the_mean_input():
    torch.manual_seed(0)
    linear, mean = torch.nn.Linear(64, 8), 5 * torch.randn(64)
    int8_linear = Int8Linear(linear, mean - 1, mean + 1, mean)
    weights = int8_linear.quantized_weights * int8_linear.weight_scales
    outputs = (mean * int8_linear.smoothing_factors) @ weights + int8_linear.corrected_bias
    torch.testing.assert_close(outputs, linear(mean), atol=1e-4, rtol=0)


def test_epochs_can_be_overridden():
    assert PRESETS["cpu"].apply_overrides(PresetOverrides(epochs=7)).codemixed.epochs == 7


def test_the_last_layer_runs_on_one_token_and_matches_the_reference_encoder(network, tiny):
    reference_encoder, tokens = (
        load_encoder(str(tiny.directory / "bert"), "codemixed", "rules")[0],
        torch.tensor([[2, 7, 5, 9, 3]]),
    )
    assert network.eval().run_encoder(tokens).last_hidden_state.shape[1] == 1
    torch.testing.assert_close(network.compute_first_and_mean(tokens)[0], reference_encoder(tokens - 1).pooler_output)


def test_a_hinglish_model_scores_its_language_and_no_unsupported_one(tiny, tmp_path):
    scorer = Scorer(tiny.build("codemixed", tmp_path / "bundle", "--pair=hinglish"))
    texts = ["yeh raat bahut badhiya hai bhai", "dzisiaj jest bardzo ładna pogoda w mieście", "this is a lovely day"]
    assert [record.get("lang") for record in scorer.score(texts)] == ["hi-en", None, "en"]
    results = {result.task: result.value for result in evaluate_official(scorer, DatasetRegistry(tiny.data), "test")}
    assert results["Hinglish weighted F1"] > 0.7
