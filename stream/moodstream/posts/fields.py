"""Follows the dotted paths of --text-field, --id-field and --keep."""

from collections.abc import Iterator, Mapping
from typing import Any

MISSING: Any = object()

type Selection = Mapping[int, Any]
"""For each array or object that a path iterates over, keyed by `id()`: the element that belongs to one post."""


def split_path(path: str) -> list[str]:
    return path.replace("[]", ".*").replace("[*]", ".*").removeprefix(".").split(".")


def get_field(value: Any, path: str, selection: Selection) -> Any:
    """MISSING if there is no such field. Within an array of `selection`, the path continues in its element."""
    if type(value) is dict and path in value:  # a key may itself contain dots
        return value[path]
    for step in split_path(path):
        if id(value) in selection and _is_iteration(value, step):
            value = selection[id(value)]
            if step == "*":
                continue
        value = _get_child(value, step)
    return value


def iterate_fields(value: Any, steps: list[str], selection: Selection) -> Iterator[tuple[Any, Selection]]:
    """Each value at `steps`, or MISSING. `*` iterates over an array or an object, and so does a name over an array."""
    for index, step in enumerate(steps):
        if _is_iteration(value, step):
            for element in value.values() if type(value) is dict else value:
                child = element if step == "*" else _get_child(element, step)
                yield from iterate_fields(child, steps[index + 1 :], {**selection, id(value): element})
            return
        value = _get_child(value, step)
    yield value, selection


def _is_iteration(value: Any, step: str) -> bool:
    return (type(value) is list and not step.isdecimal()) or (type(value) is dict and step == "*")


def _get_child(value: Any, step: str) -> Any:
    if type(value) is dict:
        return value.get(step, MISSING)
    if type(value) is list and step.isdecimal() and int(step) < len(value):
        return value[int(step)]
    return MISSING
