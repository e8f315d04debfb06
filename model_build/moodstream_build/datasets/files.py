"""Reads data files, and raises an error that names a missing one."""

import csv
from pathlib import Path

from moodstream.errors import InputError


class MissingDataError(InputError):
    def __init__(self, *patterns: Path) -> None:
        self.patterns = patterns
        listing = "".join(f"\n  {pattern}" for pattern in patterns)
        super().__init__(
            f"data files are missing (run `moodstream download --out DATA`, and see docs/data.md):{listing}"
        )


def find_files(directory: Path, pattern: str) -> list[Path]:
    if paths := sorted(directory.glob(pattern)):
        return paths
    raise MissingDataError(directory / pattern)


def read_lines(directory: Path, pattern: str) -> list[str]:
    # Not splitlines(): tweets contain characters that it treats as line terminators.
    contents = (path.read_bytes().decode("utf-8-sig").removesuffix("\n") for path in find_files(directory, pattern))
    return [line.removesuffix("\r") for content in contents for line in content.split("\n")]


def read_tsv_rows(directory: Path, pattern: str) -> list[list[str]]:
    """Splits each non-empty line at tabs. Quotes have no special meaning."""
    return [line.split("\t") for line in read_lines(directory, pattern) if line]


def read_csv_rows(directory: Path, pattern: str, delimiter: str = ",") -> list[list[str]]:
    rows: list[list[str]] = []
    for path in find_files(directory, pattern):
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows += filter(None, csv.reader(file, delimiter=delimiter))
    return rows


def read_csv_records(directory: Path, pattern: str) -> list[dict[str, str]]:
    """Reads one CSV file that has a header row."""
    header, *rows = read_csv_rows(directory, pattern)
    return [dict(zip(header, row, strict=True)) for row in rows]
