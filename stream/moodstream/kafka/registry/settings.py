"""Address and credentials of a Schema Registry."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from moodstream.errors import SettingsError
from moodstream.kafka.settings import Secret


@dataclass(frozen=True)
class RegistrySettings:
    urls: tuple[str, ...]
    username: str | None = None
    password: Secret = field(default_factory=Secret)
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    key_password: Secret = field(default_factory=Secret)

    def __post_init__(self) -> None:
        if not all(map(_is_valid_url, self.urls)):
            # The value is not quoted, because it may contain a password.
            raise SettingsError(
                "--schema-registry-url takes http:// or https:// URLs, separated by commas, without credentials "
                "or a query; use --schema-registry-username and --schema-registry-password-file"
            )
        if bool(self.username) != bool(self.password):
            raise SettingsError(
                "basic auth needs --schema-registry-username, and --schema-registry-password-file or "
                "MOODSTREAM_SCHEMA_REGISTRY_PASSWORD"
            )
        if self.key_file and not self.cert_file:
            raise SettingsError("--schema-registry-key-file needs --schema-registry-cert-file")
        if (self.ca_file or self.cert_file) and any(urlsplit(url).scheme != "https" for url in self.urls):
            raise SettingsError("Schema Registry TLS files are given, but --schema-registry-url is not https://")


def _is_valid_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_address and not any(delimiter in url for delimiter in "@?# ")
