"""A module with the arguments of one call, and how these map to the model's inputs and outputs."""

from __future__ import annotations

import contextlib
import inspect
import json
import re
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

    def feeds_of(self, call: Call) -> dict[str, Any]:
        """By the names of the arguments if the model uses these, and otherwise in order.

        The exporter may have made an input of a number too, even of a default, or dropped an unused tensor.
        """
        names = list(self.interface.inputs)
        bound = self._signature.bind_partial(*call.args, **call.kwargs)
        tensors = list(tensors_in(bound.arguments))
        bound.apply_defaults()
        with_numbers = [
            leaf
            for key, value in bound.arguments.items()
            for leaf in ([(key, value)] if type(value) in (bool, int, float) else tensors_in(value, key))
        ]
        if set(names) <= dict(with_numbers).keys():
            return {name: dict(with_numbers)[name] for name in names}
        for given in (tensors, with_numbers):
            if len(given) == len(names):
                return {name: value for name, (_, value) in zip(names, given)}
        # An input that was given no name is called "onnx::Add_2", after its position.
        positions = [int(found[1]) for name in names if (found := re.fullmatch(r"onnx::\w+_(\d+)", name))]
        if len(positions) == len(names) and max(positions) < len(with_numbers):
            return {name: with_numbers[position][1] for name, position in zip(names, positions)}
        raise program.Error(
            f"the arguments hold {len(tensors)} tensors, which cannot be paired by name or by order with the model's "
            f"inputs: {', '.join(names)}. Export it with input_names that are the names of the arguments"
        )

    def outputs_of(self, call: Call) -> tuple[dict[str, torch.Tensor], list[str]]:
        """Runs the module on copies of the arguments, which it may write into. Also says what was left unpaired."""
        copied = with_tensors(call, lambda tensor: tensor.detach().clone())
        with _as_exported(self.module):
            results = list(tensors_in(self.module(*copied.args, **copied.kwargs)))
        if not results:
            raise program.Error("the module returns no tensor")
        names = self.interface.outputs
        if set(names) <= dict(results).keys():
            outputs = {name: dict(results)[name] for name in names}
        else:
            outputs = {name: tensor for name, (_, tensor) in zip(names, results)}
        if len(results) <= len(outputs):
            return outputs, []
        return outputs, [f"The module returns {len(results)} tensors, of which the model has only {len(outputs)}."]

    def order_remarks(self) -> list[str]:
        """input_names go by position, so a name may have landed on another argument."""
        names = [name for name in self.interface.inputs if name in self._signature.parameters]
        arguments = [name for name in self._signature.parameters if name in names]
        if names == arguments:
            return []
        return [
            f"The inputs were paired by name, but the model lists them as {', '.join(names)} and the module as "
            f"{', '.join(arguments)}. If input_names were in the wrong order, that is the cause."
        ]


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
