"""Prepares a data set's splits from the examples that its reader returns."""

from collections.abc import Sequence
from dataclasses import replace

from moodstream_build.datasets.detokenization import detokenize
from moodstream_build.datasets.examples import Example, Split
from moodstream_build.datasets.fingerprints import hash_fingerprint
from moodstream_build.datasets.mentions import pad_markers

MAX_DERIVED_DEV_ROWS = 1000


def split_off_dev(examples: Sequence[Example], max_dev_rows: int = MAX_DERIVED_DEV_ROWS) -> dict[Split, list[Example]]:
    """`dev` is the tenth with the lowest fingerprint hashes, so all copies of a text are in the same split."""
    hashes = [hash_fingerprint(example.unmasked_text) for example in examples]
    cutoff = sorted(hashes)[min(len(hashes) // 10, max_dev_rows)] if hashes else 0
    splits: dict[Split, list[Example]] = {"train": [], "dev": []}
    for example, text_hash in zip(examples, hashes, strict=True):
        splits["dev" if text_hash < cutoff else "train"].append(example)
    return splits


def detokenize_example(example: Example) -> Example:
    return replace(
        example,
        text=pad_markers(detokenize(example.text)),
        original_text=detokenize(example.original_text),
        target=detokenize(example.target),
    )
