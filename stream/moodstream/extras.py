"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from moodstream.errors import MoodstreamError


@contextmanager
def require_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        command = f'pip install ".[{extra}]"'
        raise MoodstreamError(f"{error.name} is not installed; in a clone of moodstream, run: {command}") from None
