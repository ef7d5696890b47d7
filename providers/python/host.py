"""Serves the worker's requests with a provider that is written in Python. docs/targets.md has the interface.

A message is a line of JSON, followed by the elements of the arrays that it lists.
"""

from __future__ import annotations

import ctypes
import json
import os
import signal
import struct
import sys
import traceback
import types
from typing import Any

PR_SET_PDEATHSIG = 1
# These say nothing about a model.
FAULTS_OF_THE_SCRIPT = (AttributeError, ImportError, NameError, SyntaxError)


class Host:
    def __init__(self) -> None:
        self.provider = types.ModuleType("provider")
        self.options: dict[str, str] = {}
        self.loaded: dict[int, Any] = {}

    def start(self, request: dict[str, Any]) -> dict[str, Any]:
        self.options = request["options"]
        self.provider.__file__ = request["file"]
        if os.path.isabs(request["file"]):
            sys.path.insert(0, os.path.dirname(request["file"]))
        sys.modules["provider"] = self.provider
        exec(compile(request["source"], request["file"], "exec"), vars(self.provider))
        for function in ("describe", "load"):
            if not hasattr(self.provider, function):
                raise RuntimeError(f"{request['file']} has no function {function}")
        name, version = self.provider.describe()
        if request["library"]:
            ctypes.CDLL(request["library"], ctypes.RTLD_GLOBAL)
        return {"name": str(name), "version": str(version), "runs": hasattr(self.provider, "run")}

    def load(self, request: dict[str, Any]) -> dict[str, Any]:
        self.loaded[request["key"]] = self.provider.load(request["path"], request["arrays"], self.options)
        return {}

    def run(self, request: dict[str, Any]) -> dict[str, Any]:
        return {"arrays": dict(self.provider.run(self.loaded[request["key"]], request["arrays"]))}

    def answer(self, message: bytes) -> bytes:
        request: dict[str, Any] = {}
        try:
            request = unpack(message)
            for key in request["released"]:
                self.loaded.pop(key, None)
            return pack(getattr(self, request["job"])(request))
        except Exception as error:
            if request.get("job") in ("load", "run") and not isinstance(error, FAULTS_OF_THE_SCRIPT):
                return pack({"refusal": str(error) or type(error).__name__})
            return pack({"error": self.fault_text(error)})

    def fault_text(self, error: Exception) -> str:
        script = self.provider.__file__ or ""
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == script]
        if not lines or not os.path.isabs(script):
            return str(error)
        return f"{script}, line {lines[-1]}: {type(error).__name__}: {error}"


def unpack(message: bytes) -> dict[str, Any]:
    offset = message.index(b"\n") + 1
    request: dict[str, Any] = json.loads(message[:offset])
    if "arrays" not in request:
        return request
    import numpy as np

    arrays = {}
    for entry in request["arrays"]:
        if entry["type"] == "string":
            array = np.array(entry["strings"], object)
        else:
            array = np.frombuffer(message[offset : offset + entry["bytes"]], entry["type"]).copy()
            offset += entry["bytes"]
        arrays[entry["name"]] = array.reshape(entry["shape"])
    return {**request, "arrays": arrays}


def pack(reply: dict[str, Any]) -> bytes:
    entries, elements = [], []
    for name, value in reply.get("arrays", {}).items():
        import numpy as np

        array = np.asarray(value)
        entry: dict[str, Any] = {"name": name, "shape": array.shape}
        if array.dtype.kind in "OU":
            entry.update(type="string", strings=[str(item) for item in array.flat])
        else:
            entry.update(type=array.dtype.name, bytes=array.nbytes)
            elements.append(array.tobytes())
        entries.append(entry)
    return b"".join([json.dumps({**reply, "arrays": entries}).encode(), b"\n", *elements])


def serve() -> None:
    libc = ctypes.CDLL(None)
    # An importer that hangs must end with the worker, which is killed to stop it.
    libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    os.set_inheritable(3, False)
    requests, replies = os.fdopen(3, "rb"), os.fdopen(os.dup(3), "wb")
    host = Host()
    while length := requests.read(8):
        reply = host.answer(requests.read(struct.unpack("Q", length)[0]))
        libc.fflush(None)
        replies.write(struct.pack("Q", len(reply)))
        replies.write(reply)
        replies.flush()


serve()
