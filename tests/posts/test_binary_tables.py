"""Workbooks and Parquet, as input."""

import gzip
import io
import json
import zipfile
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from moodstream.errors import InputError
from moodstream.posts import workbook
from moodstream.posts.options import FileOptions, LabelledTableOptions
from moodstream_build.datasets.custom_csv import read_labelled_csv
from support.files import read_posts, read_texts

POSTS = [["id", "text"], [1, "good"]]


def make_workbook(first_row=0, first_column=0, **sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows, first_row):
                sheet.write_row(index, first_column, row)
    return content.getvalue()


def make_parquet(columns, **options):
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content, **options)
    return content.getvalue()


def test_a_workbook_has_typed_cells_and_the_displayed_row_and_column_numbers():
    rows = [["Export"], [], ["Id", "Text", "Date"], [7, "good", datetime(2024, 2, 1, 14, 20)], [], [1.7e18, 5]]
    content = make_workbook(first_row=2, first_column=1, posts=rows)
    for text_column in (None, "3"):
        assert [(post.id, post.text, post.created_at) for post in read_posts(content, text=text_column)] == [
            ("7", "good", "2024-02-01T14:20:00Z"),
            ("line:8", "5", None),
        ]


def test_the_sheet_with_a_text_column_is_selected():
    assert read_texts(make_workbook(notes=[["Exported today"]], empty=[], posts=POSTS)) == [("1", "good")]
    assert read_texts(make_workbook(empty=[])) == []
    content = make_workbook(march=POSTS, april=[["text"], ["bad"]])
    with pytest.raises(InputError, match="--sheet: 'march', 'april'"):
        read_texts(content)
    assert read_texts(content, options=FileOptions(sheet="april")) == [("2", "bad")]
    with pytest.raises(InputError, match="no sheet 'may'"):
        read_texts(content, options=FileOptions(sheet="may"))


def test_a_zip_archive_or_an_oversized_workbook_names_the_cause(monkeypatch):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("posts.csv", "text\ngood\n")
    with pytest.raises(InputError, match="unpack it"):
        read_texts(archive.getvalue())
    content = make_workbook(posts=POSTS)
    monkeypatch.setattr(workbook, "MAX_WORKBOOK_BYTES", len(content))
    with pytest.raises(InputError, match="over the limit"):
        read_texts(content)


@pytest.mark.parametrize("encode", [bytes, gzip.compress])
def test_parquet_has_typed_columns_and_nulls(encode):
    columns = {
        "id": [1700000000000000101, None, 3],
        "text": pa.array(["good", None, "bad"]).dictionary_encode(),
        "created_at": pa.array([1709648400 * 10**9, None, None], pa.timestamp("ns", "Asia/Kolkata")),
        "user": [{"followers": 5}, None, None],
    }
    posts = read_posts(encode(make_parquet(columns, row_group_size=2)), keep=["user"])
    assert [(post.id, post.text, post.created_at, json.loads(post.kept)["user"]) for post in posts] == [
        ("1700000000000000101", "good", "2024-03-05T14:20:00Z", {"followers": 5}),
        ("line:2", "", None, None),
        ("3", "bad", None, None),
    ]


def test_parquet_errors_name_the_cause():
    assert read_texts(make_parquet({"text": [b"good", b"caf\xe9"]})) == [("1", "good"), "not_utf8"]
    assert read_texts(make_parquet({"text": pa.array([], pa.string())})) == []
    with pytest.raises(InputError, match=r"--text-column.*'opinion'"):
        read_texts(make_parquet({"opinion": ["good"]}))
    with pytest.raises(InputError, match="not string"):
        read_texts(make_parquet({"text": [["good"]]}))


@pytest.mark.parametrize(
    ("content", "text_column", "options"),
    [
        (make_workbook(posts=[["Text", "Label", "Valence"], ["día", "Positive", 0.8]]), None, None),
        (make_parquet({"text": ["día"], "label": ["positive"], "valence": [0.8], "joy": [float("nan")]}), None, None),
        ('{"text": "día", "sentiment": "positive", "valence": 0.8, "joy": null}'.encode(), None, None),
        ("text\tlabel\tvalence\tjoy\ndía\tpositive\t0,8\tN/A\n".encode("utf-16"), None, None),
        ("reply,mood,valence\ndía,positive,0.8\n".encode("cp1252"), "reply", LabelledTableOptions("2")),
    ],
    ids=["workbook", "Parquet", "JSON Lines", "UTF-16", "chosen columns"],
)
def test_a_labelled_table_can_have_any_format(tmp_path, content, text_column, options):
    (path := tmp_path / "labelled").write_bytes(content)
    (example,) = read_labelled_csv(path, text_column, options)
    assert (example.text, example.labels) == ("día", {"sentiment": 2, "valence": 0.8})


def test_a_labelled_table_with_no_header(tmp_path):
    (path := tmp_path / "labelled.csv").write_text("positive,good\nnegative,bad\n")
    examples = read_labelled_csv(path, "2", LabelledTableOptions("1", has_header=False))
    assert [(example.text, example.labels["sentiment"]) for example in examples] == [("good", 2), ("bad", 0)]
