"""The worker with each delivery guarantee, wire format and option; and `feed` and `report` on a topic."""

from itertools import batched

from benchmarks.common import FIRST_ID, encode_bare_post, encode_v1_tweet
from benchmarks.file_features import ALIAS_COUNTS
from benchmarks.files import time_command, write_bare_posts
from benchmarks.input_files import insert_mentions, write_terms
from benchmarks.interleaving import measure_workers
from benchmarks.workers import PARTITIONS, create_filled_topic, create_worker
from moodstream.kafka.registry.framing import FIRST_MESSAGE_INDEXES
from moodstream.serialization.binary import encode_varint
from support.registry import RegistryServer, add_framing
from support.stream import MOODSTREAM, Stream

_GROUP_SIZE = 3  # cases that are interleaved with one baseline
_POST_PROTO = 'syntax = "proto3"; message Post { string id = 1; string text = 2; }'


def measure_worker_features(report, broker, texts, run_count):
    plain_topic = create_filled_topic(broker, (encode_bare_post(*pair) for pair in enumerate(texts)))
    with RegistryServer() as registry:
        for cases in batched(_generate_cases(broker, registry, plain_topic, texts), _GROUP_SIZE):
            for _ in range(run_count):
                workers = {name: create_worker(broker, *case) for name, *case in [("worker", plain_topic), *cases]}
                figures = measure_workers(workers, len(texts))
                baseline = figures.pop("worker")["tweets_a_CPU_second"]
                for name, values in figures.items():
                    report.add(f"worker, {name}", **values, share_of_speed=values["tweets_a_CPU_second"] / baseline)
    path = write_bare_posts(broker.directory / "posts", texts)
    output_topic, brokers_flag = workers[cases[-1][0]][0].output, f"--brokers={broker.address}"
    record_count = sum(workers[cases[-1][0]][0].get_end_offsets(output_topic).values())
    for _ in range(run_count):
        topic = Stream(broker, broker.directory).create(PARTITIONS, PARTITIONS).input
        seconds = time_command(*MOODSTREAM, "feed", path, brokers_flag, f"--topic={topic}")
        report.add("feed", tweets_a_second=len(texts) / seconds)
        seconds = time_command(*MOODSTREAM, "report", brokers_flag, f"--output-topic={output_topic}")
        report.add("report, topic", records_a_second=record_count / seconds)


def _generate_cases(broker, registry, plain_topic, texts):
    """Yields each case's name, input topic and flags. The last one tracks terms."""
    yield "exactly-once", plain_topic, "--delivery=exactly-once"
    yield "zstd", plain_topic, "--compression=zstd"
    yield "result cache", plain_topic, "--result-cache-mb=16"
    yield "4 KB v1.1 tweets", create_filled_topic(broker, (encode_v1_tweet(*pair) for pair in enumerate(texts)))
    posts = [{"id": str(FIRST_ID + index), "text": text} for index, text in enumerate(texts)]
    schema_id = registry.register_schema("protobuf-value", _POST_PROTO, "PROTOBUF")
    encoders = {
        "avro": registry.encode_avro_post,
        "protobuf": lambda post: add_framing(
            schema_id, FIRST_MESSAGE_INDEXES + _encode_protobuf_strings(post.values())
        ),
    }
    for name, encode_post in encoders.items():
        flags = f"--schema-registry-url={registry.url}", f"--output-format={name}"
        yield f"{name} in and out", create_filled_topic(broker, map(encode_post, posts)), *flags
    for alias_count in ALIAS_COUNTS:
        flag, aliases = write_terms(broker.directory, alias_count)
        messages = (encode_bare_post(*pair) for pair in enumerate(insert_mentions(texts, aliases)))
        yield f"--track, alias count {alias_count:,}", create_filled_topic(broker, messages), flag


def _encode_protobuf_strings(strings):
    """As fields 1, 2 and so on."""
    values = enumerate(map(str.encode, strings), 1)
    return b"".join(bytes([number << 3 | 2]) + encode_varint(len(value)) + value for number, value in values)
