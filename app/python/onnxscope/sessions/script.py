"""Runs the user's script or module as `python` itself would."""

from __future__ import annotations

import builtins
import importlib.machinery
import os
import runpy
import sys
import types

from . import failures


def run(arguments: list[str]) -> None:
    try:
        if arguments[0] == "-m":
            sys.argv = arguments[1:]
            runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
        else:
            sys.argv = arguments
            _run_file(os.path.abspath(arguments[0]))
    except SystemExit as exit:
        failures.add_fatal(exit)
        raise
    except BaseException as error:
        failures.add_fatal(error)
        error.__traceback__ = _without_our_frames(error.__traceback__)
        sys.excepthook(type(error), error, error.__traceback__)
        # Python still chooses the exit status, but prints no second traceback.
        sys.excepthook = lambda *exception: None
        raise


def _run_file(path: str) -> None:
    # runpy.run_path would take the module away again while the script's threads and exit handlers still need it.
    loader = importlib.machinery.SourceFileLoader("__main__", path)
    try:
        source = loader.get_data(path)
    except OSError as error:
        print(f"onnxscope: cannot open {path!r}: {error.strerror}", file=sys.stderr)
        sys.exit(2)
    if not getattr(sys.flags, "safe_path", sys.flags.isolated):
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    main = types.ModuleType("__main__")
    vars(main).update(__file__=path, __loader__=loader, __builtins__=builtins, __cached__=None, __annotations__={})
    sys.modules["__main__"] = main
    exec(compile(source, path, "exec", dont_inherit=True), vars(main))


def _without_our_frames(traceback: types.TracebackType | None) -> types.TracebackType | None:
    while traceback is not None and traceback.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
        traceback = traceback.tb_next
    return traceback
