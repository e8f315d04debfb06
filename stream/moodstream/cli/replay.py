"""`moodstream replay`."""

from argparse import Namespace

from moodstream.cli.kafka_settings import create_connection, create_topics_settings
from moodstream.errors import SettingsError
from moodstream.kafka.replay import replay_dead_letters
from moodstream.posts.post import Reason


def run(arguments: Namespace) -> int:
    connection, topics = create_connection(arguments), create_topics_settings(arguments)
    if unknown_reasons := set(arguments.reason) - set(Reason):
        raise SettingsError(f"there is no reason named {unknown_reasons.pop()!r}; the reasons are {', '.join(Reason)}")
    counts = replay_dead_letters(connection, topics, arguments.group, arguments.reason)
    print(f"replayed {counts.replayed:,} dead letters to topic {topics.input!r}")
    if counts.truncated:
        print(f"left {counts.truncated:,} that were truncated; their headers give the offsets of the whole messages")
    if counts.oversized:
        print(f"left {counts.oversized:,} that exceed the `max.message.bytes` of topic {topics.input!r}")
    return 0
