"""The project's own test texts, which no build may train on."""

from pathlib import Path

from moodstream_build.datasets.behaviour.suite import read_cases, read_comparisons, read_hard_texts
from moodstream_build.datasets.files import read_lines


def read_case_texts() -> list[str]:
    """`case_texts.txt` repeats the texts of tests/cases, since an installed package has no tests directory."""
    texts = read_lines(Path(__file__).parent, "case_texts.txt") + [example.text for example in read_hard_texts()]
    for split in ("dev", "test"):
        texts += (text for case in read_cases(split) for text in case.texts)
        texts += (example.original_text for example in read_comparisons(split))
    return texts
