"""Runs a failed session again under the program, as nearly as it can be made."""

from __future__ import annotations

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import program
from .session_folder import SessionFolder
from .setup import Setup, runtime_library

_TIMEOUT = 600
# Longer arguments are refused by the system, and a message's start and end hold what matters.
_LONGEST_MESSAGE = 20_000


@dataclass(eq=False)
class Failure:
    message: str
    setup: Setup
    feeds: dict[str, Any] | None
    """None if the session did not load, or they could not be read."""
    remarks: list[str]
    """What can be seen only inside the user's process."""

    def explain(self) -> str:
        if isinstance(self.setup.model, str) and not Path(self.setup.model).is_file():
            return f"\nonnxscope: there is no file {self.setup.model!r}."
        arguments = [*self._save(), *program.flags(self._usable_options())]
        done = program.call(["check" if self.feeds is None else "run", *arguments], _TIMEOUT)
        window = [*arguments, "--run"]
        if done.returncode == 0:
            self.remarks.append("onnxscope did not meet the failure itself, so it goes by the message.")
            half = _LONGEST_MESSAGE // 2
            message = self.message if len(self.message) <= 2 * half else self.message[:half] + self.message[-half:]
            window = [*arguments, "--error=" + " ".join(message.replace("\0", " ").split())]
            done = program.call(["check", *window], _TIMEOUT)
        lines = ["", "onnxscope explains the session that failed:", *self.remarks, "", done.stdout.rstrip()]
        return "\n".join([*lines, "", "To see it on the graph:", "  " + program.command_line(window)])

    def _save(self) -> list[str]:
        """The files stay, for the command that opens the window."""
        if isinstance(self.setup.model, str) and self.feeds is None:
            return [self.setup.model]
        folder = SessionFolder(Path(tempfile.mkdtemp(prefix="onnxscope-failure-")), self.setup)
        if self.feeds is None:
            return [str(folder.model)]
        folder.describe(calls=1)
        return [str(folder.model), "--feed", str(folder.save_call(1, self.feeds))]

    def _usable_options(self) -> dict[str, Any]:
        """The session's own, less a runtime or an execution provider that does not load outside its process."""
        options = {**self.setup.options, "runtime_library": runtime_library()}
        if options["runtime_library"] is None or not _is_available(options):
            self.remarks.append(
                "Your ONNX Runtime cannot be loaded outside Python, so onnxscope uses its own, on the CPU."
            )
            entries = {key: value for key, value in options.get("provider_option", {}).items() if "." in key}
            options.update(runtime_library="bundled", provider=None, provider_library=None, provider_option=entries)
        return options


def _is_available(options: dict[str, Any]) -> bool:
    asked = program.flags({key: options.get(key) for key in ("provider", "provider_library", "runtime_library")})
    try:
        listed = json.loads(program.call(["providers", "--json", *asked], _TIMEOUT).stdout)["providers"]
    except program.Error:
        return False
    device = options.get("provider", "").partition(":")[2]
    return any(
        entry["name"] == "onnxruntime" and entry["available"] and (not device or device in entry["devices"])
        for entry in listed
    )
