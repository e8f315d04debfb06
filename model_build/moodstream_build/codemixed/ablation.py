"""The paper's Table 2, with a row that keeps hashtags and emoji."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from moodstream.bundle.schema import SENTIMENT_COLUMNS, SENTIMENTS
from moodstream_build.codemixed.recipe import MAX_SEQUENCE_LENGTH, CodeMixedRecipe
from moodstream_build.codemixed.train import read_training_examples, train_codemixed
from moodstream_build.datasets.examples import Example, build_targets, compute_prior_offsets, get_label_column
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.evaluation.metrics import compute_macro_f1, compute_weighted_f1
from moodstream_build.training.cache import get_or_create_artifact, get_stage_directory
from moodstream_build.training.device import predict_outputs

_VARIANTS = (("none", False), ("rules", False), ("rules", True))


def build_ablation_recipes(recipe: CodeMixedRecipe, other_base: str) -> list[CodeMixedRecipe]:
    variants = [(base, *variant) for base in (recipe.base, other_base) for variant in _VARIANTS] + [
        (recipe.base, "keeping", True)
    ]
    return [replace(recipe, base=base, cleaning=cleaning, ulmfit=ulmfit) for base, cleaning, ulmfit in variants]


def predict_logits(
    variant_recipe: CodeMixedRecipe, texts: list[str], registry: DatasetRegistry, cache: Path
) -> NDArray[np.float32]:
    examples = read_training_examples(variant_recipe, registry)

    def write(path: Path) -> None:
        np.save(
            path,
            predict_outputs(*train_codemixed(variant_recipe, examples, cache), texts, MAX_SEQUENCE_LENGTH)[
                :, SENTIMENT_COLUMNS
            ],
        )

    logits: NDArray[np.float32] = np.load(
        get_or_create_artifact(
            get_stage_directory(cache, "ablation", variant_recipe, examples, texts) / "logits.npy", write
        )
    )
    return logits


def generate_ablation_table(
    recipe: CodeMixedRecipe, other_base: str, registry: DatasetRegistry, cache: Path
) -> Iterator[str]:
    """Yields lines of Markdown. Each network's argmax is scored, with no calibration and no language routing."""
    splits = [[example for example in registry.read(recipe.pair, split) if example.labels] for split in ("dev", "test")]
    gold_labels = [get_label_column(examples, "sentiment") for examples in splits]
    texts = [example.text for examples in splits for example in examples]

    def format_row(title: str, predictions: list[np.ndarray]) -> str:
        pairs = zip(gold_labels, predictions, strict=True)
        return f"| {title} |" + "".join(
            f" {f1(*pair):.3f} |" for pair in pairs for f1 in (compute_weighted_f1, compute_macro_f1)
        )

    yield "| Encoder | Pre-processing | ULMFiT | Dev weighted F1 | Dev macro-F1 | Test weighted F1 | Test macro-F1 |"
    yield "| --- " * 7 + "|"
    variant_logits = []
    for variant_recipe in build_ablation_recipes(recipe, other_base):
        variant_logits.append(np.split(predict_logits(variant_recipe, texts, registry, cache), [len(gold_labels[0])]))
        title = (
            f"{Path(variant_recipe.base).name} | {variant_recipe.cleaning} | {'yes' if variant_recipe.ulmfit else 'no'}"
        )
        yield format_row(title, [logits.argmax(1) for logits in variant_logits[-1]])
    best_logits = max(variant_logits, key=lambda logits: compute_weighted_f1(gold_labels[0], logits[0].argmax(1)))
    training_priors = _compute_log_priors(read_training_examples(recipe, registry))
    adjusted_predictions = [
        (logits + _compute_log_priors(split) - training_priors).argmax(1)
        for logits, split in zip(best_logits, splits, strict=True)
    ]
    yield format_row("The best on dev, adjusted to each split's class priors | |", adjusted_predictions)
    majority_class = int(_compute_log_priors(splits[0]).argmax())
    yield format_row(
        f"Always {SENTIMENTS[majority_class]} | |", [np.full_like(gold, majority_class) for gold in gold_labels]
    )


def _compute_log_priors(examples: list[Example]) -> NDArray[np.float32]:
    return compute_prior_offsets(build_targets(examples))[0, SENTIMENT_COLUMNS]
