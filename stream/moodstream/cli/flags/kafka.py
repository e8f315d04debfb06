"""The commands that connect to Kafka, and their flags."""

from argparse import ArgumentParser
from pathlib import Path

from moodstream.cli.flags.common import (
    Commands,
    add_command,
    add_flag,
    add_list_flag,
    add_switch,
    make_choice_parser,
    make_positive_parser,
    split_commas,
)
from moodstream.cli.flags.files import add_column_flags, add_field_flags
from moodstream.cli.flags.model import add_model_flags
from moodstream.cli.flags.registry import add_output_format_flag, add_registry_flags
from moodstream.cli.flags.tracking import add_tracking_flags, add_worker_tracking_flags


def add_commands(commands: Commands) -> None:
    demo = add_command(
        commands,
        "demo",
        "Run the whole pipeline on an embedded broker",
        add_model_flags,
        add_column_flags,
        add_field_flags,
        add_tracking_flags,
    )
    demo.add_argument("file", nargs="?", metavar="FILE", help="posts to stream (default: invented samples)")

    add_command(
        commands,
        "worker",
        "Score posts from one Kafka topic to another",
        add_topic_flags,
        add_model_flags,
        add_field_flags,
        add_worker_flags,
        add_output_format_flag,
        add_connection_flags,
        add_registry_flags,
    )

    feed = add_command(
        commands, "feed", "Publish a file's posts to the input topic", add_column_flags, add_connection_flags
    )
    feed.add_argument("file", metavar="FILE", help="a file, or - for standard input")
    add_flag(feed, "--input-topic", "the topic to publish to", "posts", aliases=["--topic"])
    add_flag(feed, "--rate", "messages per second (default: unlimited)", None, make_positive_parser(float))
    add_list_flag(feed, "--keep", "columns of a table to publish beside the text")

    doctor = add_command(
        commands,
        "doctor",
        "Check the broker, topics, lag, bundle and engine",
        add_topic_flags,
        add_model_flags,
        add_connection_flags,
        add_registry_flags,
    )
    add_switch(doctor, "--create-topics", "create the topics that are missing")
    add_flag(
        doctor, "--partitions", "for new topics (default: the input topic's, or 6)", None, make_positive_parser(int)
    )

    replay = add_command(
        commands, "replay", "Send dead letters back to the input topic", add_topic_flags, add_connection_flags
    )
    add_list_flag(replay, "--reason", "only the dead letters with these reasons")


def add_topic_flags(parser: ArgumentParser) -> None:
    add_flag(parser, "--input-topic", "the topic of posts", "posts")
    add_flag(parser, "--output-topic", "the topic of records", "scores")
    add_flag(parser, "--dead-letter-topic", "the topic of rejected messages", "dead-letters")
    add_flag(parser, "--group", "the workers' consumer group", "moodstream")


def add_worker_flags(parser: ArgumentParser) -> None:
    guarantees = make_choice_parser("at-least-once", "exactly-once")
    add_flag(parser, "--delivery", "the delivery guarantee", "at-least-once", guarantees)
    codecs = make_choice_parser("lz4", "zstd", "gzip", "snappy", "none")
    add_flag(parser, "--compression", "the codec of records and dead letters", "lz4", codecs)
    add_flag(parser, "--group-instance-id", "a unique, stable name for this worker, for static group membership")
    add_flag(parser, "--http-host", "the address of /metrics, /healthz and /readyz", "127.0.0.1")
    add_flag(parser, "--http-port", "the HTTP port; 0 selects an unused one", "9464", int)
    add_flag(parser, "--batch-size", "the maximum number of messages in a batch", "2048", make_positive_parser(int))
    add_flag(parser, "--batch-wait-ms", "the minimum interval between batches that are not full", "5", float)
    add_flag(
        parser,
        "--commit-seconds",
        "the time between commits (default: 1, or 0.1 for exactly-once)",
        None,
        make_positive_parser(float),
    )
    add_flag(parser, "--session-seconds", "the consumer group's session timeout", "9", make_positive_parser(float))
    add_flag(
        parser,
        "--retry-seconds",
        "how long a failure is retried before the worker exits",
        "300",
        make_positive_parser(float),
    )
    add_flag(
        parser,
        "--drain-seconds",
        "the timeout for in-flight batches at a stop or rebalance",
        "15",
        make_positive_parser(float),
    )
    add_worker_tracking_flags(parser)
    add_switch(parser, "--expect-gpu", "set the gpu_expected metric label, so that an alert fires on the cpu engine")


def add_connection_flags(parser: ArgumentParser) -> None:
    add_flag(
        parser, "--brokers", "host:port of one or more brokers, separated by commas", "localhost:9092", split_commas
    )
    protocols = make_choice_parser("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
    add_flag(parser, "--security-protocol", "default: SASL_SSL with a mechanism, SSL with TLS files", None, protocols)
    add_flag(parser, "--tls-ca-file", "the brokers' CA, as PEM (default: the system's)", None, Path)
    add_flag(parser, "--tls-cert-file", "the client's certificate, for mTLS", None, Path)
    add_flag(parser, "--tls-key-file", "the client's key", None, Path)
    add_flag(parser, "--tls-key-password-file", "the key's password; or set MOODSTREAM_TLS_KEY_PASSWORD", None, Path)
    add_flag(
        parser,
        "--sasl-mechanism",
        "the SASL mechanism",
        None,
        make_choice_parser("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"),
    )
    add_flag(parser, "--sasl-username", "the user, or the OAuth client's id")
    add_flag(
        parser, "--sasl-password-file", "the password or client secret; or set MOODSTREAM_SASL_PASSWORD", None, Path
    )
    add_flag(
        parser,
        "--oauth-token-file",
        "a token file, reread every few seconds; or set MOODSTREAM_OAUTH_TOKEN",
        None,
        Path,
    )
    add_flag(parser, "--oauth-token-url", "the token endpoint for the client credentials grant")
    add_flag(parser, "--oauth-scope", "the scope to request")
    add_list_flag(parser, "--oauth-extension", "SASL extensions as NAME=VALUE")
    add_list_flag(parser, "--kafka-property", "other librdkafka properties as NAME=VALUE")
