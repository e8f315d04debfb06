"""SemEval-2018 Task 1, Affect in Tweets: valence, intensities and emotions."""

from collections.abc import Iterator
from pathlib import Path

from moodstream_build.datasets.examples import Example, Split, convert_level_to_sentiment, merge_by_text
from moodstream_build.datasets.files import find_files, read_tsv_rows


def read_affect(data_directory: Path, split: Split, language: str) -> list[Example]:
    """`language` is the directory's name: English, Spanish or Arabic."""
    paths = find_files(data_directory / "semeval2018-task1" / language, f"**/*-{split}*.txt")
    return merge_by_text(example for path in paths for example in _read_file(path))


def _read_file(path: Path) -> Iterator[Example]:
    header, *rows = read_tsv_rows(path.parent, path.name)
    for identifier, text, *values in rows:
        if "mystery" in identifier:
            continue
        if header[2] != "Affect Dimension":
            labels = {f"is_{emotion}": float(value) for emotion, value in zip(header[2:], values, strict=True)}
        elif header[3] == "Intensity Score":
            labels = {values[0]: float(values[1])}
        else:
            level = int(values[1].partition(":")[0])
            labels = {f"{values[0]}_class": level}
            if values[0] == "valence":
                labels["sentiment"] = convert_level_to_sentiment(level)
        yield Example(text.replace("\\n", " ").strip(), labels)
