"""Three-class English sets from outside SemEval: DynaSent, financial news tweets, GoEmotions and MonkeyLearn."""

from pathlib import Path

import orjson

from moodstream.bundle.schema import SENTIMENTS
from moodstream_build.datasets.examples import Example, Split, build_example
from moodstream_build.datasets.files import read_csv_records, read_csv_rows, read_lines

_FINANCE_SENTIMENTS = {"0": "negative", "1": "positive", "2": "neutral"}
# The grouping of Demszky et al. 2020. Confusion, curiosity, realization and surprise are ambiguous.
_GOEMOTIONS_GROUPS = {
    "positive": "admiration amusement approval caring desire excitement gratitude joy love optimism pride relief",
    "negative": (
        "anger annoyance disappointment disapproval disgust embarrassment fear grief nervousness remorse sadness"
    ),
    "neutral": "neutral",
}


def read_dynasent(data_directory: Path, split: Split, round_number: int) -> list[Example]:
    """Leaves out sentences that are mixed or have no majority label."""
    rows = map(orjson.loads, read_lines(data_directory / "dynasent", f"*-round0{round_number}-*-{split}.jsonl"))
    return [build_example(row["sentence"], row["gold_label"]) for row in rows if row["gold_label"] in SENTIMENTS]


def read_finance(data_directory: Path, split: Split) -> list[Example]:
    file_name = "sent_valid.csv" if split == "test" else "sent_train.csv"
    rows = read_csv_records(data_directory / "financial-news-tweets", file_name)
    return [build_example(row["text"], _FINANCE_SENTIMENTS[row["label"]]) for row in rows]


def read_goemotions(data_directory: Path, split: Split) -> list[Example]:
    """Keeps the comments whose emotions are all in one sentiment group."""
    directory = data_directory / "goemotions"
    emotion_groups = {emotion: group for group, emotions in _GOEMOTIONS_GROUPS.items() for emotion in emotions.split()}
    groups_by_id = [emotion_groups.get(emotion) for emotion in read_lines(directory, "labels.txt")]
    examples = []
    for text, emotion_ids, _ in read_csv_rows(directory, f"{split}.tsv", "\t"):
        groups = {groups_by_id[int(emotion_id)] for emotion_id in emotion_ids.split(",")}
        if len(groups) == 1 and (sentiment := groups.pop()):
            examples.append(build_example(text.replace("[NAME]", "@user"), sentiment))
    return examples


def read_monkeylearn(data_directory: Path, split: Split, subset: str = "*") -> list[Example]:
    rows = read_csv_rows(data_directory / "monkeylearn", f"{split}_{subset}.csv")
    return [build_example(text.replace("{link}", "http://link"), sentiment) for text, sentiment in rows]
