"""The user's choices for reading a file."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Columns:
    """Each column is a name or a number from 1. Case, spaces and punctuation in a name are ignored."""

    text: str | None = None
    id: str | None = None
    keep: Sequence[str] = ()
    time: str | None = None
    has_header: bool = True
    day_first: bool | None = None


@dataclass(frozen=True)
class FileOptions:
    encoding: str | None = None
    sheet: str | None = None
    is_plain_text: bool = False
    id_prefix: str = ""
    """Precedes the line number in the id of a post that has none."""


@dataclass(frozen=True)
class LabelledTableOptions:
    label_column: str | None = None
    has_header: bool = True
    file: FileOptions = FileOptions()
