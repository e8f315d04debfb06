"""Detects each text's language, and runs the model that the language's route names."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from moodstream.bundle.manifest import Manifest
from moodstream.bundle.schema import Head, get_head_columns
from moodstream.bundle.spec import LANGUAGE_OUTPUT, ModelSpec, Route
from moodstream.extras import require_extra
from moodstream.inference.model import Inference, Model, StageSeconds
from moodstream.inference.scores import EMPTY, SCORED, UNSUPPORTED

if TYPE_CHECKING:
    from moodstream.text.translation import Translator

type Rows = NDArray[np.void]
"""For each text: uncalibrated `outputs` in the order of the heads, `language`, `status` and `truncated`."""


def get_route_key(route: Route) -> str:
    """Equal for routes that differ only in calibration."""
    return repr((route.model, route.translator, route.outputs, route.claim_output))


def get_extra_languages(manifest: Manifest) -> list[str]:
    """Returns the languages that neither the base model nor a claim output detects, which `py3langid` identifies."""
    return [
        language
        for language, route in manifest.routes.items()
        if language not in manifest.detected_languages and not route.claim_output
    ]


def _map_columns(heads: Mapping[str, Head], outputs: Mapping[str, str], spec: ModelSpec) -> NDArray[np.intp]:
    """Two rows: the columns of the heads in `outputs`, and the model's corresponding columns."""
    head_columns = get_head_columns(heads)
    pairs = [
        (head_columns[head].start + index, spec.output_offsets[output] + index)
        for head, output in outputs.items()
        for index in range(len(heads[head].labels))
    ]
    return np.array(pairs, np.intp).reshape(-1, 2).T


class RoutedModel:
    """A route's model, preceded by the route's translator."""

    def __init__(
        self, bundle_directory: Path, heads: Mapping[str, Head], route: Route, model: Model, threads: int
    ) -> None:
        self._model = model
        self._translator: Translator | None = None
        if route.translator:
            with require_extra("asc"):
                from moodstream.text import translation
            self._translator = translation.Translator(bundle_directory / route.translator, threads)
        self.head_columns, self.model_columns = _map_columns(heads, route.outputs, model.spec)
        self.claim_column = model.spec.output_offsets[route.claim_output] if route.claim_output else None
        self.language_indices: list[int] = []

    def infer(self, texts: Sequence[str], seconds: StageSeconds) -> Inference:
        if self._translator is None:
            return self._model.infer(texts, seconds)
        started_at = perf_counter()
        translations, truncated_indices = self._translator.translate(texts)
        seconds.tokenise += perf_counter() - started_at
        inference = self._model.infer(translations, seconds)
        inference.truncated[truncated_indices] = True
        return inference


class Router:
    def __init__(self, bundle_directory: Path, manifest: Manifest, models: Mapping[str, Model], threads: int) -> None:
        heads, languages = manifest.heads, list(manifest.routes)
        self._base_model = models[manifest.base_model]
        _, self._base_columns = _map_columns(heads, {name: name for name in heads}, self._base_model.spec)
        self.row_dtype = np.dtype(
            [
                ("outputs", np.float32, (len(self._base_columns),)),
                ("language", np.intp),
                ("status", np.intp),
                ("truncated", bool),
            ],
            align=True,
        )
        # Indexed by the language logit; the last one stands for any other language.
        self._detected_indices = np.array([*map(languages.index, manifest.detected_languages), 0])
        self._detected_statuses = np.array([SCORED] * len(manifest.detected_languages) + [UNSUPPORTED])
        language_offset = self._base_model.spec.output_offsets[LANGUAGE_OUTPUT]
        self._language_columns = slice(language_offset, language_offset + len(self._detected_indices))
        self._identifier = None
        if extra_languages := get_extra_languages(manifest):
            with require_extra("transformer"):
                from moodstream.text.language_identifier import LanguageIdentifier
            self._identifier = LanguageIdentifier()
        self._extra_indices = {language: languages.index(language) for language in extra_languages}
        # Languages whose routes differ only in calibration share micro-batches.
        self._routed_models: dict[str, RoutedModel] = {}
        for index, route in enumerate(manifest.routes.values()):
            if route.model != manifest.base_model:
                if (key := get_route_key(route)) not in self._routed_models:
                    self._routed_models[key] = RoutedModel(bundle_directory, heads, route, models[route.model], threads)
                self._routed_models[key].language_indices.append(index)

    def route_texts(self, texts: Sequence[str], seconds: StageSeconds) -> Rows:
        base = self._base_model.infer(texts, seconds)
        outputs, truncated = base.outputs.take(self._base_columns, 1), base.truncated
        detected = base.outputs[:, self._language_columns].argmax(1)
        language = self._detected_indices[detected]
        status = np.where(base.has_content, self._detected_statuses[detected], EMPTY)
        if self._identifier:
            for index in np.flatnonzero(status == UNSUPPORTED).tolist():
                if (code := self._identifier.identify_language(texts[index])) in self._extra_indices:
                    language[index], status[index] = self._extra_indices[code], SCORED
        for model in self._routed_models.values():
            if model.claim_column is None:
                selected_mask = np.isin(language, model.language_indices) & (status == SCORED)
            else:
                selected_mask = status == UNSUPPORTED
            if len(indices := np.flatnonzero(selected_mask)):
                inference = model.infer([texts[index] for index in indices.tolist()], seconds)
                outputs[indices[:, None], model.head_columns] = inference.outputs[:, model.model_columns]
                truncated[indices] |= inference.truncated
                if model.claim_column is not None:
                    claimed = indices[inference.outputs[:, model.claim_column] > 0]
                    language[claimed], status[claimed] = model.language_indices[0], SCORED
        rows = np.empty(len(texts), self.row_dtype)
        rows["outputs"], rows["language"], rows["status"], rows["truncated"] = outputs, language, status, truncated
        return rows
