"""The one inference path, which the worker, `score` and the Python API all call."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from moodstream.bundle.files import DEFAULT_BUNDLE_DIRECTORY
from moodstream.bundle.manifest import read_manifest
from moodstream.inference.calibration import Calibration
from moodstream.inference.model import Model, StageSeconds
from moodstream.inference.result_cache import ResultCache
from moodstream.inference.routing import Router
from moodstream.inference.scores import DELETED, OutputSchema, Scores
from moodstream.inference.terms import parse_terms
from moodstream.posts.post import Post


class Predictor:
    def __init__(
        self,
        bundle: str | os.PathLike[str] | None = None,
        *,
        engine: str = "auto",
        threads: int = 1,
        cache_megabytes: int = 16,
        track: Iterable[str] = (),
    ) -> None:
        """`track` holds term definitions, each as `NAME` or `NAME=ALIAS|ALIAS`."""
        terms = parse_terms(track)
        directory = DEFAULT_BUNDLE_DIRECTORY if bundle is None else Path(bundle)
        self.manifest = manifest = read_manifest(directory)
        self.models = {
            name: Model(directory / name, spec, engine, threads)
            for name, spec in manifest.models.items()
            if terms or name != manifest.target_model
        }
        self.languages = tuple(manifest.routes)
        model_ids = {language: f"{route.model}-{manifest.digest}" for language, route in manifest.routes.items()}
        self.schema = OutputSchema(manifest.heads, model_ids, tuple(terms))
        router = Router(directory, manifest, self.models, threads)
        self.router = ResultCache(router, cache_megabytes * 1_000_000) if cache_megabytes else router
        self.calibration = Calibration(manifest)
        self._target_predictor = None
        if terms:
            from moodstream.inference.targets import TargetPredictor

            target_model = self.models[manifest.target_model] if manifest.target_model else None
            self._target_predictor = TargetPredictor(terms, target_model)
        self.check_canaries()

    def predict(self, posts: Sequence[Post], seconds: StageSeconds | None = None) -> Scores:
        """`posts` must not be empty. The time of each stage is added to `seconds`."""
        texts, seconds = [post.text or "" for post in posts], seconds or StageSeconds()
        rows = self.router.route_texts(texts, seconds)
        if "" in texts:
            rows["status"][[index for index, post in enumerate(posts) if post.text is None]] = DELETED
        if any(cut_flags := [post.cut_by_source for post in posts]):
            rows["truncated"] |= cut_flags
        scores = self.calibration.compute_scores(rows)
        if self._target_predictor is None:
            return scores
        return replace(scores, targets=self._target_predictor.predict_targets(texts, scores, seconds))

    def check_canaries(self) -> None:
        """Raises `EngineError` unless every model reproduces the bundle's expected outputs."""
        for model in self.models.values():
            model.check_canaries()
