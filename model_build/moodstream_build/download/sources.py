"""Reads sources.toml, which lists each public data set's terms, URLs and checksums."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCES_PATH = Path(__file__).with_name("sources.toml")


@dataclass(frozen=True)
class SourceFile:
    path: str
    """Relative to the output directory."""
    name: str
    """Relative to the source's URL, or the end of a member's path in its archive."""
    sha256: str | None = None


@dataclass(frozen=True)
class Source:
    url: str
    files: list[SourceFile]
    is_verified: bool = False
    """Whether each `sha256` is that of the publisher's file."""
    archive_md5: str | None = None

    @property
    def is_archive(self) -> bool:
        return not self.url.endswith("/")


@dataclass(frozen=True)
class PublicDataset:
    terms: str
    sources: list[Source]
    homepage: str = ""
    manual_step: str = ""


def read_public_datasets() -> dict[str, PublicDataset]:
    document = tomllib.loads(SOURCES_PATH.read_text("utf-8"))
    return {
        name: PublicDataset(**table | {"sources": list(map(_parse_source, table.get("sources", ())))})
        for name, table in document.items()
    }


def _parse_source(table: dict[str, Any]) -> Source:
    files = [SourceFile(path, **{"name": Path(path).name} | fields) for path, fields in table.pop("files").items()]
    return Source(files=files, **table)
