"""Reads the inputs of a call, whichever way they were given."""

from __future__ import annotations

import ctypes
import math
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

# The other element types of ONNX that numpy has go by the same names there.
_NUMPY_NAMES = {"float": "float32", "double": "float64", "string": "str"}
_NUMPY_NAMES_BY_NUMBER = {
    **{1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64"},
    **{9: "bool", 10: "float16", 11: "float64", 12: "uint32", 13: "uint64"},
}


@dataclass
class Buffer:
    """The arguments of IOBinding.bind_input."""

    name: str
    device_type: str
    device_id: int
    element_type: Any
    shape: Any
    buffer_ptr: int

    def numpy(self) -> Any:
        import numpy as np

        if self.device_type != "cpu":
            raise ValueError(f"{self.name} is bound as a bare address on {self.device_type}, which cannot be read")
        dtype = np.dtype(_NUMPY_NAMES_BY_NUMBER.get(self.element_type, self.element_type))
        size = math.prod(self.shape) * dtype.itemsize
        memory = (ctypes.c_byte * size).from_address(self.buffer_ptr) if size else b""
        return np.frombuffer(memory, dtype).reshape(self.shape)


bound_inputs: weakref.WeakKeyDictionary[Any, dict[str, Any]] = weakref.WeakKeyDictionary()


def copy_feeds(session: Any, feeds: Mapping[str, Any]) -> dict[str, Any]:
    """As numpy arrays of their own, since the program may fill the same buffers again."""
    import numpy as np

    from ..arrays import named_arrays

    types = {entry.name: entry.type for entry in session.get_inputs()}
    copies = {}
    for name, value in feeds.items():
        # ONNX Runtime gives a list the type of its input.
        if isinstance(value, list) and types.get(name, "").startswith("tensor("):
            element = types[name].removeprefix("tensor(").removesuffix(")")
            value = np.array(value, _NUMPY_NAMES.get(element, element))
        copies.update({key: array.copy() for key, array in named_arrays(name, value)})
    return copies
