"""Runs one command of the program, and wraps what it reports."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from . import program
from .results import Result
from .workspace import Model, Values, Workspace

R = TypeVar("R", bound=Result)

# The options that the window has too.
_WINDOW_OPTIONS = {
    *("dim", "shape", "image", "generate", "cast", "seed", "error", "follow_links", "python", "provider"),
    *("provider_option", "provider_library", "optimize", "disable_pass", "threads", "runtime_library"),
    *("custom_op_library", "no_fallback", "text", "sample_rate"),
}


class Job:
    def __init__(self, model: Model, feeds: Values | None, options: Mapping[str, Any]) -> None:
        self._options = dict(options)
        if "shape" in options:
            self._options["shape"] = {name: "x".join(map(str, dims)) for name, dims in options["shape"].items()}
        self._timeout = self._options.pop("timeout", program.DEFAULT_TIMEOUT)
        self.workspace = Workspace()
        self.model = self.workspace.model(model)
        self.samples = self.workspace.samples(self._options.pop("samples", None))
        self.feeds = self.workspace.feeds(feeds) + self.samples

    def run(self, kind: type[R], command: str, arguments: Sequence[str] = (), window: Sequence[str] = ()) -> R:
        report = self.workspace.new_path("report.json")
        done = program.call([command, *self.arguments(arguments), "--report", report], self._timeout)
        text = (done.stderr + done.stdout).rstrip()
        content = json.loads(Path(report).read_bytes())
        return kind(done.returncode == 0, text, content, [*self.window_arguments(), *window], self.workspace)

    def arguments(self, further: Sequence[str] = ()) -> list[str]:
        return [self.model, *further, *self.feeds, *program.flags(self._options)]

    def window_arguments(self) -> list[str]:
        options = {key: value for key, value in self._options.items() if key in _WINDOW_OPTIONS}
        for key in ("provider", "optimize", "runtime_library"):
            if isinstance(options.get(key), (list, tuple)):
                options[key] = options[key][-1]  # A comparison has two, and is about the second.
        return [self.model, *self.feeds, *program.flags(options)]
