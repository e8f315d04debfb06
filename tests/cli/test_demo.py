import contextlib
import os
import pty
import re
import subprocess
import time

from kafka import KafkaProducer

from support.stream import MOODSTREAM, encode_post, parse_records, run_moodstream


def test_file_larger_than_broker_retention_is_scored_completely_and_in_order(tmp_path):
    path = tmp_path / "posts.jsonl"
    path.write_bytes(
        b"\n".join([*(encode_post(number).ljust(600) for number in range(40_000)), b'{"limit": {}}', b'{"cut'])
    )
    result = run_moodstream("demo", path, env={"MOODSTREAM_INPUT_TOPIC": "meant-for-production"})

    assert result.returncode == 0, result.stderr
    records = parse_records(result.stdout)
    assert [record["id"] for record in records if "id" in record] == list(map(str, range(40_000)))
    assert b"40,001 posts" in result.stderr
    assert b"1 rejected" in result.stderr


def test_terminal_view_shows_targets_and_other_clients_posts_as_plain_text():
    master_fd, slave_fd = pty.openpty()
    output = b""

    def wait_for_output(pattern):
        nonlocal output
        deadline = time.monotonic() + 90
        while not (match := re.search(pattern, output)):
            assert time.monotonic() < deadline, output[-3000:]  # the view redraws continuously, so reads return
            output += os.read(master_fd, 1 << 16)
        return match

    with subprocess.Popen(
        [*MOODSTREAM, "demo", "--track=career=job"],
        stdout=slave_fd,
        stderr=slave_fd,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "200"},
    ) as demo:
        os.close(slave_fd)
        try:
            wait_for_output(rb"Got the job.*positive.*career (positive|neutral)")
            producer = KafkaProducer(
                bootstrap_servers=wait_for_output(rb"(127\.0\.0\.1:\d+):")[1].decode(),
                api_version=(2, 3),
                enable_idempotence=False,
            )
            producer.send("posts", encode_post(0, "[bold]lovely\x1b]0;title\x07 visitor")).get(30)
            producer.close()
            wait_for_output(rb"\[bold\]lovely \]0;title  visitor")
        finally:
            demo.terminate()  # not SIGINT, which a shell's background job ignores
            with os.fdopen(master_fd, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
                while terminal.read(1 << 16):
                    pass
    assert demo.returncode == 0
