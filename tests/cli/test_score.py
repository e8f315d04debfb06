import csv
import io
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from importlib.metadata import version

import psutil
import pytest

from support.stream import MOODSTREAM, encode_post, inject_fault, parse_records, run_moodstream


def test_a_rejected_line_keeps_its_position_and_the_exit_status_is_1():
    completed = run_moodstream(
        "score", stdin=b'great\n{"id": "x", "te\n\n{"limit": {}}\n[{"text": "bad"}, {}, {"text": "good"}]\n'
    )
    assert completed.returncode == 1
    assert [(record.get("id") or record["line"], record["status"]) for record in parse_records(completed.stdout)] == [
        ("1", "scored"),
        ("2", "rejected"),
        ("5:0", "scored"),
        ("5:1", "rejected"),
        ("5:2", "scored"),
    ]


def test_several_cores_give_the_same_output_in_input_order(tmp_path):
    path = tmp_path / "posts.jsonl"
    path.write_bytes(b"\n".join(b'{"broken' if number == 15_000 else encode_post(number) for number in range(20_000)))
    serial, parallel = (run_moodstream("score", path, "-", "--threads", threads, stdin=b"last") for threads in (1, 2))

    assert serial.stdout == parallel.stdout
    assert parallel.returncode == 1
    assert [record.get("id", "15000") for record in parse_records(parallel.stdout)] == [*map(str, range(20_000)), "-:1"]


def test_a_pipe_is_scored_as_it_arrives():
    with subprocess.Popen([*MOODSTREAM, "score"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for number in range(2):
            process.stdin.write(encode_post(number) + b"\n")
            assert json.loads(process.stdout.readline())["id"] == str(number)
        process.stdin.close()
    assert process.returncode == 0


def test_a_broken_pipe_is_silent(tmp_path):
    path = tmp_path / "posts.jsonl"
    path.write_bytes(b"\n".join(map(encode_post, range(20_000))))
    with subprocess.Popen([*MOODSTREAM, "score", path], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(2_000_000)
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_closed_standard_output_prints_one_line_and_exits_2():
    completed = subprocess.run(["sh", "-c", '"$@" >&-', "sh", *MOODSTREAM, "score"], input=b"good", capture_output=True)
    assert (completed.returncode, len(completed.stderr.splitlines())) == (2, 1)
    assert b"standard output is closed" in completed.stderr


@contextmanager
def start_parallel_score():
    """Gives the process as soon as its first child exists. Its standard input stays open."""
    with subprocess.Popen(
        [*MOODSTREAM, "score", "--threads=4"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            process.stdin.write(b"so happy\n" * 2000)
            process.stdin.flush()
            while not (children := psutil.Process(process.pid).children()):
                assert process.poll() is None
            yield process, children
        finally:
            process.kill()


@pytest.mark.parametrize("attempt", range(3))
def test_an_interrupt_while_processes_start_exits_130(attempt):
    with start_parallel_score() as (process, _):
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(timeout=120) == 130
        assert process.stderr.read() == b""  # returns once every child has exited too


def test_a_killed_child_prints_one_line_and_exits_2():
    with start_parallel_score() as (process, children):
        children[0].kill()
        assert process.wait(timeout=120) == 2
        (line,) = process.stderr.read().splitlines()
        assert b"killed by signal 9" in line


def test_an_input_error_follows_the_records_before_it(tmp_path):
    valid_path, invalid_path = tmp_path / "valid.txt", tmp_path / "invalid.csv"
    valid_path.write_text("so happy about the new bakery on the corner\n" * 15_000)
    invalid_path.write_text("id,opinion\n1,good\n")
    completed = run_moodstream("score", "--threads=2", valid_path, invalid_path)
    assert (completed.returncode, completed.stdout.count(b"\n"), len(completed.stderr.splitlines())) == (2, 15_000, 1)


def test_fallback_ids_differ_between_files(tmp_path):
    paths = [tmp_path / name for name in ("a.csv", "b.csv", "c.txt")]
    for path in paths:
        path.write_text("text\ngood\n" if path.suffix == ".csv" else "\ngood\n")
    assert [record["id"] for record in parse_records(run_moodstream("score", *paths).stdout)] == [
        f"{path}:2" for path in paths
    ]


def test_table_flags():
    table = "7;01/02/2024;так\n".encode("cp1251")
    flags = ["--no-header", "--text-column=3", "--id-column=1", "--time-column=2", "--date-order=dmy"]
    (record,) = parse_records(run_moodstream("score", *flags, "--encoding=cp1251", "--keep=text", stdin=table).stdout)
    assert (record["id"], record["created_at"], record["kept"]) == ("7", "2024-02-01T00:00:00Z", {"text": "так"})


def test_clean_input_imports_no_optional_library():
    table = "id,created_at,text\n1,2024-03-05 14:20:00,qué día 😍\n".encode()
    completed = run_moodstream("score", stdin=table, command=(sys.executable, "-X", "importtime", "-m", "moodstream"))
    modules = {line.rpartition("|")[2].strip() for line in completed.stderr.decode().splitlines()}
    assert "orjson" in modules
    assert modules.isdisjoint({"chardet", "dateutil", "ftfy", "pandas", "polars", "pyarrow", "python_calamine"})


def test_no_text_becomes_a_formula_in_csv():
    texts = ["=1+1 is great", " @user hi", "-awful;=2", 'fine "then"\nbye']
    completed = run_moodstream(
        "score",
        "--format=csv",
        "--keep=text",
        stdin=b"\n".join([*(encode_post("=id", text) for text in texts), b'{"cut']),
    )
    *rows, rejected = csv.DictReader(io.StringIO(completed.stdout.decode(), newline=""))

    assert [row["text"] for row in rows] == ["'=1+1 is great", "' @user hi", "'-awful;=2", texts[3]]
    assert {row["id"] for row in rows} == {"'=id"}
    assert (rows[2]["sentiment"], int(rows[2]["valence_class"]) < 0) == ("negative", True)
    assert (rejected["status"], rejected["reason"].partition(":")[0]) == ("rejected", "invalid_json")


def test_a_flag_overrides_its_variable():
    table, variables = b"a,b\nlovely,awful\n", {"MOODSTREAM_TEXT_COLUMN": "a", "MOODSTREAM_KEEP": "a"}
    (by_variable,) = parse_records(run_moodstream("score", stdin=table, env=variables).stdout)
    (by_flag,) = parse_records(
        run_moodstream("score", "--text-column=b", "--keep=b", stdin=table, env=variables).stdout
    )
    assert (by_variable["sentiment"]["label"], by_variable["kept"]) == ("positive", {"a": "lovely"})
    assert (by_flag["sentiment"]["label"], by_flag["kept"]) == ("negative", {"b": "awful"})


def test_a_usage_error_prints_one_line(tmp_path):
    for arguments, cause in (
        ([tmp_path / "absent"], b"no such file"),
        ([tmp_path], b"Is a directory"),
        (["--engine=abacus"], b"no engine named"),
        (["--model", tmp_path], b"not a bundle"),
    ):
        completed = run_moodstream("score", *arguments)
        assert (completed.returncode, completed.stdout, len(completed.stderr.splitlines())) == (2, b"", 1)
        assert cause in completed.stderr


def test_a_post_that_crashes_scoring_is_rejected_alone():
    completed = run_moodstream("score", stdin=b"good\nPOISON\nbad\n", **inject_fault("post"))
    assert [record["status"] for record in parse_records(completed.stdout)] == ["scored", "rejected", "scored"]


def test_evaluate_scores_a_labelled_csv(tmp_path):
    path = tmp_path / "labelled.csv"
    path.write_text("Reply;Mood\nI love it;Positive\nI hate it;negative\nwhat a wonderful day;negative\n")
    results = {
        result["task"]: result
        for result in json.loads(
            run_moodstream("evaluate", path, "--format=json", "--text-column=1", "--label-column=mood").stdout
        )
    }
    assert (results["Sentiment macro recall"]["value"], results["Sentiment macro recall"]["constant"]) == (0.75, 0.5)


def test_the_bare_command_lists_the_commands_and_version_names_the_release():
    bare = run_moodstream()
    assert (bare.returncode, b"Score files" in bare.stderr) == (2, True)
    assert run_moodstream("--version").stdout.decode().split() == ["moodstream", version("moodstream")]
