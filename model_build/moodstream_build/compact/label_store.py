"""The teachers' labels on disk, from which a student is rebuilt without them. docs/building.md has the format."""

import gzip
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from moodstream.bundle.schema import OUTPUT_WIDTH
from moodstream.errors import InputError
from moodstream_build.training.cache import get_or_create_artifact
from moodstream_build.training.labelled_sets import LabelledSet

log = logging.getLogger(__name__)


def get_or_create_texts(directory: Path, name: str, select_texts: Callable[[], list[str]]) -> list[str]:
    def write_texts(path: Path) -> None:
        log.info("selecting the texts of %s", name)
        content = "".join(f"{text}\n" for text in select_texts()).encode(errors="ignore")
        path.write_bytes(gzip.compress(content, 3, mtime=0))

    with gzip.open(
        get_or_create_artifact(directory / f"{name}.txt.gz", write_texts), "rt", encoding="utf-8-sig"
    ) as file:
        return [line.removesuffix("\n") for line in file]


def get_or_create_labels(
    directory: Path,
    name: str,
    select_texts: Callable[[], list[str]],
    label_texts: Callable[[Sequence[str]], NDArray[np.float32]],
) -> LabelledSet:
    texts, path = get_or_create_texts(directory, name, select_texts), directory / f"{name}.npy"
    outputs = np.load(get_or_create_artifact(path, lambda path: np.save(path, label_texts(texts).astype(np.float16))))
    if outputs.shape != (len(texts), OUTPUT_WIDTH):
        raise InputError(f"{path} has shape {outputs.shape}, but its texts need {(len(texts), OUTPUT_WIDTH)}")
    return LabelledSet(texts, outputs)
