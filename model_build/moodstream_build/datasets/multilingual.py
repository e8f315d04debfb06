"""Three-class sets in Arabic, French, German, Italian and Portuguese. Rows labelled as mixed are left out."""

from pathlib import Path

from moodstream.bundle.schema import SENTIMENTS
from moodstream_build.datasets.examples import Example, Split, build_example
from moodstream_build.datasets.files import read_csv_records, read_tsv_rows

_ARSARCASM_SENTIMENTS = {"NEG": "negative", "NEU": "neutral", "POS": "positive"}
_DEFT_SENTIMENTS = {"negative": "negative", "objective": "neutral", "positive": "positive"}
_SENTIPOLC_SENTIMENTS = {("0", "1"): "negative", ("0", "0"): "neutral", ("1", "0"): "positive"}  # (opos, oneg)


def read_arsarcasm(data_directory: Path, split: Split) -> list[Example]:
    rows = read_csv_records(data_directory / "arsarcasm-v2", f"{split}ing_data.csv")
    return [build_example(row["tweet"].strip(), _ARSARCASM_SENTIMENTS[row["sentiment"]]) for row in rows]


def read_german(data_directory: Path, split: Split, corpus: str) -> list[Example]:
    """`corpus` is `sb10k` or `potts`."""
    rows = read_tsv_rows(data_directory / corpus, "corpus_label_text.tsv")
    return [build_example(text, sentiment) for sentiment, text in rows if sentiment in SENTIMENTS]


def read_deft(data_directory: Path, split: Split) -> list[Example]:
    rows = read_tsv_rows(data_directory / "deft2017", "task1-train.csv")
    return [build_example(row[1], sentiment) for row in rows if (sentiment := _DEFT_SENTIMENTS.get(row[-1]))]


def read_sentipolc(data_directory: Path, split: Split) -> list[Example]:
    return [
        build_example(row["text"], sentiment)
        for row in read_csv_records(data_directory / "sentipolc16", "*_train.csv")
        if (sentiment := _SENTIPOLC_SENTIMENTS.get((row["opos"], row["oneg"])))
    ]


def read_afrisenti(data_directory: Path, split: Split) -> list[Example]:
    _, *rows = read_tsv_rows(data_directory / "afrisenti-por", f"{split}.tsv")
    return [build_example(text, sentiment) for text, sentiment in rows]
