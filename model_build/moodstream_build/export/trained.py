"""The result of training one model."""

from dataclasses import dataclass

from moodstream.bundle.spec import ModelSpec, Route


@dataclass(frozen=True)
class TrainedModel:
    """A model whose directory has been written."""

    name: str
    spec: ModelSpec
    routes: dict[str, Route]
    """Not yet calibrated."""
    training_data: object


def create_route(model: str, heads: list[str]) -> Route:
    """A route that takes each of `heads` from the model's output of the same name."""
    return Route(model, {head: head for head in heads})
