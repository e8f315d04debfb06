"""A group that the worker shares with release 0.1.0, which used aiokafka."""

import asyncio
from itertools import chain

from aiokafka import AIOKafkaConsumer
from aiokafka.structs import OffsetAndMetadata

from support.waiting import wait_until

# Exposes confluent-kafka's read past the end of a commit's metadata.
DIRTY_HEAP = {"MALLOC_PERTURB_": "158", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}


def test_the_worker_shares_a_group_with_the_released_client_and_resumes_from_its_commits(stream):
    stream.create(2, 2).send_posts(range(100))
    topic_id = stream.broker.admin.describe_topics([stream.input])[0]["topic_id"]
    released_metadata = f"topic-id={str(topic_id).replace('-', '')}"

    async def run_released_client():
        async with AIOKafkaConsumer(
            stream.input,
            bootstrap_servers=stream.broker.address,
            group_id=stream.group,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            heartbeat_interval_ms=200,
        ) as consumer:
            read_count = 0
            while read_count < 100:
                read_count += len(list(chain.from_iterable((await consumer.getmany(timeout_ms=100)).values())))
            await consumer.commit(dict.fromkeys(consumer.assignment(), OffsetAndMetadata(50, released_metadata)))
            worker = stream.start_worker(env=DIRTY_HEAP)
            await asyncio.to_thread(wait_until, lambda: len(consumer.assignment()) == 1, "the rebalance")
            await asyncio.to_thread(stream.send_posts, range(100, 200))
            return await asyncio.to_thread(worker.wait_until_scored, 50)

    worker = asyncio.run(run_released_client())
    stream.wait_until_caught_up()

    assert stream.count_duplicates(range(100, 200)) == 0
    assert "another cluster" not in worker.log
    # Release 0.1.0 would reread a partition whose metadata had this prefix and any other content.
    assert not stream.get_commit(0).metadata.startswith("topic-id=")
