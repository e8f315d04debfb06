"""Creates a Schema Registry client from parsed flags."""

import os
from argparse import Namespace

from moodstream.cli.flags.common import get_variable_name
from moodstream.errors import SettingsError
from moodstream.kafka.registry.client import RegistryClient
from moodstream.kafka.registry.settings import RegistrySettings
from moodstream.kafka.settings import Secret


def create_registry_client(arguments: Namespace) -> RegistryClient | None:
    """Returns None without `--schema-registry-url`. Sends no request."""
    if not arguments.schema_registry_url:
        if (output_format := getattr(arguments, "output_format", "json")) != "json":
            raise SettingsError(f"--output-format {output_format} needs --schema-registry-url")
        return None
    settings = RegistrySettings(
        urls=arguments.schema_registry_url,
        username=arguments.schema_registry_username,
        password=_get_secret(arguments, "schema_registry_password"),
        ca_file=arguments.schema_registry_ca_file,
        cert_file=arguments.schema_registry_cert_file,
        key_file=arguments.schema_registry_key_file,
        key_password=_get_secret(arguments, "schema_registry_key_password"),
    )
    return RegistryClient(settings)


def _get_secret(arguments: Namespace, name: str) -> Secret:
    return Secret(os.environ.get(get_variable_name(name)), getattr(arguments, f"{name}_file"))
