"""Sets that label words: CMU ARK's part-of-speech tags, and the NRC Affect Intensity Lexicon."""

from itertools import groupby
from pathlib import Path

from moodstream.bundle.schema import INTENSITIES
from moodstream_build.datasets.files import read_lines, read_tsv_rows


def read_ark(data_directory: Path, name: str) -> list[tuple[list[str], list[str]]]:
    """Each tweet's tokens and tags. `name` is `oct27` or `daily547`."""
    lines = read_lines(data_directory / "ark-twpos-v0.3", f"{name}.conll")
    tweets = ([line.split("\t") for line in group] for has_tokens, group in groupby(lines, bool) if has_tokens)
    return [([token for token, _ in rows], [tag for _, tag in rows]) for rows in tweets]


def read_affect_intensities(data_directory: Path) -> dict[str, dict[str, float]]:
    entries: dict[str, dict[str, float]] = {}
    for term, *fields in read_tsv_rows(data_directory / "nrc-affect-intensity", "*.txt"):
        if len(fields) == 2 and fields[1] in INTENSITIES:  # other lines are the file's preamble
            entries.setdefault(term.lower(), {})[fields[1]] = float(fields[0])
    return entries
