"""Reads the records of an output topic, in any `--output-format`."""

from typing import Any

import orjson

from moodstream.errors import SettingsError
from moodstream.kafka.registry.client import RegistryClient
from moodstream.kafka.registry.decoder import RegistryDecoder
from moodstream.kafka.registry.framing import PREFIX_LENGTHS
from moodstream.posts.post import Reason, Rejected


class RecordDecoder:
    def __init__(self, client: RegistryClient | None) -> None:
        self._decoder = client and RegistryDecoder(client)

    def decode_record(self, value: bytes) -> dict[str, Any]:
        """Returns the record as `--output-format json` writes it. Raises `Rejected` if `value` is unreadable."""
        is_framed = value[:1] in PREFIX_LENGTHS
        if is_framed and not self._decoder:
            raise SettingsError("the records have Schema Registry framing; set --schema-registry-url")
        document = self._decoder.read_document(value) if is_framed and self._decoder else value
        try:
            record = orjson.loads(document) if type(document) is bytes else _convert_to_json_shape(document)
        except (orjson.JSONDecodeError, AttributeError, TypeError):
            record = None
        if type(record) is not dict:
            raise Rejected(Reason.INVALID_PAYLOAD, "the value is not a moodstream record")
        return record


def _convert_to_json_shape(document: Any) -> dict[str, Any]:
    """JSON omits what Avro writes as null, and what Protobuf reads as an empty repeated field."""
    record = _drop_nulls(document)
    if record.get("status") != "scored":
        record.pop("emotions", None)
    if targets := record.pop("targets", None):
        record["targets"] = [_drop_nulls(target) for target in targets]
    if "kept" in record:
        record["kept"] = orjson.loads(record["kept"])
    return record


def _drop_nulls(document: Any) -> dict[str, Any]:
    return {key: value for key, value in document.items() if value is not None}
