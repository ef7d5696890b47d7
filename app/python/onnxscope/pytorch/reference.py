"""A module with the arguments of one call, and how these map to the model's inputs and outputs."""

from __future__ import annotations

import contextlib
import inspect
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch

from .. import arrays, program
from ..workspace import Values, Workspace
from .nested import tensors_in, with_tensors


@dataclass
class Interface:
    inputs: dict[str, list[int | str | None] | None]
    """The shape of each, with the name of a dynamic axis in place of its size."""
    outputs: list[str]

    @staticmethod
    def of(model: str, options: Mapping[str, Any]) -> Interface:
        links = program.flags({"follow_links": options.get("follow_links")})
        listing = json.loads(program.call(["shapes", model, "--json", *links]).stdout)
        return Interface({name: listing["tensors"][name]["shape"] for name in listing["inputs"]}, listing["outputs"])


@dataclass
class Call:
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Reference:
    def __init__(self, module: torch.nn.Module, interface: Interface) -> None:
        if not isinstance(module, torch.nn.Module):
            raise TypeError(f"the reference is a torch.nn.Module, not a {type(module).__name__}")
        self.module = module
        self.interface = interface
        self._signature = inspect.signature(module.forward)

    def call_of(self, args: Any, kwargs: Mapping[str, Any] | None, feeds: Values | None, model: str) -> Call:
        """As torch.onnx.export takes them. With neither, the module gets the feeds, or else generated ones."""
        if args is None and kwargs is None:
            return self._call_with(feeds, model)
        positional = () if args is None else tuple(args) if isinstance(args, (tuple, list)) else (args,)
        if isinstance(args, Mapping) and set(args) <= set(self._signature.parameters):
            return Call((), {**args, **(kwargs or {})})
        return Call(positional, dict(kwargs or {}))

    def _call_with(self, feeds: Values | None, model: str) -> Call:
        if not isinstance(feeds, Mapping):
            workspace = Workspace()
            path = workspace.new_path("feeds.npz")
            program.call(["shapes", model, *workspace.feeds(feeds), "--save-feeds", path])
            feeds = arrays.load_npz(path)
        if missing := [name for name in self.interface.inputs if name not in feeds]:
            raise program.Error(f"the feeds lack {', '.join(missing)}")
        device = next((weight.device for weight in self.module.parameters()), None)
        tensors = {name: torch.as_tensor(feeds[name], device=device) for name in self.interface.inputs}
        if set(tensors) <= set(self._signature.parameters):
            return Call((), tensors)
        return Call(tuple(tensors.values()), {})

    def feeds_of(self, call: Call) -> dict[str, torch.Tensor]:
        """By the names of the arguments if the model uses these, and otherwise in order."""
        given = list(tensors_in(self._signature.bind_partial(*call.args, **call.kwargs).arguments))
        feeds = _paired(list(self.interface.inputs), given)
        if len(feeds) < len(self.interface.inputs) or (
            len(given) > len(feeds) and not set(feeds) <= dict(given).keys()
        ):
            raise program.Error(
                f"the arguments hold {len(given)} tensors, which cannot be paired by name or by order with the "
                f"model's inputs: {', '.join(self.interface.inputs)}"
            )
        return feeds

    def outputs_of(self, call: Call) -> dict[str, torch.Tensor]:
        """Runs the module on copies of the arguments, since it may write into them."""
        copied = with_tensors(call, lambda tensor: tensor.detach().clone())
        with _as_exported(self.module):
            results = list(tensors_in(self.module(*copied.args, **copied.kwargs)))
        if not results:
            raise program.Error("the module returns no tensor")
        return _paired(self.interface.outputs, results)


def _paired(names: list[str], tensors: list[tuple[str, torch.Tensor]]) -> dict[str, torch.Tensor]:
    by_name = dict(tensors)
    if all(name in by_name for name in names):
        return {name: by_name[name] for name in names}
    return {name: tensor for name, (_, tensor) in zip(names, tensors)}


@contextlib.contextmanager
def _as_exported(module: torch.nn.Module) -> Iterator[None]:
    """For inference, and without the fused attention, which skips submodules and zeroes padding."""
    modes = {part: part.training for part in module.modules()}
    had_fast_path = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    module.eval()
    try:
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.backends.mha.set_fastpath_enabled(had_fast_path)
        for part, mode in modes.items():
            part.training = mode
