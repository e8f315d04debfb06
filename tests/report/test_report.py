import csv
import gzip
import io
import json
import tracemalloc
from datetime import UTC, datetime, timedelta

import pytest

from moodstream.cli import main
from moodstream.errors import InputError
from moodstream.report import aggregation
from moodstream.report.aggregation import ReportAggregator
from support.stream import run_moodstream


def create_record(post_id, created_at, text=None, **negative_by_term):
    """A probability of None means that the post was not scored."""
    targets = [
        {"term": term}
        if negative is None
        else {"term": term, "sentiment": {"label": "negative" if negative > 0.5 else "positive", "negative": negative}}
        for term, negative in negative_by_term.items()
    ]
    optional_fields = {"created_at": created_at, "kept": text and {"text": text}, "targets": targets}
    return {"id": post_id, "status": "scored", **{key: value for key, value in optional_fields.items() if value}}


RECORDS = [
    create_record("1", "2026-03-01T11:00:00Z", "second hour", acme=0.9),
    create_record("2", "2026-03-01T10:59:59.999Z", "[bold]two\x1b]0;title\x07", globex=0.7, acme=0.1),
    create_record("3", "2026-03-01T10:00:00Z", acme=0.95),
    create_record("4", "2026-03-01T10:30:00Z", acme=None),
    create_record("5", None, acme=0.9),
    create_record("6", "2026-03-01T10:30:00Z"),
    {"status": "rejected", "reason": "invalid_json", "line": "7"},
]


@pytest.fixture
def score_file(tmp_path):
    path = tmp_path / "scores.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in RECORDS))
    return path


@pytest.fixture
def run_command(capfdbinary):
    def run(*arguments, expected_status=0):
        status = main(list(map(str, arguments)))
        output = capfdbinary.readouterr()
        assert status == expected_status, output.err
        return output.err if status == 2 else output.out

    return run


def test_report_counts_by_hour_and_ranks_posts(run_command, score_file):
    acme, globex = json.loads(run_command("report", score_file, "--top=2"))["terms"]
    assert (acme["term"], acme["mentions"], acme["negative"], acme["negative_share"]) == ("acme", 5, 3, 0.75)
    assert [(hour["hour"], hour["mentions"], hour["unscored"], hour["negative_share"]) for hour in acme["hours"]] == [
        ("2026-03-01T10:00:00Z", 3, 1, 0.5),
        ("2026-03-01T11:00:00Z", 1, 0, 1.0),
        (None, 1, 0, 1.0),
    ]
    assert acme["most_negative"] == [
        {"id": "3", "created_at": "2026-03-01T10:00:00Z", "label": "negative", "negative": 0.95},
        {"id": "1", "created_at": "2026-03-01T11:00:00Z", "label": "negative", "negative": 0.9, "text": "second hour"},
    ]
    assert (globex["term"], globex["mentions"], globex["negative_share"]) == ("globex", 1, 1.0)


def test_term_and_since_select_records(run_command, score_file, caplog):
    report = json.loads(run_command("report", score_file, "--term=ACME,initech", "--since=2026-03-01T12:00+01:00"))
    assert [(term["term"], term["mentions"]) for term in report["terms"]] == [("acme", 1), ("initech", 0)]
    assert (report["records"]["before_since"], report["records"]["without_time"]) == (3, 1)
    assert "excludes 1 records that have no created_at" in caplog.text


def test_since_duration_counts_back_from_now(run_command, score_file):
    times = [(datetime.now(UTC) - timedelta(hours=hours)).isoformat() for hours in (1, 23, 25)]
    score_file.write_text("\n".join(json.dumps(create_record("1", time, acme=0.9)) for time in times))
    reports = [json.loads(run_command("report", score_file, f"--since={since}")) for since in ("90m", "24h", "2d")]
    assert [report["terms"][0]["mentions"] for report in reports] == [1, 2, 3]


@pytest.mark.parametrize("flag", ["--since=yesterday", "--since=24", "--since=99999999999w", "--top=-1"])
def test_invalid_flag_is_rejected(score_file, flag):
    with pytest.raises(SystemExit, match="2"):
        main(["report", str(score_file), flag])


def test_table_shows_posts_as_plain_text(run_command, score_file, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    lines = [
        " ".join(line.split()) for line in run_command("report", score_file, "--format=table").decode().splitlines()
    ]
    assert "acme 5 3 0 1 1 75%" in lines
    assert f"2026-03-01 10:00 3 1 0 1 1 50% {'█' * 20}" in lines
    assert "0.700 2026-03-01 10:59 2 [bold]two ]0;title" in lines


def test_all_score_formats_give_the_same_report(run_command, tmp_path):
    texts = ['@Acme I hate you,\n"really"', "I love Acme but Globex is awful", "no mention", "@globex", "=Acme is bad"]
    posts = [{"id": f"-{n}", "text": text, "created_at": f"2026-03-01T1{n}:05:00Z"} for n, text in enumerate(texts)]
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, posts)))
    flags = ["score", tmp_path / "posts.jsonl", "--track=acme,globex", "--keep=text"]
    contents = {name: run_moodstream(*flags, f"--format={name}").stdout for name in ("jsonl", "csv", "parquet")}
    resaved_csv = io.StringIO()
    csv.writer(resaved_csv, delimiter=";").writerows(csv.reader(io.StringIO(contents["csv"].decode("utf-8-sig"), "")))
    contents |= {
        "gzip": gzip.compress(contents["jsonl"]),
        "powershell": contents["jsonl"].decode().replace("\n", "\r\n").encode("utf-16"),
        "spreadsheet": resaved_csv.getvalue().encode("utf-8-sig"),
    }
    reports = {}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
        reports[name] = json.loads(run_command("report", tmp_path / name))
    assert reports == dict.fromkeys(contents, reports["jsonl"])
    acme = next(term for term in reports["jsonl"]["terms"] if term["term"] == "acme")
    assert {post["id"]: post["text"] for post in acme["most_negative"]} == {f"-{n}": texts[n] for n in (0, 1, 4)}


@pytest.mark.parametrize(
    "line",
    [
        '{"id": "8", "status": "sco',
        "[1]",
        '{"id": "8", "text": "a post that was never scored"}',
        '{"id": "8", "status": "scored", "targets": [{"term": "acme", "sentiment": {"label": "angry"}}]}',
        '{"id": "8", "status": "scored", "created_at": "noon", "targets": [{"term": "acme"}]}',
        '{"status": "scored", "targets": [{"term": "acme", "sentiment": {"label": "negative", "negative": 1}}]}',
    ],
)
def test_unreadable_record_is_skipped_with_status_1(run_command, score_file, line):
    expected_terms = json.loads(run_command("report", score_file))["terms"]
    score_file.write_text(score_file.read_text() + line)
    report = json.loads(run_command("report", score_file, expected_status=1))
    assert (report["records"]["unreadable"], report["terms"]) == (1, expected_terms)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"id,text\n1,hello\n", b"not an output of"), (b"PAR1 truncated", b"Parquet"), (b"\x1f\x8b\x08", b"gzip")],
)
def test_invalid_file_error_names_the_cause(run_command, score_file, content, cause):
    score_file.write_bytes(content)
    assert cause in run_command("report", score_file, expected_status=2)


def test_file_overrides_the_topic_variable_but_conflicts_with_the_flag(run_command, score_file, monkeypatch):
    assert b"not both" in run_command("report", score_file, "--output-topic=scores", expected_status=2)
    monkeypatch.setenv("MOODSTREAM_OUTPUT_TOPIC", "scores")
    assert json.loads(run_command("report", score_file))["records"]["total"] == len(RECORDS)


def test_records_without_targets_cause_a_warning(run_command, score_file, caplog):
    score_file.write_text(json.dumps(RECORDS[5]))
    assert json.loads(run_command("report", score_file))["terms"] == []
    assert "--track" in caplog.text


def test_memory_does_not_grow_with_records(monkeypatch):
    monkeypatch.setattr(aggregation, "_DEDUPLICATION_WINDOW", 100)
    aggregator = ReportAggregator([], None, 10)
    tracemalloc.start()
    for offset in range(10_000):
        record = create_record(str(offset), "2026-03-01T10:00:00Z", f"{offset}" * 5000, acme=offset / 10_000)
        aggregator.add_record(record | {"source": {"topic": "posts", "partition": 0, "offset": offset}})
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert aggregator.build_report()["terms"][0]["mentions"] == 10_000
    assert peak_bytes < 200_000


def test_too_many_hourly_rows_are_rejected(monkeypatch):
    monkeypatch.setattr(aggregation, "MAX_HOURLY_ROW_COUNT", 1)
    with pytest.raises(InputError, match="--since or --term"):
        ReportAggregator([], None, 10).add_record(RECORDS[1])
