"""Maps a classifier's labels to negative, neutral and positive."""

import re
from collections.abc import Sequence

from moodstream.bundle.schema import SENTIMENTS
from moodstream.errors import SettingsError

NEGATIVE, NEUTRAL, POSITIVE = SENTIMENTS

_NAME_PATTERNS = {
    NEGATIVE: re.compile(r"(very )?(neg|negativ[eoa]?|négatif)"),
    NEUTRAL: re.compile(r"neu|neutral|neutr[eoa]"),
    POSITIVE: re.compile(r"(very )?(pos|positiv[eoa]?|positif)"),
}
_STAR_PATTERN = re.compile(r"([1-5]) ?stars?")
_STAR_SENTIMENTS = {"1": NEGATIVE, "2": NEGATIVE, "3": NEUTRAL, "4": POSITIVE, "5": POSITIVE}


def map_labels(labels: Sequence[str], assignments: Sequence[str] = ()) -> list[str]:
    """Returns each label's sentiment. Each of `assignments` is `LABEL=SENTIMENT`, and overrides the label's name."""
    mapping = _infer_mapping(labels)
    for assignment in assignments:
        label, _, sentiment = (part.strip() for part in assignment.rpartition("="))
        if label not in labels or sentiment.lower() not in SENTIMENTS:
            raise SettingsError(
                f"--labels has {assignment!r}; expected LABEL=SENTIMENT, where LABEL is one of {list(labels)} and "
                f"SENTIMENT is one of {', '.join(SENTIMENTS)}"
            )
        mapping[label] = sentiment.lower()
    if unmapped := [label for label in labels if label not in mapping]:
        raise SettingsError(
            f"the model's labels are {list(labels)}, and the sentiment of {unmapped} is ambiguous; look it up in the "
            f"model card, and pass --labels with LABEL=SENTIMENT for each, where SENTIMENT is {', '.join(SENTIMENTS)}"
        )
    if not {NEGATIVE, POSITIVE} <= set(mapping.values()):
        raise SettingsError(f"the labels must include a negative and a positive one, but they map to {mapping}")
    return [mapping[label] for label in labels]


def _infer_mapping(labels: Sequence[str]) -> dict[str, str]:
    names = {label: re.sub(r"[\s_-]+", " ", label).strip().lower() for label in labels}
    star_counts = {label: match[1] for label, name in names.items() if (match := _STAR_PATTERN.fullmatch(name))}
    if sorted(star_counts.values()) == list(_STAR_SENTIMENTS):  # on another scale, the neutral point is unknown
        return {label: _STAR_SENTIMENTS[star_count] for label, star_count in star_counts.items()}
    return {
        label: sentiment
        for label, name in names.items()
        for sentiment, pattern in _NAME_PATTERNS.items()
        if pattern.fullmatch(name)
    }
