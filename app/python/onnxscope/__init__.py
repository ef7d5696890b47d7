"""The debugger for ONNX models. This package records, hooks and calls the program, which does every analysis."""

from __future__ import annotations

import importlib

# Nothing is imported before it is used: a script under `python -m onnxscope` may set up numpy's threads first.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .commands import assert_ok, check, compare, convert, decode, diff, fix, run, simplify, view
    from .program import Error
    from .pytorch.comparison import TorchComparison, compare_torch
    from .results import Comparison, Decoded, Diagnostic, Diff, Report, Run, Written
    from .sessions.recording import record

__all__ = [
    "Comparison",
    "Decoded",
    "Diagnostic",
    "Diff",
    "Error",
    "Report",
    "Run",
    "TorchComparison",
    "Written",
    "assert_ok",
    "check",
    "compare",
    "compare_torch",
    "convert",
    "decode",
    "diff",
    "fix",
    "record",
    "run",
    "simplify",
    "view",
]


def __getattr__(name: str) -> object:
    if name in __all__:
        for home in ("sessions.recording", "program", "results", "commands", "pytorch.comparison"):
            module = importlib.import_module(f"{__name__}.{home}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
