"""Runs a teacher over many texts, a cached chunk at a time."""

import logging
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from moodstream.bundle.files import CPU_GRAPH_FILE
from moodstream.bundle.schema import OUTPUT_WIDTH
from moodstream.inference.model import Model, StageSeconds
from moodstream.networks.loading import load_network
from moodstream.text.tokenizers import load_tokenizer
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.export.bert_int8 import write_int8_graph
from moodstream_build.export.model_files import encode_canaries
from moodstream_build.teacher.export import SPEC, get_or_train_teacher, read_teacher_sets
from moodstream_build.teacher.recipe import TeacherRecipe
from moodstream_build.teacher.train import MAX_SEQUENCE_LENGTH, spell_out_targets
from moodstream_build.training.cache import compute_digest, get_or_create_artifact
from moodstream_build.training.device import DEVICE, predict_outputs
from moodstream_build.training.labelled_sets import read_gold_sets

log = logging.getLogger(__name__)

_CHUNK_SIZE = 100_000 if DEVICE.type == "cuda" else 5000

type Infer = Callable[[Sequence[str]], NDArray[np.float32]]


class Labeller:
    """Trains its teacher on first use."""

    def __init__(self, recipe: TeacherRecipe, registry: DatasetRegistry, cache: Path) -> None:
        self.recipe, self._registry, self._cache = recipe, registry, cache

    @cached_property
    def directory(self) -> Path:
        return get_or_train_teacher(self.recipe, read_teacher_sets(self.recipe, self._registry), self._cache)

    def label(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """The teacher's outputs. For a text that has the TARGET marker, sentiment is toward the marker."""
        chunks = [np.empty((0, OUTPUT_WIDTH), np.float16)]
        for index, chunk in enumerate(batched(texts, _CHUNK_SIZE)):
            write = partial(self._write_chunk, chunk, f"{index * _CHUNK_SIZE + len(chunk):,} of {len(texts):,}")
            path = self.directory.parent / f"labels-{compute_digest(chunk)}.npy"
            chunks.append(np.load(get_or_create_artifact(path, write)))
        return np.concatenate(chunks).astype(np.float32)

    def _write_chunk(self, texts: Sequence[str], progress: str, path: Path) -> None:
        np.save(path, self._infer(spell_out_targets(texts)).astype(np.float16))
        log.info("%s: labelled %s", self.directory.name, progress)

    @cached_property
    def _infer(self) -> Infer:
        tokenizer = load_tokenizer(self.directory, SPEC.tokenizer)
        if DEVICE.type == "cuda":
            network = load_network(self.directory, SPEC, on_gpu=True)
            network.get_submodule("encoder").half()
            return lambda texts: predict_outputs(network, tokenizer, texts, MAX_SEQUENCE_LENGTH)

        # int8 changes an output by about 0.06 of its standard deviation, far less than a student's own error.
        def write_graph(path: Path) -> None:
            sets = read_gold_sets(self._registry, self.recipe.passes).values()
            samples = spell_out_targets(text for labelled in sets for text in labelled.texts)
            network, example = load_network(self.directory, SPEC), encode_canaries(tokenizer, MAX_SEQUENCE_LENGTH)
            write_int8_graph(tokenizer, samples, MAX_SEQUENCE_LENGTH, network, example, path)

        get_or_create_artifact(self.directory / CPU_GRAPH_FILE, write_graph)
        model = Model(self.directory, SPEC, "cpu", torch.get_num_threads())
        return lambda texts: model.infer(texts, StageSeconds()).outputs
