"""Client for the Confluent Schema Registry REST API."""

from base64 import b64encode
from dataclasses import dataclass
from enum import StrEnum
from http import HTTPStatus
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import quote
from urllib.request import Request, urlopen
from uuid import UUID

import orjson

from moodstream.errors import BrokerError, SettingsError
from moodstream.kafka.registry.settings import RegistrySettings
from moodstream.kafka.settings import create_ssl_context

_TIMEOUT_SECONDS = 5  # an unresponsive registry must not outlast the worker's drain timeout
_CONTENT_TYPE = "application/vnd.schemaregistry.v1+json"
_NOT_FOUND_ERROR_CODES = (40401, 40402, 40403)  # subject, version, schema
_REFUSED_SCHEMA_STATUSES = (HTTPStatus.CONFLICT, HTTPStatus.UNPROCESSABLE_ENTITY)


class SchemaType(StrEnum):
    AVRO = "AVRO"
    PROTOBUF = "PROTOBUF"
    JSON = "JSON"


class RegistryUnavailableError(BrokerError):
    """The registry gave no usable response. The error is retryable, and is never attributed to a message."""


class SchemaNotFoundError(Exception):
    """The registry responded that the schema, subject or version does not exist."""


@dataclass(frozen=True)
class RegisteredSchema:
    schema_type: str
    text: str
    references: dict[str, str]
    """The text of every direct and transitive reference by name, dependencies first."""
    is_encrypted: bool


class RegistryClient:
    """Each method blocks, tries each URL once, and raises `RegistryUnavailableError` if all of them fail."""

    def __init__(self, settings: RegistrySettings) -> None:
        self._settings = settings
        self._urls = [url.rstrip("/") for url in settings.urls]
        self._ssl_context = create_ssl_context(
            settings.ca_file, settings.cert_file, settings.key_file, settings.key_password
        )

    def check_connection(self) -> None:
        self._send_request("/schemas/types", expected_key=None)

    def fetch_schema(self, schema_id: int | UUID) -> RegisteredSchema:
        """Raises `SchemaNotFoundError` if `schema_id` or one of its references is not registered."""
        document = self._send_request(f"/schemas/{'guids' if isinstance(schema_id, UUID) else 'ids'}/{schema_id}")
        references: dict[str, str] = {}
        self._fetch_references(document, references, set())
        rules = [rule for rules in (document.get("ruleSet") or {}).values() if type(rules) is list for rule in rules]
        is_encrypted = any(str(rule.get("type")).startswith("ENCRYPT") and not rule.get("disabled") for rule in rules)
        return RegisteredSchema(
            document.get("schemaType") or SchemaType.AVRO, document["schema"], references, is_encrypted
        )

    def register_schema(self, subject: str, schema_type: SchemaType, text: str) -> int:
        """Returns the schema's id. The lookup comes first, so a registered schema needs no write permission."""
        path, body = f"/subjects/{quote(subject, safe='')}", {"schemaType": schema_type, "schema": text}
        try:
            return int(self._send_request(path, body, "id")["id"])
        except SchemaNotFoundError:
            return int(self._send_request(f"{path}/versions", body, "id")["id"])

    def _fetch_references(self, document: Any, references: dict[str, str], visited_names: set[str]) -> None:
        if document.get("schemaType") == SchemaType.JSON:
            return  # a JSON payload is parsed without its schema
        for reference in document.get("references") or ():
            if reference["name"] not in visited_names:
                visited_names.add(reference["name"])
                subject, version = (quote(str(reference[key]), safe="") for key in ("subject", "version"))
                # Messages outlive the soft deletion of a schema that they reference.
                referenced = self._send_request(f"/subjects/{subject}/versions/{version}?deleted=true")
                self._fetch_references(referenced, references, visited_names)
                references[reference["name"]] = referenced["schema"]

    def _send_request(self, path: str, body: object = None, expected_key: str | None = "schema") -> Any:
        failures = []
        for url in list(self._urls):
            try:
                document = self._open_url(url, path, body)
                if expected_key is None or (type(document) is dict and expected_key in document):
                    self._urls.sort(key=url.__ne__)  # the next request starts with the URL that responded
                    return document
                cause = f"the response has no {expected_key!r} field"
            except HTTPError as error:
                cause = _describe_http_error(error, path, is_registration=body is not None)
            except (OSError, HTTPException) as error:
                cause = str(error.reason) if isinstance(error, URLError) else type(error).__name__
            except orjson.JSONDecodeError:
                cause = "the response is not JSON"
            failures.append(f"{url}{path}: {cause}")
        raise RegistryUnavailableError(f"Schema Registry request failed: {'; '.join(failures)}")

    def _open_url(self, url: str, path: str, body: object) -> Any:
        headers = {"Accept": f"{_CONTENT_TYPE}, application/json", "Content-Type": _CONTENT_TYPE}
        request = Request(url + path, None if body is None else orjson.dumps(body), headers)
        if self._settings.username:
            credentials = f"{self._settings.username}:{self._settings.password.reveal()}"
            request.add_unredirected_header("Authorization", f"Basic {b64encode(credentials.encode()).decode()}")
        with urlopen(request, timeout=_TIMEOUT_SECONDS, context=self._ssl_context) as response:
            return orjson.loads(response.read())


def _describe_http_error(error: HTTPError, path: str, is_registration: bool) -> str:
    """Returns the cause of a retryable response, and raises for a definitive one.

    A 404 without the registry's own error code comes from a proxy or a wrong URL, so it is retryable.
    """
    try:
        with error:
            document = orjson.loads(error.read())
        error_code, message = document["error_code"], document["message"]
    except (OSError, HTTPException, ValueError, LookupError, TypeError):
        error_code, message = None, ""
    if error.code == HTTPStatus.NOT_FOUND and error_code in _NOT_FOUND_ERROR_CODES:
        raise SchemaNotFoundError(path)
    if is_registration and error.code in _REFUSED_SCHEMA_STATUSES:
        raise SettingsError(
            f"Schema Registry refused the output schema at {path} with HTTP {error.code} ({message!r:.300}); "
            "use an --output-topic whose subject has no other schema"
        )
    if error.code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return f"HTTP {error.code}; check --schema-registry-username, its password and its permissions"
    return f"HTTP {error.code}"
