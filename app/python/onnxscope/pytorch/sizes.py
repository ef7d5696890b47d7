"""The same call at other sizes of the model's dynamic axes. The module decides which sizes it takes."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import torch

from .nested import with_tensors
from .reference import Call, Reference


@dataclass
class Trial:
    sizes: dict[str, int]
    """Those that are not as the user gave them."""
    call: Call
    outputs: dict[str, torch.Tensor]
    remarks: list[str]

    def __str__(self) -> str:
        return ", ".join(f"{symbol} = {size}" for symbol, size in self.sizes.items()) or "the given sizes"


class Sizes:
    def __init__(self, reference: Reference, call: Call) -> None:
        self._reference = reference
        self._call = call
        self._symbols: dict[int, dict[int, str]] = {}  # By the identity of a tensor, and then by axis.
        self.given: dict[str, int] = {}
        for name, tensor in reference.feeds_of(call).items():
            if not isinstance(tensor, torch.Tensor):
                continue
            shape = reference.interface.inputs[name] or []
            axes = {axis: size for axis, size in enumerate(shape[: tensor.ndim]) if isinstance(size, str)}
            self._symbols[id(tensor)] = axes
            for axis, symbol in axes.items():
                self.given.setdefault(symbol, tensor.shape[axis])

    def as_given(self) -> Trial:
        return Trial({}, self._call, *self._reference.outputs_of(self._call))

    def along(self, symbol: str) -> Iterator[Trial]:
        """A larger size, a smaller one and 1. Odd sizes come first, since tracing gets these wrong more often."""
        size = self.given[symbol]
        for wanted in ([2 * size + 1, 2 * size, size + 1], [(size - 1) // 2, size // 2, size - 1], [1]):
            least = 1 if wanted == [1] else 2
            others = [other for other in dict.fromkeys(wanted) if other >= least and other != size]
            changes = ({symbol: other, **{tied: self.given[tied] + other - size for tied in ties}}
                       for ties in self._ties(symbol) for other in others)  # fmt: skip
            yield from itertools.islice(filter(None, map(self._attempt, changes)), 1)

    def all_larger(self) -> Trial | None:
        """Every axis at once, where the module takes that, so that one run tests a repair along each of them."""
        trial: Trial | None = None
        for symbol, size in self.given.items():
            if trial is None or symbol not in trial.sizes:
                taken = trial.sizes if trial else {}
                larger = next((other.sizes for other in self.along(symbol) if other.sizes[symbol] > size), None)
                trial = (self._attempt({**larger, **taken}) if larger else None) or trial
        return trial

    def _ties(self, symbol: str) -> Iterator[list[str]]:
        """Other axes that may have to change with it: those of the same size, and sums such as a mask over a cache."""
        size = self.given[symbol]
        others = {other: value for other, value in self.given.items() if other != symbol}
        equals = [other for other, value in others.items() if value == size]
        sums = [total for total, value in others.items() if any(value == size + others[part] for part in others)]
        yield []
        yield from (list(ties) for ties in dict.fromkeys([*((one,) for one in equals + sums), tuple(equals)]) if ties)

    def _attempt(self, sizes: dict[str, int]) -> Trial | None:
        random = torch.Generator().manual_seed(0)
        call = with_tensors(self._call, lambda tensor: _resized(tensor, self._axes(tensor, sizes), random))
        try:
            return Trial(sizes, call, *self._reference.outputs_of(call))
        except Exception:
            return None

    def _axes(self, tensor: torch.Tensor, sizes: Mapping[str, int]) -> dict[int, int]:
        symbols = self._symbols.get(id(tensor), {})
        return {axis: sizes[symbol] for axis, symbol in symbols.items() if symbol in sizes}


def _resized(tensor: torch.Tensor, sizes: Mapping[int, int], random: torch.Generator) -> torch.Tensor:
    """New values are of the given ones' kind, but no copy of a row: equal rows would hide one that is misplaced."""
    if not sizes:
        return tensor
    shape = [sizes.get(axis, size) for axis, size in enumerate(tensor.shape)]
    given = tensor.detach().cpu()
    if given.numel() == 0:
        values = torch.rand(shape, generator=random) if given.is_floating_point() else torch.zeros(shape)
    elif _is_mask(given):
        values = given
        for axis, size in sizes.items():
            values = values.index_select(axis, torch.arange(size) % given.shape[axis])
    elif given.is_floating_point() and given.unique().numel() * 2 > given.numel():
        low, high = given.min().item(), given.max().item()
        values = torch.rand(shape, generator=random) * (high - low or 1) + low
    else:
        values = given.flatten()[torch.randint(given.numel(), shape, generator=random)]
    return values.to(tensor.device, tensor.dtype)


def _is_mask(tensor: torch.Tensor) -> bool:
    """Drawn at random, a row of it could hide everything."""
    return tensor.unique().numel() <= 2
