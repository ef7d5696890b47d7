"""The tensors inside the arguments and results of a module."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch


def tensors_in(value: Any, name: str = "") -> Iterator[tuple[str, torch.Tensor]]:
    """In the order in which the exporters list them, each with the nearest key above it."""
    if isinstance(value, torch.Tensor):
        yield name, value
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from tensors_in(item, str(key))
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from tensors_in(item, name if len(value) == 1 else "")
    elif dataclasses.is_dataclass(value):
        yield from tensors_in({entry.name: getattr(value, entry.name) for entry in dataclasses.fields(value)})
    elif hasattr(value, "to_legacy_cache"):  # A cache of transformers.
        yield from tensors_in(value.to_legacy_cache())


def with_tensors(value: Any, replacement: Callable[[torch.Tensor], torch.Tensor]) -> Any:
    """A deep copy with each tensor replaced."""
    replacements = {id(tensor): replacement(tensor) for _, tensor in tensors_in(value)}
    return copy.deepcopy(value, memo=replacements)
