"""`--delivery exactly-once`, as a `read_committed` consumer sees it."""

import random
import signal
import time

from support.stream import encode_post, inject_fault, run_moodstream
from support.waiting import wait_until

NUMBERS = range(15_000)
INVALID_NUMBERS = NUMBERS[::50]
FLAGS = ("--delivery=exactly-once", "--session-seconds=3")
SLOW = inject_fault("slow")


def send_messages(stream):
    stream.create().send(
        b'{"id": "%d", "body": 1}' % number if number in INVALID_NUMBERS else encode_post(number) for number in NUMBERS
    )


def assert_exactly_once(stream):
    stream.wait_until_caught_up()
    assert stream.count_duplicates(NUMBERS, dead_numbers=INVALID_NUMBERS) == 0
    assert len(stream.read_dead_letters()) == len(INVALID_NUMBERS)


def test_kill_9_at_random_moments_repeats_nothing(stream):
    send_messages(stream)
    delays = random.Random(0)
    for _ in range(3):
        worker = stream.start_worker(*FLAGS, "--group-instance-id=only", **SLOW).wait_until_scored(1)
        time.sleep(delays.uniform(0, 0.6))
        worker.kill()
    assert stream.get_committed_offsets() != stream.get_end_offsets(stream.input)
    stream.start_worker(*FLAGS, "--group-instance-id=only")

    assert_exactly_once(stream)


def test_a_frozen_worker_cannot_commit_its_open_transaction_after_it_wakes(stream):
    send_messages(stream)
    # The transaction outlives the session, so only the group generation fences it.
    frozen_worker = stream.start_worker(*FLAGS, "--commit-seconds=120", **SLOW).wait_until_scored(1000)
    frozen_worker.process.send_signal(signal.SIGSTOP)
    stream.start_worker(*FLAGS).wait_until_scored(1000)
    frozen_worker.process.send_signal(signal.SIGCONT)
    wait_until(lambda: frozen_worker.log.count("assigned partitions") > 1, "the frozen worker to rejoin")
    frozen_worker.stop()

    assert_exactly_once(stream)


def test_a_refused_dead_letter_aborts_the_records_of_its_transaction(stream):
    send_messages(stream)
    stream.configure(stream.dead_letter, {"max.message.bytes": "100"})
    worker = stream.start_worker(*FLAGS)
    wait_until(lambda: "increase `max.message.bytes`" in worker.log, "a refusal")
    assert stream.get_end_offsets(stream.output)
    assert len(stream.read_records()) == sum(stream.get_committed_offsets().values()) < 150
    assert b"replayed 0 " in run_moodstream("replay", *stream.flags).stdout
    stream.configure(stream.dead_letter, {"max.message.bytes": "1000000"})

    assert_exactly_once(stream)
