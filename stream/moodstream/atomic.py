"""Atomic writes of files and directories."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yields an unused sibling path with the same suffix. What is created there replaces `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f"partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield temporary_path
        if temporary_path.is_dir():
            shutil.rmtree(path, ignore_errors=True)  # `replace` fails on a directory that has files
        temporary_path.replace(path)
    finally:
        shutil.rmtree(temporary_path, ignore_errors=True)
        temporary_path.unlink(missing_ok=True)
