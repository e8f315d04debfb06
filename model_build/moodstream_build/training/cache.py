"""Caches the results of build stages on disk, so that an interrupted build resumes."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from moodstream.atomic import atomic_path


def compute_digest(inputs: object) -> str:
    return hashlib.sha256(ascii(inputs).encode()).hexdigest()[:10]


def get_stage_directory(cache: Path, name: str, *inputs: object) -> Path:
    """The directory is keyed by the `repr` of `inputs`."""
    directory = cache / f"{name}-{compute_digest(inputs)}"
    directory.mkdir(parents=True, exist_ok=True)
    return directory


def get_or_create_artifact(path: Path, create: Callable[[Path], object]) -> Path:
    """Calls `create` to write the file or directory, atomically, unless `path` exists."""
    if not path.exists():
        with atomic_path(path) as temporary_path:
            create(temporary_path)
    return path
