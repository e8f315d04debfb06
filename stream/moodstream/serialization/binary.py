"""What the Avro and Protobuf serializers share. Both join precomputed fragments, as the JSON serializer does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from moodstream.bundle.schema import STANDARD_HEADS
from moodstream.errors import SettingsError
from moodstream.inference.scores import SCORED, STATUSES, OutputSchema, Scores
from moodstream.posts.post import Post
from moodstream.serialization.base import Sources
from moodstream.serialization.fields import Field, list_fields
from moodstream.serialization.fragments import FragmentTable, join_columns

SCHEMA_DIRECTORY = Path(__file__).with_name("schemas")

_SINGLE_BYTES = [bytes([value]) for value in range(0x80)]
_CONTINUATION_BYTES = [bytes([value | 0x80]) for value in range(0x80)]


def encode_varint(value: int) -> bytes:
    """`value` must not be negative."""
    encoded = b""
    while value > 0x7F:
        encoded += _CONTINUATION_BYTES[value & 0x7F]
        value >>= 7
    return encoded + _SINGLE_BYTES[value]


def encode_zigzag(value: int) -> bytes:
    return encode_varint(value << 1 ^ value >> 63)


def check_standard_heads(schema: OutputSchema) -> None:
    if list(schema.heads.items()) != list(STANDARD_HEADS.items()):
        raise SettingsError(
            f"the Avro and Protobuf schemas have the standard heads ({', '.join(STANDARD_HEADS)}) with their standard "
            f"labels, but the bundle's heads differ ({', '.join(schema.heads)}); use --output-format json"
        )


class BinarySerializer(ABC):
    """A record has five parts: the id, the status with the scores, the targets, the optional fields, the source."""

    no_targets: bytes
    no_optional_fields: bytes
    no_source: bytes

    def __init__(self, schema: OutputSchema) -> None:
        check_standard_heads(schema)
        fields = list_fields(schema)
        fragments = self.encode_fields(fields, is_target=False)
        scored_status = self.encode_status(STATUSES[SCORED])
        fragments[0] = [scored_status + fragment for fragment in fragments[0]]
        self._table = FragmentTable(schema, fragments, [[self.encode_status(status)] for status in STATUSES])
        self._terms = [term.encode() for term in schema.terms]
        sentiment_fields = [field for field in fields if field.path[0] == "sentiment"]
        self._target_fragments = self.encode_fields(sentiment_fields, is_target=True)

    def serialize(self, posts: Sequence[Post], scores: Scores, sources: Sources | None) -> list[bytes]:
        optional_fields = [
            self.encode_optional_fields(post) if post.created_at or post.kept else self.no_optional_fields
            for post in posts
        ]
        return join_columns(
            self.encode_ids([(post.id or "").encode() for post in posts]),
            *self._table.get_columns(scores),
            self._encode_all_targets(scores),
            optional_fields,
            [self.no_source] * len(posts) if sources is None else self.encode_sources(sources),
        )

    def _encode_all_targets(self, scores: Scores) -> list[bytes]:
        encoded = [self.no_targets] * len(scores.status)
        if (targets := scores.targets) is None:
            return encoded
        labels, negatives, neutrals, positives = self._target_fragments
        rows = zip(
            targets.post_indices.tolist(),
            (scores.status[targets.post_indices] == SCORED).tolist(),
            targets.term_indices.tolist(),
            targets.labels.tolist(),
            *targets.thousandths.T.tolist(),
            strict=True,
        )
        for post_index, post_rows in groupby(rows, itemgetter(0)):
            entries = [
                (
                    self._terms[term_index],
                    labels[label] + negatives[negative] + neutrals[neutral] + positives[positive] if is_scored else b"",
                )
                for _, is_scored, term_index, label, negative, neutral, positive in post_rows
            ]
            encoded[post_index] = self.encode_targets(entries)
        return encoded

    @abstractmethod
    def encode_ids(self, ids: Sequence[bytes]) -> list[bytes]:
        """Each result starts with the Schema Registry framing and the `schema` field."""

    @abstractmethod
    def encode_status(self, status: str) -> bytes:
        """For a status other than `scored`, the result includes the absent score fields."""

    @abstractmethod
    def encode_fields(self, fields: Sequence[Field], is_target: bool) -> list[list[bytes]]:
        """Returns a fragment for each value of each field, of a record or of one of its targets."""

    @abstractmethod
    def encode_targets(self, entries: Sequence[tuple[bytes, bytes]]) -> bytes:
        """Each entry is a term and its encoded sentiment, which is empty if the post is not scored."""

    @abstractmethod
    def encode_optional_fields(self, post: Post) -> bytes:
        """Encodes `created_at` and `kept`."""

    @abstractmethod
    def encode_sources(self, sources: Sources) -> list[bytes]: ...
