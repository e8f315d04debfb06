"""OAUTHBEARER tokens: given by the user, or fetched with the client-credentials grant."""

import logging
import threading
import time
from base64 import b64encode
from http.client import HTTPException
from typing import TYPE_CHECKING
from urllib.parse import quote_plus, urlencode, urlsplit
from urllib.request import Request, urlopen

import orjson

from moodstream.errors import BrokerError, MoodstreamError, SettingsError

if TYPE_CHECKING:
    from moodstream.kafka.settings import Connection

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 10
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
_DEFAULT_LIFETIME_SECONDS = 60  # for a response without `expires_in`
_MAX_CACHE_SECONDS = 300
_CALLBACK_LIFETIME_SECONDS = 3  # librdkafka calls back at 80% of this, so it never holds a token for long


class TokenSource:
    """Shares one token among a process's clients. A token file is read at each use."""

    def __init__(self, connection: "Connection") -> None:
        self._connection = connection
        self._lock = threading.Lock()
        self._token = ""
        self._refresh_at = float("-inf")

    def get_token(self) -> str:
        """A fetched token is reused for half of its lifetime."""
        with self._lock:
            if not self._connection.oauth_token_url:
                self._token = self._connection.oauth_token.reveal()
            elif time.monotonic() >= self._refresh_at:
                self._token, lifetime_seconds = _fetch_token(self._connection)
                self._refresh_at = time.monotonic() + min(lifetime_seconds / 2, _MAX_CACHE_SECONDS)
            return self._token

    def get_latest_token(self) -> str:
        """Returns the previous token if a refresh fails, since that one may still be valid."""
        try:
            return self.get_token()
        except MoodstreamError as error:
            if not self._token:
                raise
            log.warning("%s; using the previous token", error)
            self._refresh_at = time.monotonic() + _TIMEOUT_SECONDS
            return self._token

    def provide_to_librdkafka(self, _config: str | None) -> tuple[str, float, str, dict[str, str]]:
        """An `oauth_cb`: returns the token, its expiry time, the principal and the SASL extensions."""
        token, principal = self.get_latest_token(), self._connection.sasl_username or "moodstream"
        return token, time.time() + _CALLBACK_LIFETIME_SECONDS, principal, dict(self._connection.oauth_extensions)


def _fetch_token(connection: "Connection") -> tuple[str, float]:
    """Returns the token and its lifetime in seconds."""
    url = urlsplit(connection.oauth_token_url or "")
    if url.scheme != "https" and not (url.scheme == "http" and url.hostname in _LOOPBACK_HOSTS):
        raise SettingsError("--oauth-token-url must be https, since the client secret is sent to it")
    form = {"grant_type": "client_credentials"} | ({"scope": connection.oauth_scope} if connection.oauth_scope else {})
    credentials = f"{quote_plus(connection.sasl_username or '')}:{quote_plus(connection.sasl_password.reveal())}"
    request = Request(url.geturl(), urlencode(form).encode())
    request.add_unredirected_header("Authorization", f"Basic {b64encode(credentials.encode()).decode()}")
    try:
        with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            body = orjson.loads(response.read())
        return str(body["access_token"]), float(body.get("expires_in") or _DEFAULT_LIFETIME_SECONDS)
    except (OSError, HTTPException, ValueError, KeyError, TypeError) as error:
        raise BrokerError(f"no OAuth token from {url.hostname}: {type(error).__name__}: {error}") from None
