"""How a session was made: its model, its providers and its options."""

from __future__ import annotations

import glob
import os
import sys
import weakref
from dataclasses import dataclass, field
from typing import Any

_LEVELS = {
    "ORT_DISABLE_ALL": "none",
    "ORT_ENABLE_BASIC": "basic",
    "ORT_ENABLE_EXTENDED": "extended",
    "ORT_ENABLE_LAYOUT": "all",
    "ORT_ENABLE_ALL": "all",
}


@dataclass
class HiddenOptions:
    """What was set on a SessionOptions and cannot be read back from it."""

    entries: dict[str, str] = field(default_factory=dict)
    custom_op_libraries: list[str] = field(default_factory=list)
    devices: list[tuple[Any, dict[str, str]]] = field(default_factory=list)
    """Those of add_provider_for_devices, each with its options."""


hidden_options: weakref.WeakKeyDictionary[Any, HiddenOptions] = weakref.WeakKeyDictionary()


@dataclass
class Setup:
    model: str | bytes
    providers: list[str]
    options: dict[str, Any]
    """As the functions of this package take them."""

    @staticmethod
    def of_arguments(
        path_or_bytes: Any,
        sess_options: Any = None,
        providers: Any = None,
        provider_options: Any = None,
        **others: Any,
    ) -> Setup:
        """Takes the arguments of InferenceSession."""
        listed = [entry if isinstance(entry, tuple) else (entry, {}) for entry in providers or []]
        installed = sys.modules["onnxruntime"].get_available_providers()
        # ONNX Runtime passes over a provider that it lacks.
        usable = [
            (name, dict(provider_options[index] if provider_options else settings))
            for index, (name, settings) in enumerate(listed)
            if name in installed
        ]
        options = _session_options(sess_options)
        added = hidden_options.get(sess_options, HiddenOptions()).devices if sess_options is not None else []
        if added:
            device, settings = added[0]
            usable = [(device.ep_name, settings)]
            options["provider_library"] = device.ep_metadata.get("library_path")
        if usable and usable[0][0] != "CPUExecutionProvider":
            options["provider"] = "onnxruntime:" + usable[0][0].replace("ExecutionProvider", "")
            options["provider_option"].update(usable[0][1])
        options["disable_pass"] = sorted(others.get("disabled_optimizers") or [])
        model = path_or_bytes if isinstance(path_or_bytes, bytes) else os.path.abspath(path_or_bytes)
        return Setup(model, [name for name, _ in usable], {key: value for key, value in options.items() if value})

    @staticmethod
    def of_session(session: Any) -> Setup:
        """For a session that was made before anyone watched."""
        model = session._model_path or session._model_bytes
        return Setup.of_arguments(model, session.get_session_options(), session.get_providers())


def _session_options(given: Any) -> dict[str, Any]:
    if given is None:
        return {"provider_option": {}}
    hidden = hidden_options.get(given, HiddenOptions())
    entries = dict(hidden.entries)
    if given.execution_mode.name == "ORT_PARALLEL":
        entries["execution_mode"] = "parallel"
    level = _LEVELS.get(given.graph_optimization_level.name)
    return {
        "optimize": None if level == "all" else level,
        "threads": given.intra_op_num_threads,
        "provider_option": entries,
        "custom_op_library": next(iter(hidden.custom_op_libraries), None),
    }


def runtime_library() -> str | None:
    """The library of the imported ONNX Runtime. Wheels before 1.19 have none."""
    folder = os.path.dirname(sys.modules["onnxruntime"].__file__ or "")
    return next(iter(glob.glob(os.path.join(glob.escape(folder), "capi", "libonnxruntime.so*"))), None)
