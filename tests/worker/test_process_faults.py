"""Workers that die, stop, join and leave. Each test checks every input against the outputs and dead letters."""

import random
import re
import signal
import time

import pytest

from support.stream import encode_post, inject_fault
from support.waiting import wait_until

POSTS = range(15_000)
SLOW = inject_fault("slow")  # so that faults occur during a batch
SHORT_SESSION = "--session-seconds=2"


def test_kill_9_at_random_moments_loses_nothing(stream):
    stream.create().send_posts(POSTS)
    delays = random.Random(0)
    for _ in range(3):
        worker = stream.start_worker(SHORT_SESSION, "--commit-seconds=0.2", **SLOW).wait_until_scored(1)
        time.sleep(delays.uniform(0, 0.6))
        worker.kill()
    assert stream.get_committed_offsets() != stream.get_end_offsets(stream.input)
    stream.run_worker()

    stream.count_duplicates(POSTS)


def test_a_batch_that_is_being_scored_is_not_committed_and_moves_to_another_worker(stream, tmp_path):
    stream.create(1, 1).send_posts(range(100))
    marker_path = tmp_path / "hanging"
    worker = stream.start_worker(**inject_fault("hang", HANG_MARKER_PATH=str(marker_path))).wait_until_scored(100)
    stream.send([encode_post(100, "POISON"), *map(encode_post, range(101, 200))])
    wait_until(marker_path.exists, "the batch to hang")
    wait_until(lambda: worker.get_metric("moodstream_lag_messages") == 100, "the lag to show")
    wait_until(lambda: sum(stream.get_committed_offsets().values()) >= 100, "the delivered posts to be committed")
    assert sum(stream.get_committed_offsets().values()) == 100
    worker.kill()
    stream.run_worker()

    assert stream.count_duplicates(range(200)) == 0


def test_sigterm_drains_and_commits_with_no_duplicates(stream):
    stream.create().send_posts(POSTS)
    stream.start_worker(**SLOW).wait_until_scored(1000).stop()
    assert (
        len(POSTS) > sum(stream.get_committed_offsets().values()) == sum(stream.get_end_offsets(stream.output).values())
    )
    stream.run_worker()

    assert stream.count_duplicates(POSTS) == 0


def test_a_worker_joining_and_leaving_mid_batch_repeats_nothing(stream):
    stream.create(4, 4).send_posts(range(1500))
    first = stream.start_worker(**inject_fault("very slow")).wait_until_scored(1)
    second = stream.start_worker(**inject_fault("very slow")).wait_until_scored(1)
    second.stop()
    assert stream.get_committed_offsets() != stream.get_end_offsets(stream.input)
    wait_until(lambda: first.log.count("[0, 1, 2, 3]") == 2, "the partitions to come back")
    third = stream.start_worker().wait_until_scored(1)
    first.stop()
    stream.wait_until_caught_up()
    third.stop()

    assert stream.count_duplicates(range(1500)) == 0


def test_a_frozen_worker_that_wakes_after_losing_its_partitions_loses_nothing(stream):
    stream.create().send_posts(POSTS)
    frozen_worker = stream.start_worker(SHORT_SESSION, **SLOW).wait_until_scored(1000)
    frozen_worker.process.send_signal(signal.SIGSTOP)
    stream.start_worker(**SLOW).wait_until_scored(1000)
    frozen_worker.process.send_signal(signal.SIGCONT)
    stream.wait_until_caught_up()

    stream.count_duplicates(POSTS)
    assert frozen_worker.process.poll() is None


def test_more_workers_than_partitions(stream):
    stream.create(1, 1)
    workers = [stream.start_worker() for _ in range(2)]
    idle_worker = wait_until(
        lambda: [worker for worker in workers if "assigned partitions []" in worker.log], "a worker with no partition"
    )[0]
    assert idle_worker.get("/readyz")[0] == idle_worker.get("/healthz")[0] == 200
    stream.send_posts(range(500))
    stream.wait_until_caught_up()
    next(worker for worker in workers if worker is not idle_worker).stop()
    stream.send_posts(range(500, 1000))
    stream.wait_until_caught_up()

    assert stream.count_duplicates(range(1000)) == 0


def send_with_poison(stream):
    stream.create(1, 1).send(
        [encode_post(number, "POISON in a private post" if number == 150 else None) for number in range(300)]
    )


def test_one_post_that_always_raises_is_dead_lettered_alone(stream):
    send_with_poison(stream)
    worker = stream.run_worker(**inject_fault("post"))

    assert stream.count_duplicates(range(300), dead_numbers=[150]) == 0
    headers = stream.read_dead_letters()[0][1]
    assert headers["moodstream-reason"] == "scoring_failed"
    assert "private" not in worker.log + headers["moodstream-detail"]


def test_a_transient_engine_error_is_retried(stream):
    send_with_poison(stream)
    stream.run_worker("--batch-size=1", **inject_fault("transient"))

    assert stream.count_duplicates(range(300)) == 0


@pytest.mark.parametrize("fault", ["engine raises", "engine gives NaN"])
def test_an_engine_that_fails_its_canaries_exits_with_that_work_uncommitted(stream, fault):
    send_with_poison(stream)
    worker = stream.start_worker(**inject_fault(fault))

    assert worker.process.wait(60) == 1
    assert "canaries" in worker.log.splitlines()[-1]
    assert sum(stream.get_committed_offsets().values()) <= min(len(stream.read_records()), 150)
    stream.run_worker(SHORT_SESSION)
    stream.count_duplicates(range(300))


def test_a_static_member_restarts_without_a_rebalance(stream):
    stream.create(2, 2)
    flags = {name: (f"--group-instance-id={name}", "--session-seconds=120") for name in ("stable", "restarted")}
    stable_worker, restarted_worker = (stream.start_worker(*flags[name]) for name in flags)
    for worker in (stable_worker, restarted_worker):
        wait_until(lambda worker=worker: re.search(r"assigned partitions \[\d\]", worker.log), "one partition each")
    assignment_count = stable_worker.log.count("assigned partitions")
    restarted_worker.stop()
    stream.send_posts(range(100))
    stream.start_worker(*flags["restarted"])
    stream.wait_until_caught_up()

    assert stream.count_duplicates(range(100)) == 0
    assert stable_worker.log.count("assigned partitions") == assignment_count
    stream.start_worker(*flags["stable"])
    assert stable_worker.process.wait(60) == 1
    assert "group.instance.id" in stable_worker.log.splitlines()[-1]
