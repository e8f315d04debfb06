"""Assembles model directories into a bundle."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from moodstream.atomic import atomic_path
from moodstream.bundle.files import DEFAULT_BUNDLE_DIRECTORY, MANIFEST_FILE, compute_checksum
from moodstream.bundle.manifest import Manifest, read_manifest, write_manifest
from moodstream.bundle.schema import STANDARD_HEADS, Head
from moodstream.bundle.spec import HeadCalibration, ModelSpec, Route
from moodstream.errors import BundleError, SettingsError

BASE_MODEL = "compact"
TARGET_MODEL = "compact-target"


class BundleBuilder:
    """Unless `directory` already has a base model, the bundle starts as a copy of the shipped one."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._models: dict[str, ModelSpec] = {}
        self._training_data: dict[str, Any] = {}
        self._routes: dict[str, Route] = {}
        self._copied_names: dict[str, str] = {}
        self._base_routes: dict[str, Route] = {}
        if not (directory / BASE_MODEL).exists():
            shipped = read_manifest(DEFAULT_BUNDLE_DIRECTORY)
            for name in shipped.models:
                self._copy_model(DEFAULT_BUNDLE_DIRECTORY, shipped, name)
            self._routes, self._base_routes = dict(shipped.routes), shipped.routes

    def add_model(self, name: str, spec: ModelSpec, training_data: object) -> None:
        self._models[name], self._training_data[name] = spec, training_data

    def add_route(self, language: str, route: Route) -> None:
        """A head that `route` does not provide keeps the base model's calibration.

        A new base model's routes must be added in the order of its language logits.
        """
        calibration = {name: _create_identity_calibration(head) for name, head in STANDARD_HEADS.items()}
        calibration |= route.calibration
        if base_route := self._base_routes.get(language, self._base_routes.get("en")):
            calibration |= {head: base_route.calibration[head] for head in calibration if head not in route.outputs}
        self._routes[language] = replace(route, calibration=calibration)

    def copy_route(self, source: Path, manifest: Manifest, language: str) -> None:
        route = manifest.routes[language]
        translator = route.translator and self._copy_model(source, manifest, route.translator)
        model = self._copy_model(source, manifest, route.model)
        claim_output = None if language in self._base_routes else route.claim_output
        self.add_route(language, replace(route, model=model, translator=translator, claim_output=claim_output))

    def write(self, metrics: dict[str, Any] | None = None) -> Manifest:
        used = {BASE_MODEL, TARGET_MODEL, *(route.model for route in self._routes.values())}
        for unused in self._models.keys() - used:
            shutil.rmtree(self.directory / unused)
            del self._models[unused], self._training_data[unused]
        paths = sorted(self.directory.glob("*/*"))
        manifest = Manifest(
            heads=STANDARD_HEADS,
            models=self._models,
            base_model=BASE_MODEL,
            detected_languages=list(self._base_routes or self._routes),
            routes=self._routes,
            checksums={path.relative_to(self.directory).as_posix(): compute_checksum(path) for path in paths},
            target_model=TARGET_MODEL if TARGET_MODEL in self._models else None,
            training_data=self._training_data,
            metrics=metrics or {},
        )
        return write_manifest(self.directory, manifest)

    def _copy_model(self, source: Path, manifest: Manifest, name: str) -> str:
        """Returns the model's name in this bundle. Identical files are copied once; a name in use gets a number."""
        key = repr([checksum for path, checksum in manifest.checksums.items() if path.startswith(f"{name}/")])
        if key not in self._copied_names:
            candidates = (f"{name}{number}" if number > 1 else name for number in count(1))
            self._copied_names[key] = new_name = next(new for new in candidates if not (self.directory / new).exists())
            shutil.copytree(source / name, self.directory / new_name)
            if name in manifest.models:
                self.add_model(new_name, manifest.models[name], manifest.training_data.get(name))
        return self._copied_names[key]


def _create_identity_calibration(head: Head) -> HeadCalibration:
    """A regression head's classes divide the range from 0 to 1 evenly."""
    thresholds = [round(index / len(head.classes), 3) for index in range(1, len(head.classes))]
    width = len(head.labels)
    return HeadCalibration([1.0] * width, [0.0] * width, [thresholds] * width if head.classes else [])


def join_bundles(sources: Sequence[str], output_directory: Path) -> Manifest:
    """Each source is `LANG=DIRECTORY`, or a directory, which provides the languages that it was trained for."""
    selected: dict[str, tuple[Path, Manifest]] = {}
    for source in sources:
        language, _, name = ("", "", source) if Path(source).exists() or "=" not in source else source.partition("=")
        directory = Path(name).expanduser()
        manifest = read_manifest(directory)
        if language and language not in manifest.routes:
            raise SettingsError(f"{directory} has no route for {language!r}, only for {', '.join(manifest.routes)}")
        trained_for = [name for name, route in manifest.routes.items() if route.model != manifest.base_model]
        selected |= dict.fromkeys([language] if language else trained_for or manifest.routes, (directory, manifest))
    with create_bundle_directory(output_directory) as temporary_directory:
        builder = BundleBuilder(temporary_directory)
        for language, (directory, manifest) in selected.items():
            builder.copy_route(directory, manifest, language)
        return builder.write()


@contextmanager
def create_bundle_directory(output_directory: Path) -> Iterator[Path]:
    """Yields a temporary directory that replaces `output_directory` on success."""
    output_directory = output_directory.resolve()
    if output_directory.exists() and any(output_directory.iterdir()) and not _holds_only_a_bundle(output_directory):
        raise SettingsError(
            f"{output_directory} holds files that are not a bundle's; give --out an empty or new directory"
        )
    with atomic_path(output_directory) as temporary_directory:
        temporary_directory.mkdir()
        yield temporary_directory


def _holds_only_a_bundle(directory: Path) -> bool:
    try:
        expected = {MANIFEST_FILE, *read_manifest(directory).checksums}
    except BundleError:
        return False
    return {path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file()} == expected
