"""Flags, authentication, TLS and failover."""

import socket
import ssl
from argparse import ArgumentParser

import pytest
import trustme

from moodstream.cli.flags.registry import add_output_format_flag, add_registry_flags
from moodstream.cli.registry_settings import create_registry_client
from moodstream.errors import SettingsError
from moodstream.kafka.registry import client as client_module
from moodstream.kafka.registry.client import RegistryUnavailableError, SchemaType
from support.registry import RegistryServer

PASSWORD = "correct:horse"


def create_client(url, *flags):
    parser = ArgumentParser()
    add_registry_flags(parser)
    add_output_format_flag(parser)
    return create_registry_client(parser.parse_args(map(str, ["--schema-registry-url", url, *flags])))


def test_the_password_comes_from_a_variable_or_a_rotated_file(monkeypatch, tmp_path):
    path, flags = tmp_path / "password", ("--schema-registry-username", "scorer")
    path.write_text("expired-secret\n")
    with RegistryServer(("scorer", PASSWORD)) as registry:
        client = create_client(registry.url, *flags, "--schema-registry-password-file", path)
        with pytest.raises(RegistryUnavailableError, match=r"401.*--schema-registry-username") as raised:
            client.check_connection()
        assert "expired-secret" not in str(raised.value)
        path.write_text(f"\ufeff{PASSWORD}\r\n")
        client.check_connection()
        monkeypatch.setenv("MOODSTREAM_SCHEMA_REGISTRY_PASSWORD", PASSWORD)
        create_client(registry.url, *flags).check_connection()


def test_tls_verifies_the_server_and_presents_the_client_certificate(tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    certificate = authority.issue_cert("scorer")
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "client.pem")
    certificate.private_key_pem.write_to_path(tmp_path / "client.key")
    ca_flags = ("--schema-registry-ca-file", tmp_path / "ca.pem")
    client_flags = ("--schema-registry-cert-file", tmp_path / "client.pem")
    client_flags += ("--schema-registry-key-file", tmp_path / "client.key")
    with RegistryServer(ssl_context=context) as registry:
        create_client(registry.url, *ca_flags, *client_flags).check_connection()
        with pytest.raises(RegistryUnavailableError, match="CERTIFICATE_VERIFY_FAILED"):
            create_client(registry.url, *client_flags).check_connection()
        with pytest.raises(RegistryUnavailableError, match="mismatch"):
            create_client(registry.url.replace("127.0.0.1", "localhost"), *ca_flags, *client_flags).check_connection()
        with pytest.raises(RegistryUnavailableError):
            create_client(registry.url, *ca_flags).check_connection()


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["https://scorer:hunter2@127.0.0.1"], "without credentials"),
        (["127.0.0.1:8081"], "http:// or https://"),
        (["http://127.0.0.1:hunter2"], "http:// or https://"),
        (["https://127.0.0.1", "--schema-registry-username", "scorer"], "--schema-registry-password-file"),
        (["http://127.0.0.1", "--schema-registry-ca-file", "ca.pem"], "not https://"),
        (["https://127.0.0.1", "--schema-registry-ca-file", "absent.pem"], "absent.pem"),
        (["https://127.0.0.1", "--schema-registry-key-file", "client.key"], "--schema-registry-cert-file"),
        (["", "--output-format", "avro"], "--output-format avro needs --schema-registry-url"),
    ],
)
def test_invalid_flags_are_named(arguments, expected_message):
    with pytest.raises(SettingsError, match=expected_message) as raised:
        create_client(*arguments)
    assert "hunter2" not in str(raised.value)


def test_an_unresponsive_registry_times_out(monkeypatch):
    monkeypatch.setattr(client_module, "_TIMEOUT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises(RegistryUnavailableError, match="Timeout"):
        create_client(f"http://127.0.0.1:{listener.getsockname()[1]}").check_connection()


def test_requests_fail_over_and_stay_on_the_responding_url(registry):
    with RegistryServer() as failing_registry:
        failing_registry.error_status = 503
        client = create_client(f"{failing_registry.url}, {registry.url}/")
        client.check_connection()
        client.check_connection()
        assert (failing_registry.request_count, registry.request_count) == (1, 2)


def test_a_registered_schema_needs_no_write_permission(registry, client):
    schema_id = client.register_schema("scores-value", SchemaType.AVRO, '"string"')
    registry.write_error = 403
    assert client.register_schema("scores-value", SchemaType.AVRO, '"string"') == schema_id


def test_an_incompatible_subject_is_not_retried(registry, client):
    registry.write_error = 409
    with pytest.raises(SettingsError, match=r"scores-value.*409"):
        client.register_schema("scores-value", SchemaType.AVRO, '"string"')
