"""Creates the settings that the Kafka flags describe."""

import os
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from moodstream.cli.flags.common import get_variable_name
from moodstream.errors import SettingsError
from moodstream.kafka.settings import Connection, Secret, Topics


def create_topics_settings(arguments: Namespace) -> Topics:
    return Topics(arguments.input_topic, arguments.output_topic, arguments.dead_letter_topic)


def create_connection(arguments: Namespace) -> Connection:
    # Secrets have no flag, since any user can read a process's arguments.
    secrets = {
        name: Secret(os.environ.get(get_variable_name(name)), getattr(arguments, f"{name}_file"))
        for name in ("tls_key_password", "sasl_password", "oauth_token")
    }
    values: dict[str, Any] = vars(arguments) | secrets
    values["oauth_extensions"] = _parse_assignments("--oauth-extension", arguments.oauth_extension)
    values["properties"] = _parse_assignments("--kafka-property", arguments.kafka_property)
    return Connection(**{name: values[name] for name in Connection.__dataclass_fields__})


def _parse_assignments(flag: str, items: Iterable[str]) -> dict[str, str]:
    """An item without `=` continues the previous value, as in `debug=cgrp,fetch`."""
    assignments: dict[str, str] = {}
    name = ""
    for item in items:
        if "=" in item:
            name, value = map(str.strip, item.split("=", 1))
            assignments[name] = value
        elif name:
            assignments[name] += f",{item}"
        if not name:
            raise SettingsError(f"{flag} takes NAME=VALUE")
    return assignments
