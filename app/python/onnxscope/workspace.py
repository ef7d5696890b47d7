"""Gives the program files for what the user holds in memory."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Union

from . import arrays
from .program import Error

PathLike = Union[str, "os.PathLike[str]"]
# A path, the bytes of a file, an onnx.ModelProto or a torch.onnx.ONNXProgram.
Model = Any
# Values by name, or the path of a file that holds them.
Values = Union[Mapping[str, Any], PathLike]


def _remove(folder: str, owner: int) -> None:
    # A forked child, such as a worker of a DataLoader, must leave its parent's files alone.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


class Workspace:
    """A private folder that is removed with the last result that needs it."""

    def __init__(self) -> None:
        self._folder = tempfile.mkdtemp(prefix="onnxscope-")
        self._sources: list[object] = []
        weakref.finalize(self, _remove, self._folder, os.getpid())

    def new_path(self, name: str) -> str:
        return os.path.join(tempfile.mkdtemp(dir=self._folder), name)

    def model(self, model: Model, name: str = "model.onnx") -> str:
        if isinstance(model, (str, os.PathLike)):
            self._sources.append(model)  # It may be an earlier result, whose file lasts as long as it does.
            return os.path.abspath(model)
        proto: Any = getattr(model, "model_proto", model)
        if not isinstance(proto, bytes) and not hasattr(proto, "SerializeToString"):
            raise TypeError(f"a model is a path, bytes or an onnx.ModelProto, not a {type(model).__name__}")
        try:
            content = proto if isinstance(proto, bytes) else proto.SerializeToString()
        except Exception as error:
            raise Error(f"the model cannot be serialised ({error}). Past 2 GiB, save it and pass its path") from None
        path = self.new_path(name)
        Path(path).write_bytes(content)
        return path

    def npz(self, values: Values, name: str) -> str:
        if isinstance(values, (str, os.PathLike)):
            return os.path.abspath(values)
        if not isinstance(values, Mapping):
            raise TypeError(f"expected a dict of arrays by name, or a path, not a {type(values).__name__}")
        path = self.new_path(name)
        arrays.save_npz(path, values)
        return path

    def feeds(self, feeds: Values | None) -> list[str]:
        """Plain numbers and lists go as JSON, and so take the type of their input, as they do in ONNX Runtime."""
        if not isinstance(feeds, Mapping):
            return [] if feeds is None else ["--feed", self.npz(feeds, "feeds.npz")]
        plain = {name: value for name, value in feeds.items() if _is_plain(value)}
        typed = {name: value for name, value in feeds.items() if name not in plain}
        paths = [self.npz(typed, "feeds.npz")] if typed or not plain else []
        if plain:
            paths.append(self.new_path("feeds.json"))
            Path(paths[-1]).write_text(json.dumps(plain))
        return [argument for path in paths for argument in ("--feed", path)]

    def samples(self, samples: PathLike | Iterable[Mapping[str, Any]] | None) -> list[str]:
        if samples is None or isinstance(samples, (str, os.PathLike)):
            return [] if samples is None else ["--samples", os.path.abspath(samples)]
        if isinstance(samples, Mapping):
            raise TypeError("samples are a folder, or a list with a dict of feeds for each sample")
        folder = self.new_path("samples")
        os.mkdir(folder)
        for number, sample in enumerate(samples, 1):
            arrays.save_npz(os.path.join(folder, f"{number:06}.npz"), sample)
        return ["--samples", folder]


def _is_plain(value: object) -> bool:
    if isinstance(value, (list, tuple)):
        return all(map(_is_plain, value))
    return type(value) in (bool, int, float, str)
