"""Calls the program."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from .launcher import environment, program_path

DEFAULT_TIMEOUT = 3600.0


class Error(Exception):
    """The job could not be done: a file is unreadable, an option is wrong, a provider is missing."""


def flags(options: Mapping[str, Any]) -> list[str]:
    """Turns `strict=True, dim={"batch": 2}` into `--strict --dim=batch=2`."""
    arguments = []
    for key, value in options.items():
        flag = "--" + key.replace("_", "-")
        if value is True:
            arguments.append(flag)
        elif isinstance(value, Mapping):
            arguments += [f"{flag}={name}={_entry_text(item)}" for name, item in value.items()]
        elif isinstance(value, (list, tuple)):
            arguments += [f"{flag}={item}" for item in value]
        elif value is not None and value is not False:
            arguments.append(f"{flag}={value}")
    return arguments


def _entry_text(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, (list, tuple)) else str(value)


def call(arguments: Sequence[str], timeout: float = DEFAULT_TIMEOUT) -> subprocess.CompletedProcess[str]:
    """Returns when the exit status is 0 or 1, which is the verdict, and raises otherwise."""
    try:
        done = subprocess.run(
            [program_path(), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=environment(),
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise Error(f"onnxscope {arguments[0]} was stopped after {timeout:g} seconds") from None
    except OSError as error:
        raise Error(f"cannot start {program_path()}: {error.strerror}") from None
    if done.returncode < 0:
        raise Error(f"onnxscope {arguments[0]} ended with signal {-done.returncode}. {done.stderr}".strip())
    if done.returncode > 1:
        _, marker, reason = done.stderr.partition("onnxscope: ")
        raise Error((reason if marker else done.stderr).strip())
    return done


def open_window(arguments: Sequence[str], files: object) -> None:
    """Returns at once. `files` is kept alive, and Python does not exit, until the window is closed."""
    if not any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")):
        raise Error("there is no display to open the window on. In a notebook, a result shows its graph by itself")
    window = subprocess.Popen([program_path(), *arguments], stdin=subprocess.DEVNULL, env=environment())
    threading.Thread(target=lambda held: window.wait(), args=(files,), name="onnxscope window").start()


def command_line(arguments: Sequence[str]) -> str:
    """The command as it can be pasted into a shell, even where this environment is not the active one."""
    beside_python = os.path.join(os.path.dirname(sys.executable), "onnxscope")
    if shutil.which("onnxscope") == beside_python:
        program = "onnxscope"
    else:
        program = beside_python if os.path.exists(beside_python) else program_path()
    return shlex.join([program, *arguments])
