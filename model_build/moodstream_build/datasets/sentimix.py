"""SemEval-2020 Task 9, SentiMix: code-mixed tweets in CoNLL form."""

import csv
from dataclasses import dataclass, field
from pathlib import Path

from moodstream_build.datasets.examples import Example, Split, build_example
from moodstream_build.datasets.files import read_lines

# Windows-1252 leaves five bytes undefined, which the faulty decoder passed through as Latin-1.
_WINDOWS_1252_TO_LATIN_1 = {
    ord(character): byte for byte in range(0x80, 0xA0) if (character := bytes([byte]).decode("cp1252", "ignore"))
}


@dataclass(frozen=True)
class TaggedTweet:
    uid: str
    label: str | None
    tokens: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return " ".join(self.tokens)


def read_tagged(data_directory: Path, split: Split, pair: str) -> list[TaggedTweet]:
    """`pair` is the directory's name: Spanglish or Hinglish."""
    tweets: list[TaggedTweet] = []
    starts_tweet = True
    for line in read_lines(data_directory / "semeval2020-task9" / pair, f"{pair}_{split}*conll*"):
        token, *fields = line.split("\t")
        if starts_tweet and token == "meta":
            tweets.append(TaggedTweet(fields[0], fields[1] if len(fields) > 1 else None))
        elif token and fields:
            tweets[-1].tokens.append(undo_double_encoding(token))
            tweets[-1].tags.append(fields[0])
        starts_tweet = not line.strip()
    return tweets


def read_sentimix(data_directory: Path, split: Split, pair: str) -> list[Example]:
    """Test tweets whose label is unknown have no labels."""
    test_labels = {}
    directory, label_pattern = data_directory / "semeval2020-task9" / pair, f"{pair}_test_labels*"
    # The official release has no labels for the Spanglish test split.
    if split == "test" and (pair != "Spanglish" or any(directory.glob(label_pattern))):
        test_labels = dict(csv.reader(read_lines(directory, label_pattern)))
    labelled = (
        (tweet.text, tweet.label or test_labels.get(tweet.uid)) for tweet in read_tagged(data_directory, split, pair)
    )
    return [build_example(text, label) if label else Example(text, {}) for text, label in labelled]


def undo_double_encoding(token: str) -> str:
    """Repairs UTF-8 that was decoded as Windows-1252. Correct text fails the round trip, and is unchanged."""
    try:
        return token.translate(_WINDOWS_1252_TO_LATIN_1).encode("latin-1").decode()
    except UnicodeError:
        return token
