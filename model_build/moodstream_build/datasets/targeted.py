"""Sets that label the sentiment toward a target that the text names."""

import re
from collections.abc import Iterable
from itertools import batched
from pathlib import Path
from xml.etree import ElementTree

import orjson

from moodstream.bundle.schema import SENTIMENTS
from moodstream.text.pretokenizer import TARGET
from moodstream_build.datasets.english import read_monkeylearn
from moodstream_build.datasets.examples import Example, Split
from moodstream_build.datasets.files import find_files, read_csv_records, read_lines, read_tsv_rows
from moodstream_build.datasets.mentions import build_target_example
from moodstream_build.datasets.polarity import read_topic_rows

_SEMEVAL_PATTERNS = {"train": "twitter-*.tsv", "dev": "twitter-2016dev-CE.tsv", "test": "*-test.*.txt"}
_PLACEHOLDER = re.compile(r"(?:[@#] ?)?\$T\$")
# Not ast.literal_eval: the keys' apostrophes are not escaped.
_SENTFIN_DECISION = re.compile(r"""['"](.+?)['"]: ['"](negative|neutral|positive)['"]""")
_MONKEYLEARN_HANDLES = {
    "airlines": re.compile(r"(?i)@(americanair|jetblue|southwestair|united|usairways|virginamerica)\b"),
    "apple": re.compile(r"(?i)[@#$](apple|aapl)\b"),
}


def read_semeval2017_targets(data_directory: Path, split: Split) -> list[Example]:
    """Task 4C. The `train` split includes the `dev` file, which the registry removes as it does any dev text."""
    rows = read_topic_rows(data_directory, _SEMEVAL_PATTERNS[split])
    return _keep_mentioned(build_target_example(text, topic, sentiment) for text, topic, sentiment in rows)


def read_dong(data_directory: Path, split: Split) -> list[Example]:
    rows = batched(read_lines(data_directory / "targeted/dong2014", f"{split}.raw"), 3)
    return [_fill_placeholder(template, target, int(polarity) + 1) for template, target, polarity in rows]


def read_twitter_entities(data_directory: Path, split: Split, year: int) -> list[Example]:
    _, *rows = read_tsv_rows(data_directory / f"targeted/twitter{year}", f"{split}.tsv")
    return [_fill_placeholder(template, target, int(label)) for _, label, _, template, target in rows]


def read_mams(data_directory: Path, split: Split) -> list[Example]:
    (path,) = find_files(data_directory / "targeted/mams", "val.xml" if split == "dev" else f"{split}.xml")
    return [
        _mask_span(sentence.findtext("text", ""), term.attrib, SENTIMENTS.index(term.attrib["polarity"]))
        for sentence in ElementTree.parse(path).iter("sentence")
        for term in sentence.iter("aspectTerm")
    ]


def read_newsmtsc(data_directory: Path, split: Split) -> list[Example]:
    lines = read_lines(data_directory / "targeted/newsmtsc", "devtest_mt.jsonl" if split == "test" else "train.jsonl")
    return [
        _mask_span(row["sentence_normalized"], target, int(target["polarity"]) // 2 - 1)
        for row in map(orjson.loads, lines)
        for target in row["targets"]
    ]


def read_sentfin(data_directory: Path, split: Split) -> list[Example]:
    return _keep_mentioned(
        build_target_example(row["Title"], target, SENTIMENTS.index(sentiment))
        for row in read_csv_records(data_directory / "targeted/sentfin", "SEntFiN.csv")
        for target, sentiment in _SENTFIN_DECISION.findall(row["Decisions"])
    )


def read_monkeylearn_targets(data_directory: Path, split: Split) -> list[Example]:
    """The target is the first of the companies' handles or tags in the tweet."""
    return _keep_mentioned(
        build_target_example(example.text, handle[1].lower(), int(example.labels["sentiment"]))
        for subset, pattern in _MONKEYLEARN_HANDLES.items()
        for example in read_monkeylearn(data_directory, split, subset)
        if (handle := pattern.search(example.text))
    )


def _keep_mentioned(examples: Iterable[Example]) -> list[Example]:
    return [example for example in examples if TARGET in example.text]


def _fill_placeholder(template: str, target: str, sentiment: int) -> Example:
    premasked_text = _PLACEHOLDER.sub(TARGET, template)
    return build_target_example(template.replace("$T$", target), target, sentiment, premasked_text)


def _mask_span(text: str, span: dict[str, str], sentiment: int) -> Example:
    start, end = int(span["from"]), int(span["to"])
    premasked_text = text[:start].rstrip("@#$") + TARGET + text[end:]
    return build_target_example(text, text[start:end], sentiment, premasked_text)
