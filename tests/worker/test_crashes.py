"""A post that kills the worker's process."""

import json
import signal

import pytest
from confluent_kafka import Message

from moodstream.worker.batch import Batch
from moodstream.worker.crashes import CrashIsolation, CrashLevel, CrashState
from support.stream import encode_post, inject_fault
from support.waiting import wait_until


def run_until_caught_up(stream, *flags):
    """Restarts the worker after each crash, and returns the number of crashes."""
    end_offsets = stream.get_end_offsets(stream.input)
    for crash_count in range(15):
        worker = stream.start_worker("--group-instance-id=only", *flags, **inject_fault("crash"))
        wait_until(
            lambda process=worker.process: process.poll() or stream.get_committed_offsets() == end_offsets, "a crash"
        )
        if worker.process.poll() is None:
            return crash_count
        assert worker.process.returncode == -signal.SIGKILL, worker.log
    raise AssertionError("the worker crashed 15 times")


@pytest.mark.parametrize("delivery", ["at-least-once", "exactly-once"])
def test_the_post_is_dead_lettered_alone_after_a_few_restarts(stream, delivery):
    stream.create().send(encode_post(number, "POISON" if number == 2000 else None) for number in range(3000))

    # Probing lasts a fixed time, so a slow machine needs more restarts to reach the post.
    assert run_until_caught_up(stream, f"--delivery={delivery}") >= 3
    duplicate_count = stream.count_duplicates(range(3000), dead_numbers=[2000])
    assert duplicate_count == 0 or delivery == "at-least-once"
    [(_, headers)] = stream.read_dead_letters()
    assert headers["moodstream-reason"] == "scoring_failed"


def test_the_other_posts_of_its_page_are_scored(stream):
    posts = [{"id": str(number), "text": "POISON" if number == 70 else "good"} for number in range(100)]
    stream.create(1, 1).send([json.dumps({"data": posts}).encode(), encode_post(100)])
    run_until_caught_up(stream)

    assert [record["id"] for record in stream.read_records()] == [str(number) for number in range(101) if number != 70]
    [(_, headers)] = stream.read_dead_letters()
    assert "index 70" in headers["moodstream-detail"]


def test_a_suspect_range_survives_other_commits_and_ends_with_its_offsets():
    suspect_state = CrashState(CrashLevel.IN_BATCH, 40)
    isolation = CrashIsolation({0: CrashState(), 1: suspect_state}, commit_seconds=1)
    batch = Batch([Message(partition=1, offset=offset, value=b"post") for offset in range(100)], 100)

    assert [len(probe.messages) for probe in isolation.split_into_probes(batch)] == [32, 32, 36, 0]
    assert isolation.get_state(1, 39, is_released=True) == suspect_state
    assert isolation.get_state(1, 40, is_released=True) == CrashState()
    assert isolation.get_state(0, 0, is_released=False) == CrashState(CrashLevel.RUNNING)
