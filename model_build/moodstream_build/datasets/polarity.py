"""SemEval-2017 Task 4, and the benchmarks that share its three classes: TweetEval and UMSAB."""

import re
from pathlib import Path

from moodstream_build.datasets.examples import Example, Split, build_example, convert_level_to_sentiment, merge_by_text
from moodstream_build.datasets.files import read_lines, read_tsv_rows

_UNICODE_ESCAPE = re.compile(r"\\?\\u([0-9a-fA-F]{4})")
_ESCAPED_QUOTE = re.compile(r'\\*"+')


def read_semeval2017(data_directory: Path, split: Split) -> list[Example]:
    """The yearly files are the training split; TweetEval has the other two."""
    if split != "train":
        return _read_parallel_files(data_directory / "tweeteval-sentiment", split)
    rows = read_tsv_rows(data_directory / "semeval2017-task4a", "twitter-*.tsv")
    return merge_by_text(build_example(_unescape_unicode(_remove_quoting(row[2])), row[1]) for row in rows)


def read_semeval2017_topics(data_directory: Path, split: Split) -> list[Example]:
    """Task 4C, with the label toward the topic as the whole tweet's."""
    rows = read_topic_rows(data_directory, "twitter-*.tsv" if split == "train" else "*-test.*.txt")
    return merge_by_text(Example(text, {"sentiment": sentiment}) for text, _, sentiment in rows)


def read_topic_rows(data_directory: Path, pattern: str) -> list[tuple[str, str, int]]:
    """Task 4C's texts, topics and labels, with its five classes mapped to three."""
    return [
        (_unescape_unicode(_remove_quoting(row[3])).strip(), row[1], convert_level_to_sentiment(int(row[2])))
        for row in read_tsv_rows(data_directory / "semeval2017-task4c", pattern)
    ]


def read_umsab(data_directory: Path, split: Split, language: str) -> list[Example]:
    return _read_parallel_files(data_directory / "umsab" / language, split)


def _read_parallel_files(directory: Path, split: Split) -> list[Example]:
    prefix = "val" if split == "dev" else split
    rows = zip(read_lines(directory, f"{prefix}_text.txt"), read_lines(directory, f"{prefix}_labels.txt"), strict=True)
    return [Example(_unescape_unicode(text).strip(), {"sentiment": int(label)}) for text, label in rows]


def _remove_quoting(text: str) -> str:
    return _ESCAPED_QUOTE.sub('"', text[1:-1] if text.startswith('"') and text.endswith('"') else text)


def _unescape_unicode(text: str) -> str:
    return _UNICODE_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
