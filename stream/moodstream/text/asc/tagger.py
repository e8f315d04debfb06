"""A part-of-speech tagger for tweets: a linear-chain CRF over each token's spelling and its neighbours'."""

import re
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import pycrfsuite

from moodstream.text.asc.words import is_link

_REPEATS = re.compile(r"(.)\1+")
_VOWELS = re.compile(r"(?<=.)[aeiou']")
_BOUNDARY_ATTRIBUTES: tuple[list[bytes], ...] = ([], [b"first"], [b"last"], [])

type _Attributes = list[bytes]


class Tagger:
    def __init__(self, path: Path) -> None:
        self._model_bytes = path.read_bytes()  # CRFsuite does not copy it
        self._lock = threading.Lock()  # a CRFsuite tagger holds the current sequence
        self._crf = pycrfsuite.Tagger()
        self._crf.open_inmemory(self._model_bytes)

    def __call__(self, tokens: Sequence[str]) -> list[str]:
        attributes = extract_attributes(tokens)
        with self._lock:
            tags: list[str] = self._crf.tag(attributes)
        return tags


def extract_attributes(tokens: Sequence[str]) -> list[_Attributes]:
    token_attributes = [
        _BOUNDARY_ATTRIBUTES,
        *map(_compute_token_attributes, tokens),
        _BOUNDARY_ATTRIBUTES,
        _BOUNDARY_ATTRIBUTES,
    ]
    return [
        current[0] + previous[1] + following[2] + second_following[3]
        for previous, current, following, second_following in zip(
            token_attributes, token_attributes[1:], token_attributes[2:], token_attributes[3:], strict=False
        )
    ]


@lru_cache(1 << 15)
def _compute_token_attributes(token: str) -> tuple[_Attributes, _Attributes, _Attributes, _Attributes]:
    """The attributes that `token` contributes at offsets 0, +1, -1 and -2. Trained taggers store their names."""
    token = "http://" if is_link(token) else "@user" if token[0] == "@" and len(token) > 1 else token[:40]
    word = token.lower()
    shape = _REPEATS.sub(
        r"\1",
        "".join(
            "A" if character.isupper() else "a" if character.isalpha() else "0" if character.isdigit() else character
            for character in token
        ),
    )
    collapsed = _REPEATS.sub(r"\1", word)
    current = [
        "bias",
        f"word={word}",
        f"short={collapsed}",
        f"consonants={_VOWELS.sub('', collapsed)}",
        f"shape={shape}",
        f"opening={shape[0]}{min(len(word), 5)}",
        f"symbol={not (word.isascii() or word[0].isalnum())}",
        *(f"prefix={word[:size]}" for size in range(1, min(len(word), 5))),
        *(f"suffix={word[-size:]}" for size in range(1, min(len(word), 6))),
    ]
    neighbour_attributes = [f"word={word}", f"shape={shape}", f"suffix={word[-2:]}"]
    return (
        [name.encode() for name in current],
        [f"before {name}".encode() for name in neighbour_attributes],
        [f"after {name}".encode() for name in neighbour_attributes],
        [f"second after shape={shape}".encode()],
    )
