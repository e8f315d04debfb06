"""Trains the 16 distant-supervision models and the five classifiers, each a cached stage."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from moodstream.bundle.schema import OUTPUT_WIDTH
from moodstream.networks.asc import CLASSIFIERS, EMBEDDINGS, Classifier, SubModel
from moodstream.text.asc import CHANNELS, CLEANINGS, MAX_WORDS
from moodstream.text.asc.encoder import TextCleaner, WordIdEncoder
from moodstream_build.asc.corpus import build_id_array, read_vocabularies
from moodstream_build.asc.recipe import CORPUS_FILE, KEYWORDS_FILE, AscRecipe, get_vectors_filename
from moodstream_build.datasets.examples import Example, build_targets, compute_prior_offsets
from moodstream_build.training.cache import compute_digest, get_or_create_artifact, get_stage_directory
from moodstream_build.training.device import DEVICE, to_device
from moodstream_build.training.loop import fit, train_or_load
from moodstream_build.training.losses import compute_distillation_loss, compute_gold_loss
from moodstream_build.training.sampling import Rows, batch_by_length

type Ids = NDArray[np.int32]
"""Shape (posts, `MAX_WORDS`, `CHANNELS`)."""
type LabelFunction = Callable[[Sequence[str]], NDArray[np.float32]]

_DISTILLATION_LEARNING_RATE = 2e-3


class AscTrainer:
    def __init__(
        self, recipe: AscRecipe, corpus_directory: Path, gold_sets: Sequence[Sequence[Example]], cache: Path
    ) -> None:
        self._recipe, self._corpus_directory, self._gold_sets, self._cache = recipe, corpus_directory, gold_sets, cache
        self._gold_texts = [example.text for examples in gold_sets for example in examples]
        vocabularies = read_vocabularies(corpus_directory)
        self.config = replace(recipe.config, vocabularies=tuple(len(vocabularies[name]) for name in CLEANINGS))
        self._key = (corpus_directory.name, self.config, recipe.batch_size, recipe.learning_rate)
        self._distant_key = (*self._key, recipe.distant_examples, recipe.distant_epochs)
        self._gold_key = (*self._distant_key, recipe.gold_epochs, compute_digest(gold_sets))

    def train_distant_model(self, embedding: str, emotion: str) -> SubModel:
        """Trains a sub-model to separate the tweets that have `emotion`'s keywords from those that have none."""
        torch.manual_seed(0)
        sub_model = self._load_vectors(SubModel(self.config, embedding, self.config.distant_hidden), embedding)
        network = nn.Sequential(sub_model, nn.Linear(self.config.distant_hidden, 1))

        def train(checkpoint: Path) -> None:
            ids, labels = self._sample_distant_examples(sub_model.channel, EMBEDDINGS[embedding][1], emotion)
            frozen_epochs, unfrozen_epochs = self._recipe.distant_epochs
            other_parameters = [weight for weight in network.parameters() if weight is not sub_model.words.weight]
            groups = [
                {"params": other_parameters},
                {"params": [sub_model.words.weight], "unfreeze_at": frozen_epochs / (frozen_epochs + unfrozen_epochs)},
            ]

            def compute_loss(outputs: Tensor, rows: Rows) -> Tensor:
                return functional.binary_cross_entropy_with_logits(outputs[:, 0], to_device(labels[rows]))

            self._fit_network(network, groups, ids, frozen_epochs + unfrozen_epochs, compute_loss, checkpoint)

        train_or_load(network, get_stage_directory(self._cache, f"asc-{embedding}-{emotion}", self._distant_key), train)
        return sub_model

    def train_classifier(self, name: str) -> nn.Sequential:
        """Returns a `Classifier` and its output layer. An emotion's classifier starts from that emotion's vectors."""
        seed = CLASSIFIERS.index(name)  # with one seed, the five would be near copies
        network = self._create_classifier(seed)
        classifier = network.get_submodule("0.parts")

        def train(checkpoint: Path) -> None:
            for embedding in EMBEDDINGS if name != "general" else ():
                words = self.train_distant_model(embedding, name).words
                classifier.get_submodule(f"{embedding}.words").load_state_dict(words.state_dict())
            set_targets = [build_targets(examples) for examples in self._gold_sets]
            targets, offsets = (
                np.concatenate(set_targets),
                np.concatenate(list(map(compute_prior_offsets, set_targets))),
            )
            targets[:, 3:] = np.nan

            def compute_loss(outputs: Tensor, rows: Rows) -> Tensor:
                return compute_gold_loss(outputs + to_device(offsets[rows]), to_device(targets[rows]))

            groups = [{"params": list(network.parameters())}]
            self._fit_network(
                network,
                groups,
                self.encode_texts(self._gold_texts),
                self._recipe.gold_epochs,
                compute_loss,
                checkpoint,
                seed,
            )

        train_or_load(network, get_stage_directory(self._cache, f"asc-{name}", self._gold_key, seed), train)
        return network

    def distill_classifier(
        self, unlabelled: Sequence[str], predict_labels: LabelFunction, labeller_key: str
    ) -> nn.Sequential:
        """Not the paper's method: further trains the general classifier on every output of another model."""
        network, epochs = self.train_classifier("general"), self._recipe.soft_epochs

        def train(checkpoint: Path) -> None:
            groups = (unlabelled, self._gold_texts)
            ids = np.concatenate(list(map(self.encode_texts, groups)))
            targets = np.concatenate([predict_labels(texts)[:, :OUTPUT_WIDTH] for texts in groups])

            def compute_loss(outputs: Tensor, rows: Rows) -> Tensor:
                return compute_distillation_loss(outputs, to_device(targets[rows])) / len(rows)

            for module in network.modules():
                if isinstance(module, nn.Dropout):
                    module.p = 0  # few epochs over many texts do not overfit
            optimizer = torch.optim.AdamW(network.to(DEVICE).parameters(), _DISTILLATION_LEARNING_RATE, fused=True)
            self._fit_network(network, optimizer, ids, epochs, compute_loss, checkpoint)

        stage = get_stage_directory(
            self._cache, "asc-distilled", self._gold_key, labeller_key, compute_digest(unlabelled), epochs
        )
        train_or_load(network, stage, train)
        return network

    def encode_texts(self, texts: Sequence[str]) -> Ids:
        def write(path: Path) -> None:
            clean, id_encoder = (
                TextCleaner(self._corpus_directory),
                WordIdEncoder(read_vocabularies(self._corpus_directory)),
            )
            np.save(path, build_id_array(id_encoder, (clean(text).variants for text in texts), len(texts)))

        ids: Ids = np.load(get_or_create_artifact(self._corpus_directory / f"ids-{compute_digest(texts)}.npy", write))
        return ids

    def _create_classifier(self, seed: int) -> nn.Sequential:
        torch.manual_seed(seed)
        classifier = Classifier(self.config)
        for embedding, sub_model in classifier.parts.items():
            self._load_vectors(sub_model, embedding)
        return nn.Sequential(classifier, nn.Linear(self.config.hidden, OUTPUT_WIDTH))

    @torch.no_grad()
    def _load_vectors[Module: nn.Module](self, sub_model: Module, embedding: str) -> Module:
        for table, name in (("words", embedding), ("tags", EMBEDDINGS[embedding][1])):
            vectors = torch.from_numpy(np.load(self._corpus_directory / get_vectors_filename(name)))
            sub_model.get_parameter(f"{table}.weight")[1:] = vectors[1:]
        return sub_model

    @cached_property
    def _corpus_ids(self) -> Ids:
        ids: Ids = np.load(self._corpus_directory / CORPUS_FILE, "r")
        return ids

    def _sample_distant_examples(self, channel: int, cleaning: str, emotion: str) -> tuple[Ids, NDArray[np.float32]]:
        keywords = orjson.loads((self._corpus_directory / KEYWORDS_FILE).read_bytes())[emotion]
        random = np.random.default_rng(0)
        has_keyword = np.isin(self._corpus_ids[:, :, CHANNELS.index(("simple", "word"))], keywords["simple"]).any(1)
        positive_rows, negative_rows = (
            random.permutation(np.flatnonzero(mask)) for mask in (has_keyword, ~has_keyword)
        )
        positive_rows = positive_rows[: self._recipe.distant_examples]
        ids = self._corpus_ids[np.concatenate([positive_rows, negative_rows[: max(len(positive_rows), 1)]])]
        # Half of the tweets lose their keywords, or the model would learn only the keyword list.
        drop_mask = np.isin(ids[:, :, channel], keywords[cleaning]) & (random.random((len(ids), 1)) < 0.5)
        ids[drop_mask] = 0
        ids = np.take_along_axis(ids, np.argsort(drop_mask, 1, kind="stable")[:, :, None], 1)
        return ids, (np.arange(len(ids)) < len(positive_rows)).astype(np.float32)

    def _fit_network(
        self,
        network: nn.Module,
        optimizer: torch.optim.Optimizer | list[Any],
        ids: Ids,
        epochs: float,
        compute_loss: Callable[[Tensor, Rows], Tensor],
        checkpoint: Path,
        seed: int = 0,
    ) -> None:
        """If `optimizer` is a list of parameter groups, they are trained with the paper's AdaGrad."""
        network.to(DEVICE)
        if isinstance(optimizer, list):
            optimizer = torch.optim.Adagrad(optimizer, self._recipe.learning_rate, fused=DEVICE.type == "cpu" or None)
        random, lengths = np.random.default_rng(seed), ids.any(2).sum(1).clip(1, MAX_WORDS)
        batches = [
            batch
            for _ in range(int(np.ceil(epochs)))
            for batch in batch_by_length(np.arange(len(ids)), lengths, self._recipe.batch_size, random)
        ]
        batches = batches[: round(len(batches) * epochs / np.ceil(epochs))]

        def compute_batch_loss(rows: Rows) -> Tensor:
            return compute_loss(network(to_device(ids[rows, : lengths[rows].max()]).transpose(0, 1)).float(), rows)

        fit(network, optimizer, batches, compute_batch_loss, checkpoint, log_count=4)
