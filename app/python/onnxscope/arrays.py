"""Saves numpy, PyTorch and ONNX Runtime values as the program reads them."""

from __future__ import annotations

import os
import sys
import zipfile
from collections.abc import Iterator, Mapping
from typing import IO, Any

import numpy as np


def is_torch_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_array(value: object) -> bool:
    return isinstance(value, (np.ndarray, np.generic)) or hasattr(value, "numpy")


def to_numpy(value: Any) -> np.ndarray:
    if is_torch_tensor(value):
        value = value.detach().cpu().resolve_conj()
        # numpy has no bfloat16 or float8. The program narrows these again for an input of that type.
        if value.is_floating_point() and str(value.dtype) not in ("torch.float16", "torch.float64"):
            value = value.float()
    array = np.asarray(value.numpy() if hasattr(value, "numpy") else value)
    if array.dtype != object:
        return array
    if not all(isinstance(item, (str, bytes)) for item in array.flat):
        raise TypeError(f"a {type(value).__name__} of objects that are not strings is no tensor")
    return array.astype(str)


def named_arrays(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    """A tensor as NAME, a sequence as NAME/0, NAME/1 and so on, and a map as NAME/keys and NAME/values."""
    if isinstance(value, Mapping):
        yield f"{name}/keys", to_numpy(list(value))
        yield f"{name}/values", to_numpy(list(value.values()))
    elif isinstance(value, (list, tuple)) and value and all(map(is_array, value)):
        for index, item in enumerate(value):
            yield f"{name}/{index}", to_numpy(item)
    elif value is not None:
        yield name, to_numpy(value)


def create_private(path: str | os.PathLike[str]) -> IO[bytes]:
    return open(path, "wb", opener=lambda name, mode: os.open(name, mode, 0o600))


class NpzWriter:
    """Writes one array at a time, under any name: numpy.savez cannot save an input that is called `file`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._file = create_private(path)
        self._archive = zipfile.ZipFile(self._file, "w")

    def add(self, name: str, value: Any) -> None:
        for key, array in named_arrays(name, value):
            with self._archive.open(key + ".npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)

    def __enter__(self) -> NpzWriter:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._file:
            self._archive.close()


def save_npz(path: str | os.PathLike[str], values: Mapping[str, Any]) -> None:
    with NpzWriter(path) as writer:
        for name, value in values.items():
            writer.add(name, value)


def load_npz(path: str | os.PathLike[str]) -> dict[str, np.ndarray]:
    with np.load(path) as archive:
        return dict(archive)
