"""Replaces a target's mentions with the reserved character that the target head reads."""

import re

from moodstream.text.cleaning import URL
from moodstream.text.pretokenizer import TARGET
from moodstream_build.datasets.examples import Example

_LINK = re.compile(URL)
_MARKER_WITH_SPACES = re.compile(rf"\s*{TARGET}\s*")


def mask_mentions(text: str, target: str) -> str:
    """A mention is `target` as whole words outside links, in any case, with its leading @, # or $."""
    link_spans = [link.span() for link in _LINK.finditer(text)]

    def replace_mention(match: re.Match[str]) -> str:
        return match[0] if any(start <= match.start() < end for start, end in link_spans) else TARGET

    name = r"\s+".join(map(re.escape, target.lstrip("@#$").split()))
    return pad_markers(re.sub(rf"(?i)[@#$]?(?<!\w){name}(?!\w)", replace_mention, text) if name else text)


def pad_markers(text: str) -> str:
    """Puts exactly one space on each side of each marker."""
    return _MARKER_WITH_SPACES.sub(f" {TARGET} ", text)


def build_target_example(text: str, target: str, sentiment: int, premasked_text: str | None = None) -> Example:
    """`premasked_text` is `text` with the marker at the position that a data set annotates."""
    return Example(mask_mentions(premasked_text or text, target), {"sentiment": sentiment}, text, target)
