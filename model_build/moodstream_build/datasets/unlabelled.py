"""Unlabelled tweets, one a line, in `unlabelled/LANGUAGE/*.txt.gz` and `other-languages/LANGUAGE/*.txt.gz`."""

import gzip
from pathlib import Path

from moodstream_build.datasets.examples import Split
from moodstream_build.datasets.files import find_files

_OTHER_LANGUAGE_TENTHS = {"test": (0, 1), "dev": (1, 2), "train": (2, 10)}


def list_unlabelled_languages(data_directory: Path) -> list[str]:
    return sorted({path.parent.name for path in data_directory.glob("unlabelled/*/*.txt.gz")})


def read_unlabelled(data_directory: Path, language: str) -> list[str]:
    """All but the first tenth of each file."""
    paths = find_files(data_directory / "unlabelled", f"{language}/*.txt.gz")
    return [text for path in paths for text in _read_tenths(path, 1, 10)]


def read_benchmark_tweets(data_directory: Path, language: str = "*") -> list[str]:
    """The first tenth of each file."""
    paths = find_files(data_directory / "unlabelled", f"{language}/*.txt.gz")
    return [text for path in paths for text in _read_tenths(path, 0, 1)]


def read_other_languages(data_directory: Path, split: Split) -> dict[str, list[str]]:
    """Tweets in unsupported languages, by language code. A file's first tenth is `test`, and its second `dev`."""
    texts: dict[str, list[str]] = {}
    for path in find_files(data_directory / "other-languages", "*/*.txt.gz"):
        texts.setdefault(path.parent.name, []).extend(_read_tenths(path, *_OTHER_LANGUAGE_TENTHS[split]))
    return texts


def _read_tenths(path: Path, start: int, stop: int) -> list[str]:
    lines = gzip.decompress(path.read_bytes()).decode().removesuffix("\n").split("\n")
    tenth_length = -(-len(lines) // 10)
    return lines[start * tenth_length : stop * tenth_length]
