"""The compact model's stages, from data sets to model directories."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from moodstream.bundle.schema import OUTPUT_WIDTH, STANDARD_OFFSETS
from moodstream.bundle.spec import LANGUAGE_OUTPUT, EngineSettings, ModelSpec
from moodstream.inference.batching import split_micro_batches
from moodstream.networks.compact import CompactNetwork
from moodstream.text.pretokenizer import TARGET
from moodstream_build.compact import language, students
from moodstream_build.compact.int8 import write_int8_graph
from moodstream_build.compact.language_texts import read_language_texts
from moodstream_build.compact.recipe import CompactRecipe, StudentRecipe
from moodstream_build.compact.transfer import read_gold_texts
from moodstream_build.compact.vocabulary import Vocabulary, count_words, learn_vocabulary
from moodstream_build.compact.word_features import compute_word_features
from moodstream_build.datasets.definitions import DATASETS
from moodstream_build.datasets.examples import get_label_column
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.export.bundling import BASE_MODEL, TARGET_MODEL
from moodstream_build.export.calibration import find_labelled_heads, fit_best_temperature
from moodstream_build.export.model_files import write_graphs, write_weights
from moodstream_build.export.trained import TrainedModel, create_route
from moodstream_build.identity import load_aliases
from moodstream_build.languages import LANGUAGES
from moodstream_build.teacher.labelling import Labeller
from moodstream_build.teacher.recipe import TeacherRecipe, find_teacher
from moodstream_build.training.cache import compute_digest, get_or_create_artifact, get_stage_directory
from moodstream_build.training.device import DEVICE, predict_outputs
from moodstream_build.training.labelled_sets import CUSTOM_SET, TARGET_PREFIX, LabelledSet, generate_grammar_sets
from moodstream_build.training.sampling import sample_evenly

log = logging.getLogger(__name__)

_ENGINES = {"cpu": EngineSettings(0.1, 2048), "gpu": EngineSettings(0.05, 32_768, bucket_lengths=(16, 32, 64))}
SPEC = ModelSpec("compact", "aliased_words", 256, STANDARD_OFFSETS | {LANGUAGE_OUTPUT: OUTPUT_WIDTH}, _ENGINES)
TARGET_SPEC = replace(SPEC, max_sequence_length=128, output_offsets={"sentiment": 0})

_GOLD_TEXT_WEIGHT = 2
_VOCABULARY_GRAMMAR_COUNT = 30_000
_WORDS_PER_UNSUPPORTED_LANGUAGE = 120
_INT8_SAMPLES_PER_SET = 150


def write_compact(
    bundle: Path,
    recipe: CompactRecipe,
    teachers: Sequence[TeacherRecipe],
    registry: DatasetRegistry,
    cache: Path,
    labels_directory: Path | None = None,
) -> list[TrainedModel]:
    """Without every public set, the model can't learn languages or targets, and serves beside the shipped one."""
    registry.check_datasets([*DATASETS, *(f"unlabelled/{code}" for code in LANGUAGES), "other-languages"])
    name = BASE_MODEL if registry.has_all_datasets else "own-compact"
    heads = {code: find_labelled_heads(registry, code) for code in LANGUAGES}
    if not (routes := {code: create_route(name, names) for code, names in heads.items() if names}):
        return []
    vocabulary = build_vocabulary(recipe.student, registry)
    labellers = {teacher.name: Labeller(teacher, registry, cache) for teacher in teachers}
    labels_directory = labels_directory or _get_labels_directory(recipe, teachers, registry, cache)

    def train(
        student: StudentRecipe, features: NDArray[np.floating], target_id: int | None = None
    ) -> tuple[CompactNetwork, list[str], dict[str, int]]:
        """Returns the network, sample texts and the size of each training set."""
        for_targets = target_id is not None
        teacher_sets = students.get_teacher_sets(
            student, for_targets, registry, lambda code: labellers[find_teacher(teachers, code).name], labels_directory
        )
        gold_sets = students.get_gold_sets(student, for_targets, registry)
        config = replace(
            student.config,
            vocabulary=len(vocabulary.tokens),
            evidence_width=language.EVIDENCE_WIDTH,
            language_classes=len(LANGUAGES) + 1,
            target_id=target_id,
        )
        network = students.get_or_train_student(
            student, config, vocabulary, features, teacher_sets, list(gold_sets.values()), cache
        )
        sets = gold_sets | {
            f"teacher-labelled {code}": labelled for code, labelled in zip(LANGUAGES, teacher_sets, strict=False)
        }
        return network, _sample_texts(list(sets.values())), {key: len(labelled.texts) for key, labelled in sets.items()}

    network, samples, counts = train(
        recipe.student, get_word_features(recipe.student, vocabulary, teachers[-1], labels_directory)
    )
    models = [TrainedModel(name, SPEC, routes, counts)]
    if name == BASE_MODEL:
        log.info("training the language classifier")
        language.train_language_classifier(network, vocabulary, read_language_texts(registry), bundle / "checkpoint")
        (bundle / "checkpoint").unlink(missing_ok=True)
        features, target_id = students.get_word_vectors(network), vocabulary.tokens.index(TARGET)
        target_network, target_samples, target_counts = train(recipe.target_student, features, target_id)
        _calibrate_target_network(target_network, vocabulary, registry)
        write_student(bundle / TARGET_MODEL, target_network, TARGET_SPEC, vocabulary, target_samples)
        models.append(TrainedModel(TARGET_MODEL, TARGET_SPEC, {}, target_counts))
    write_student(bundle / name, network, SPEC, vocabulary, samples)
    return models


def write_student(
    directory: Path, network: CompactNetwork, spec: ModelSpec, vocabulary: Vocabulary, sample_texts: Sequence[str]
) -> None:
    """`sample_texts` set the int8 scales."""
    directory.mkdir()
    vocabulary.write(directory)
    write_weights(directory, network, network.config)
    tokenizer = vocabulary.tokenizer
    batches = split_micro_batches(
        tokenizer.encode(sample_texts), tokenizer.dtype, spec.max_sequence_length, 2048, max_padding_tokens=0
    )
    write_graphs(directory, spec, partial(write_int8_graph, batches.tokens))


def build_vocabulary(recipe: StudentRecipe, registry: DatasetRegistry) -> Vocabulary:
    """Ranks words by their frequency in each language, times the language's `vocabulary_weight`."""
    log.info("learning the vocabulary")
    scores: dict[str, float] = Counter()  # type: ignore[assignment]
    for code, entry in LANGUAGES.items():
        grammar_sets = generate_grammar_sets(registry, {code: min(recipe.grammar_count, _VOCABULARY_GRAMMAR_COUNT)})
        counts = count_words(registry.read_unlabelled(code) + read_gold_texts(registry, code) * _GOLD_TEXT_WEIGHT)
        total = counts.total()
        # Every word of the grammar gets a token, without the frequency that its repetition would give it.
        for labelled in grammar_sets.values():
            counts.update(dict.fromkeys(count_words(labelled.texts), 1 + int(total / entry.vocabulary_weight * 1e-6)))
        for word, count in counts.items():
            scores[word] += entry.vocabulary_weight * (count - 0.5) / total
    for texts in registry.read_other_languages("train").values():
        for word, _ in count_words(texts).most_common(_WORDS_PER_UNSUPPORTED_LANGUAGE):
            scores[word] += 1e-5
    return learn_vocabulary(scores, load_aliases(), recipe.config.vocabulary)


def get_word_features(
    recipe: StudentRecipe, vocabulary: Vocabulary, teacher: TeacherRecipe, labels_directory: Path
) -> NDArray[np.floating]:
    if not recipe.teacher_label_count:
        return np.zeros((len(vocabulary.tokens), 1))
    path = labels_directory / f"word-features-{compute_digest(vocabulary.tokens)}.npy"
    get_or_create_artifact(path, lambda path: np.save(path, compute_word_features(vocabulary.tokens, teacher.base)))
    features: NDArray[np.floating] = np.load(path)
    return features


def _get_labels_directory(
    recipe: CompactRecipe, teachers: Sequence[TeacherRecipe], registry: DatasetRegistry, cache: Path
) -> Path:
    counts = (recipe.student.teacher_label_count, recipe.target_student.teacher_label_count)
    examples = [
        registry.read_custom("train"),
        *(registry.read(name, "train") for name in teachers[-1].passes if name != CUSTOM_SET),
    ]
    return get_stage_directory(cache, "labels", teachers, counts, compute_digest(examples))


def _sample_texts(sets: Sequence[LabelledSet]) -> list[str]:
    return [text for labelled in sets for text in sample_evenly(labelled.texts, _INT8_SAMPLES_PER_SET)]


def _calibrate_target_network(network: CompactNetwork, vocabulary: Vocabulary, registry: DatasetRegistry) -> None:
    """Folds a temperature and a bias, fitted on the target sets' dev splits, into the output layer."""
    examples = [
        example for name in DATASETS if name.startswith(TARGET_PREFIX) for example in registry.read(name, "dev")
    ]
    texts = [example.text for example in examples]
    logits = predict_outputs(network.to(DEVICE), vocabulary.tokenizer, texts, TARGET_SPEC.max_sequence_length)
    scale, bias = fit_best_temperature(logits, get_label_column(examples, "sentiment"), balance_exponents=[0.0])
    head = network.cpu().head
    head.weight.data.mul_(scale)
    head.bias.data.mul_(scale).add_(torch.from_numpy(bias))
