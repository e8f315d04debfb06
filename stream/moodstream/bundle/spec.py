"""The parts of a manifest: a model's specification, and a language's route."""

from dataclasses import dataclass, field

LANGUAGE_OUTPUT = "language"


@dataclass(frozen=True)
class EngineSettings:
    tolerance: float
    """The maximum absolute difference between an output and a canary's expected output."""
    max_batch_tokens: int
    """Including padding."""
    allow_padding: bool = True
    """If false, all sequences of a batch have the same length."""
    bucket_lengths: tuple[int, ...] = ()
    """The lengths that a GPU engine pads to, in addition to `max_sequence_length`."""


@dataclass(frozen=True)
class ModelSpec:
    architecture: str
    tokenizer: str
    max_sequence_length: int
    output_offsets: dict[str, int]
    """The first column of each named output."""
    engines: dict[str, EngineSettings]
    """By engine kind: `cpu` and `gpu`."""


@dataclass(frozen=True)
class HeadCalibration:
    """Column `i` of a head becomes `output * scale[i] + bias[i]`."""

    scale: list[float]
    bias: list[float]
    class_thresholds: list[list[float]] = field(default_factory=list)
    """For each label of a regression head, the scores at which the second and later classes start."""


@dataclass(frozen=True)
class Route:
    model: str
    outputs: dict[str, str]
    """From a head to the output of `model` that provides it. The base model provides the other heads."""
    calibration: dict[str, HeadCalibration] = field(default_factory=dict)
    """By head."""
    translator: str | None = None
    """The directory of a model that translates the posts into English first."""
    claim_output: str | None = None
    """For a language that the base model refuses: a refused post takes this route if this output is above 0."""
