"""Maps the label names of rule files to (negative, neutral, positive) probabilities."""

type Probabilities = tuple[float, float, float]

LABEL_PROBABILITIES: dict[str, Probabilities] = {
    "very_negative": (0.98, 0.015, 0.005),  # intensified or profane
    "negative": (0.92, 0.06, 0.02),
    "mild_negative": (0.76, 0.2, 0.04),  # hedged, sarcastic, or an event with no sentiment word
    "not_positive": (0.62, 0.38, 0.0),  # "not amazing"
    "neutral": (0.04, 0.92, 0.04),
    "mixed": (0.25, 0.5, 0.25),  # both polarities, or ambiguous
    "not_negative": (0.0, 0.38, 0.62),  # "not bad"
    "mild_positive": (0.04, 0.2, 0.76),
    "positive": (0.02, 0.06, 0.92),
    "very_positive": (0.005, 0.015, 0.98),
}


def get_probabilities(label: str) -> Probabilities:
    """Raises `ValueError` if `label` is not a key of `LABEL_PROBABILITIES`."""
    if label not in LABEL_PROBABILITIES:
        raise ValueError(f"unknown label {label!r}; expected one of {', '.join(LABEL_PROBABILITIES)}")
    return LABEL_PROBABILITIES[label]


def get_class_index(probabilities: Probabilities) -> int:
    return probabilities.index(max(probabilities))
