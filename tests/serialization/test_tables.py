"""Data frames and Parquet, as output."""

import gc
import io
import json
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

from moodstream import Scorer
from moodstream.posts.post import make_post
from moodstream.serialization import parquet
from support.stream import run_moodstream

TEXTS = ["acme is wonderful, so happy", None, "awful service, I am furious", "今日はとても楽しい一日でした acme"]


@pytest.fixture(scope="module")
def tracking_scorer():
    return Scorer(track=["acme"])


def flatten_record(record):
    """Without the columns that are null."""
    if record["status"] != "scored":
        return {"status": record["status"]}
    sentiment = dict(record["sentiment"])
    row = {key: record[key] for key in ("status", "lang", "truncated", "model")}
    row |= {"sentiment": sentiment.pop("label"), **sentiment, "emotions": " ".join(record["emotions"])}
    for name, scale in {"valence": record["valence"], **record["intensity"]}.items():
        row |= {name: scale["score"], f"{name}_class": scale["class"]}
    return row


def list_rows(frame):
    rows = frame.to_dict("records") if isinstance(frame, pd.DataFrame) else frame.to_dicts()
    return [{key: value for key, value in row.items() if not pd.isna(value)} for row in rows]


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_gives_a_frame_with_the_values_of_the_records(scorer, library):
    records = scorer.score([text or "" for text in TEXTS])
    frame = library.DataFrame({"likes": range(4), "Tweet": TEXTS})
    assert [record["status"] for record in records] == ["scored", "empty", "scored", "unsupported_language"]
    assert scorer.score(frame["Tweet"]) == records
    for scores in (scorer.score(frame), scorer.score_frame(frame["Tweet"])):
        assert type(scores) is library.DataFrame
        assert list_rows(scores) == list(map(flatten_record, records))


@pytest.mark.parametrize("library", [pd, pl])
def test_column_types_do_not_depend_on_the_input(tracking_scorer, library):
    frames = [tracking_scorer.score(library.DataFrame({"text": texts})) for texts in (TEXTS, [None], [])]
    assert [len(frame) for frame in frames] == [4, 1, 0]
    types = [dict(zip(frame.columns, map(str, frame.dtypes), strict=True)) for frame in frames]
    assert types[0] == types[1] == types[2]
    assert [types[0][name].lower() for name in ("sentiment", "positive", "valence_class", "truncated")] == [
        "string",
        "float64",
        "int8",
        "boolean",
    ]


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_has_targets(tracking_scorer, library):
    targets = tracking_scorer.score(library.DataFrame({"text": TEXTS}))["targets"].to_list()
    assert targets[:3] == [tracking_scorer.score(TEXTS[:1])[0]["targets"], None, None]
    assert [(entry["term"], entry.get("sentiment")) for entry in targets[3]] == [("acme", None)]


def test_a_pandas_index_is_kept_across_batches(scorer):
    frame = pd.DataFrame({0: ["good", float("nan"), pd.NA] * 1000, 1: "bad"}, index=["a", "a", "b"] * 1000)
    scores = scorer.score(frame, text_column=0)
    assert scores.index.equals(frame.index)
    assert scores["status"].to_list() == ["scored", "empty", "empty"] * 1000


def test_scoring_restores_garbage_collection_after_an_error(scorer):
    with pytest.raises(TypeError):
        scorer.score([5])
    assert gc.isenabled()


def test_misuse_with_a_frame_is_named(scorer):
    with pytest.raises(ValueError, match=r"text_column.*'ref', 'opinion'"):
        scorer.score(pl.DataFrame({"ref": [1], "opinion": ["good"]}))
    with pytest.raises(TypeError, match="text 1 is int"):
        scorer.score(pd.DataFrame({"text": [5]}))
    with pytest.raises(TypeError, match="keys"):
        scorer.score({"text": ["good"]})


def test_parquet_output_has_the_records_and_rejections_in_order(tracking_scorer):
    lines = [{"id": 1, "text": TEXTS[0], "created_at": 1709648400, "status": {"a": 1}}, {}, {"id": 3, "text": ""}]
    content = json.dumps(lines).encode()
    completed = run_moodstream("score", "--format=parquet", "--keep=text,status", "--track=acme", stdin=content)
    rows = pq.read_table(io.BytesIO(completed.stdout)).to_pylist()
    scored, rejected, empty = ({key: value for key, value in row.items() if value is not None} for row in rows)

    (record,) = tracking_scorer.score(TEXTS[:1])
    assert scored == flatten_record(record) | {
        "id": "1",
        "created_at": datetime(2024, 3, 5, 14, 20, tzinfo=UTC),
        "targets": record["targets"],
        "text": TEXTS[0],
        "kept.status": '{"a":1}',
    }
    assert (completed.returncode, rejected["status"]) == (1, "rejected")
    assert rejected["reason"].endswith("(line 1:1)")
    assert empty == {"id": "3", "status": "empty", "text": ""}


def test_parquet_output_is_written_by_row_group_with_a_fixed_schema(scorer, monkeypatch):
    monkeypatch.setattr(parquet, "ROW_GROUP_BYTES", 1)
    serializer, posts = parquet.ParquetSerializer(scorer.schema, []), [make_post(1, "good")]
    files = []
    for tables in (
        [],
        [serializer.build_table(posts, [scorer.predict(posts)], []), serializer.build_table([], [], ["x"])],
    ):
        with serializer.open_writer(stream := io.BytesIO()) as write_table:
            for table in tables:
                write_table(table)
        files.append(pq.ParquetFile(stream))
    assert [file.num_row_groups for file in files] == [0, 2]
    assert files[0].schema_arrow == files[1].schema_arrow
