"""Saves what each submodule is given and gives, under the names that `compare --expected` reads."""

from __future__ import annotations

import collections
import contextlib
import functools
from typing import Any

import torch

from ..arrays import NpzWriter
from .nested import tensors_in
from .reference import Call, Reference


def save_modules(reference: Reference, call: Call, path: str) -> None:
    """Each array is written at once, before an operation in place can change it, and so that none is held."""
    calls: collections.Counter[str] = collections.Counter()
    open_calls: list[str] = []

    def save(prefix: str, value: Any) -> None:
        distinct = {id(tensor): tensor for _, tensor in tensors_in(value)}.values()
        for index, tensor in enumerate(distinct):
            if tensor.layout == torch.strided and not (tensor.is_nested or tensor.is_quantized or tensor.is_complex()):
                writer.add(f"{prefix}{index}", tensor)

    def enter(name: str, module: torch.nn.Module, args: Any, kwargs: Any) -> None:
        calls[name] += 1
        open_calls.append(f"{name}@{calls[name]}")
        save(open_calls[-1] + ":in", (args, kwargs))

    def leave(module: torch.nn.Module, args: Any, result: Any) -> None:
        save(open_calls.pop() + ":", result)

    with NpzWriter(path) as writer, contextlib.ExitStack() as hooks:
        for name, module in reference.module.named_modules():
            if name and not isinstance(module, torch.jit.ScriptModule):
                hooks.enter_context(module.register_forward_pre_hook(functools.partial(enter, name), with_kwargs=True))
                hooks.enter_context(module.register_forward_hook(leave))
        for name, tensor in reference.outputs_of(call)[0].items():
            writer.add(name, tensor)
