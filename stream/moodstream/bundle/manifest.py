"""Reads and writes the manifest, which describes and checksums the models in a bundle's directory."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import orjson

from moodstream.bundle import migration
from moodstream.bundle.files import MANIFEST_FILE, compute_checksum
from moodstream.bundle.migration import Document
from moodstream.bundle.schema import MAX_MULTILABEL_LABELS, Head, HeadKind
from moodstream.bundle.spec import LANGUAGE_OUTPUT, EngineSettings, HeadCalibration, ModelSpec, Route
from moodstream.errors import BundleError

FORMAT_VERSION = 2
TEXT_PIPELINE_VERSION = 2

# Everything that can change a score.
_DIGEST_KEYS = ("heads", "models", "base_model", "detected_languages", "target_model", "routes", "checksums")


@dataclass(frozen=True)
class Manifest:
    heads: dict[str, Head]
    models: dict[str, ModelSpec]
    """A model's files are in the directory of its name."""
    base_model: str
    """Reads every post, and has an output for each head and for the language."""
    detected_languages: list[str]
    """The base model's language output has a logit for each of these, then one for any other language."""
    routes: dict[str, Route]
    """By language."""
    checksums: dict[str, str]
    target_model: str | None = None
    """Gives the sentiment toward a tracked term."""
    training_data: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)
    text_pipeline_version: int = TEXT_PIPELINE_VERSION
    digest: str = ""
    """Set by `write_manifest`."""


def write_manifest(bundle_directory: Path, manifest: Manifest) -> Manifest:
    """Returns `manifest` with its new digest."""
    document = {"format_version": FORMAT_VERSION} | orjson.loads(orjson.dumps(manifest))
    document["digest"] = digest = _compute_digest(document, _DIGEST_KEYS)
    content = orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    (bundle_directory / MANIFEST_FILE).write_bytes(content)
    return replace(manifest, digest=digest)


def read_manifest(bundle_directory: Path) -> Manifest:
    """Raises `BundleError` unless this release supports the bundle and every checksum matches."""
    path, prefix = bundle_directory / MANIFEST_FILE, f"bundle {bundle_directory} is damaged"
    if not path.is_file():
        raise BundleError(f"{bundle_directory} is not a bundle: it has no {MANIFEST_FILE}")
    try:
        document = orjson.loads(path.read_bytes())
        for key, supported in (("format_version", FORMAT_VERSION), ("text_pipeline_version", TEXT_PIPELINE_VERSION)):
            if document[key] > supported:
                raise BundleError(
                    f"bundle {bundle_directory} has {key} {document[key]}, and this release reads up to {supported}; "
                    "upgrade moodstream"
                )
        is_format_1 = document.pop("format_version") == 1
        digest = _compute_digest(document, migration.DIGEST_KEYS if is_format_1 else _DIGEST_KEYS)
        if digest != document["digest"]:
            raise BundleError(f"{prefix}: {MANIFEST_FILE} has digest {digest}, not {document['digest']}")
        manifest = _parse_manifest(migration.migrate_format_1(document) if is_format_1 else document)
        _validate_manifest(manifest)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BundleError(f"{prefix}: {MANIFEST_FILE} can't be read ({error!r})") from None
    for name, expected in manifest.checksums.items():
        if not (bundle_directory / name).is_file():
            raise BundleError(f"{prefix}: {name} is missing")
        if compute_checksum(bundle_directory / name) != expected:
            raise BundleError(f"{prefix}: {name} does not match its checksum")
    return manifest


def _compute_digest(document: Document, keys: Sequence[str]) -> str:
    """Hashes the stored JSON values, so the digest does not depend on this release's dataclasses."""
    return hashlib.sha256(orjson.dumps([document[key] for key in keys])).hexdigest()[:6]


def _parse_manifest(document: Document) -> Manifest:
    parsed: Document = {
        "heads": {
            name: Head(HeadKind(head["kind"]), tuple(head["labels"]), tuple(head["classes"]))
            for name, head in document["heads"].items()
        },
        "models": {name: _parse_model(model) for name, model in document["models"].items()},
        "routes": {language: _parse_route(route) for language, route in document["routes"].items()},
    }
    return Manifest(**document | parsed)


def _parse_model(model: Document) -> ModelSpec:
    engines = {
        kind: EngineSettings(**settings | {"bucket_lengths": tuple(settings.get("bucket_lengths", ()))})
        for kind, settings in model["engines"].items()
    }
    return replace(ModelSpec(**model), engines=engines)


def _parse_route(route: Document) -> Route:
    calibration = {head: HeadCalibration(**values) for head, values in route["calibration"].items()}
    return replace(Route(**route), calibration=calibration)


def _validate_manifest(manifest: Manifest) -> None:
    """Raises `ValueError` for a name that is used but not declared."""
    references: list[tuple[str, Any, Any]] = [
        ("base model outputs", [*manifest.heads, LANGUAGE_OUTPUT], manifest.models[manifest.base_model].output_offsets),
        ("routes", manifest.detected_languages, manifest.routes),
    ]
    for language, route in manifest.routes.items():
        references += [
            (f"calibration of {language}", manifest.heads, route.calibration),
            (f"outputs of {route.model}", route.outputs.values(), manifest.models[route.model].output_offsets),
        ]
    for subject, used, declared in references:
        if missing := set(used) - set(declared):
            raise ValueError(f"{subject}: missing {', '.join(sorted(missing))}")
    for name, head in manifest.heads.items():
        if head.kind is HeadKind.MULTILABEL and len(head.labels) > MAX_MULTILABEL_LABELS:
            raise ValueError(f"head {name} has {len(head.labels)} labels; the limit is {MAX_MULTILABEL_LABELS}")
