"""Broker addresses, credentials and topic names."""

import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from moodstream.errors import SettingsError
from moodstream.kafka.properties import check_properties

if TYPE_CHECKING:
    from moodstream.kafka.oauth import TokenSource

_BROKER_PATTERN = re.compile(r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\])(?::\d{1,5})?")
_TOPIC_PATTERN = re.compile(r"[A-Za-z0-9._-]{1,249}")
_EXTENSION_PATTERN = re.compile(r"(?!auth=)[A-Za-z]+=[ -~]+")  # RFC 7628, section 3.1


@dataclass(frozen=True)
class Secret:
    """A variable's value, or a file that is read at each use so that it can be rotated."""

    value: str | None = field(default=None, repr=False)
    file: Path | None = None

    def __bool__(self) -> bool:
        return bool(self.value or self.file)

    def reveal(self) -> str:
        if self.file is None:
            return self.value or ""
        try:
            return self.file.read_text("utf-8-sig").rstrip("\r\n")
        except (OSError, UnicodeError) as error:
            raise SettingsError(f"can't read the secret in {self.file}: {type(error).__name__}") from None


@dataclass(frozen=True)
class Topics:
    input: str
    output: str
    dead_letter: str

    def __post_init__(self) -> None:
        for name in self.names:
            if not _TOPIC_PATTERN.fullmatch(name):
                raise SettingsError(f"{name!r} is not a valid topic name")
            if self.names.count(name) > 1:
                raise SettingsError(
                    f"the input, output and dead-letter topics must differ, but two are the same: {name!r}"
                )

    @property
    def names(self) -> list[str]:
        return [self.input, self.output, self.dead_letter]


@dataclass(frozen=True)
class Connection:
    brokers: tuple[str, ...]
    security_protocol: str | None = None
    tls_ca_file: Path | None = None
    tls_cert_file: Path | None = None
    tls_key_file: Path | None = None
    tls_key_password: Secret = Secret()
    sasl_mechanism: str | None = None
    sasl_username: str | None = None
    sasl_password: Secret = Secret()
    oauth_token: Secret = Secret()
    oauth_token_url: str | None = None
    oauth_scope: str | None = None
    oauth_extensions: Mapping[str, str] = field(default_factory=dict)
    properties: Mapping[str, str] = field(default_factory=dict)
    """librdkafka properties that override the defaults."""

    def __post_init__(self) -> None:
        if not self.brokers or not all(map(_BROKER_PATTERN.fullmatch, self.brokers)):
            raise SettingsError("--brokers takes host:port pairs, separated by commas, with no scheme or password")
        if (self.tls_ca_file or self.tls_cert_file) and not self.protocol.endswith("SSL"):
            raise SettingsError(f"TLS files are given, but --security-protocol is {self.protocol}")
        if self.tls_key_file and not self.tls_cert_file:
            raise SettingsError("--tls-key-file needs --tls-cert-file")
        if bool(self.sasl_mechanism) != self.protocol.startswith("SASL"):
            raise SettingsError(
                f"--security-protocol {self.protocol} is incompatible with "
                f"--sasl-mechanism {self.sasl_mechanism or 'unset'}"
            )
        if not self.sasl_mechanism:
            if self.sasl_username or self.sasl_password or self.oauth_token or self.oauth_token_url:
                raise SettingsError("credentials are given, but --sasl-mechanism is not")
        elif self.sasl_mechanism == "OAUTHBEARER" and not self.oauth_token_url:
            if not self.oauth_token:
                raise SettingsError("OAUTHBEARER needs --oauth-token-file, MOODSTREAM_OAUTH_TOKEN or --oauth-token-url")
        elif not (self.sasl_username and self.sasl_password):
            raise SettingsError(
                f"{self.sasl_mechanism} needs --sasl-username, and --sasl-password-file or MOODSTREAM_SASL_PASSWORD"
            )
        if self.oauth_extensions and self.sasl_mechanism != "OAUTHBEARER":
            raise SettingsError("--oauth-extension needs --sasl-mechanism OAUTHBEARER")
        for name, value in self.oauth_extensions.items():
            if not _EXTENSION_PATTERN.fullmatch(f"{name}={value}"):
                raise SettingsError(
                    f"--oauth-extension {name!r} needs a name of ASCII letters, other than auth, and an ASCII value"
                )
        check_properties(self.properties)

    @property
    def protocol(self) -> str:
        """Credentials are sent without TLS only if `security_protocol` says so."""
        inferred = (
            "SASL_SSL" if self.sasl_mechanism else "SSL" if self.tls_ca_file or self.tls_cert_file else "PLAINTEXT"
        )
        return self.security_protocol or inferred

    @cached_property
    def token_source(self) -> "TokenSource":
        from moodstream.kafka.oauth import TokenSource

        return TokenSource(self)

    @cached_property
    def ssl_context(self) -> ssl.SSLContext:
        return create_ssl_context(self.tls_ca_file, self.tls_cert_file, self.tls_key_file, self.tls_key_password)


def create_ssl_context(
    ca_file: Path | None, cert_file: Path | None, key_file: Path | None, key_password: Secret
) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=ca_file)
        # Chain and host name are still verified. keytool's certificates lack extensions that strict mode checks.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if cert_file:
            context.load_cert_chain(cert_file, key_file, key_password.reveal)
    except OSError as error:
        paths = ", ".join(str(path) for path in (ca_file, cert_file, key_file) if path)
        raise SettingsError(f"can't load the TLS files ({paths}): {error}") from None
    return context
