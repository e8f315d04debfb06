"""Flags for a Schema Registry."""

from argparse import ArgumentParser
from pathlib import Path

from moodstream.cli.flags.common import add_flag, get_variable_name, make_choice_parser, split_commas


def add_registry_flags(parser: ArgumentParser) -> None:
    summary = "a Schema Registry, for Avro, Protobuf and JSON Schema; separate several URLs with commas"
    add_flag(parser, "--schema-registry-url", summary, None, split_commas)
    add_flag(parser, "--schema-registry-username", "the user or API key, for basic auth")
    add_flag(parser, "--schema-registry-ca-file", "the registry's CA, as PEM (default: the system's)", None, Path)
    add_flag(parser, "--schema-registry-cert-file", "the client's certificate, for mTLS", None, Path)
    add_flag(parser, "--schema-registry-key-file", "the client's key", None, Path)
    for secret in ("--schema-registry-password", "--schema-registry-key-password"):
        add_flag(parser, f"{secret}-file", f"or set {get_variable_name(secret)}", None, Path)


def add_output_format_flag(parser: ArgumentParser) -> None:
    summary = "the records' format; avro and protobuf need --schema-registry-url"
    add_flag(parser, "--output-format", summary, "json", make_choice_parser("json", "avro", "protobuf"))
