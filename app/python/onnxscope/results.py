"""What the commands return. Each prints as the command line does, and in a notebook also shows its graph."""

from __future__ import annotations

import base64
import html
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from . import program
from .workspace import Workspace


@dataclass(frozen=True)
class Diagnostic:
    code: str
    severity: str
    """"error", "warning" or "note"."""
    message: str
    node: str | None
    alike: list[str]
    """The other nodes that have the same fault."""
    causes: list[str]
    fixes: list[str]

    def __str__(self) -> str:
        return f"{self.severity}[{self.code}]: {self.message}"


def _diagnostics(entries: list[dict[str, Any]]) -> list[Diagnostic]:
    return [
        Diagnostic(
            entry["code"],
            entry["severity"],
            entry["message"],
            entry["node"],
            entry["alike"],
            [cause["message"] for cause in entry["causes"]],
            [fix["title"] for fix in entry["fixes"]],
        )
        for entry in entries
    ]


@dataclass(repr=False, eq=False)
class Result:
    ok: bool
    """Whether the command line would have exited with 0."""
    text: str
    json: dict[str, Any]
    """All that `--json` prints."""
    _window: list[str]
    """The model, and the other arguments with which the window shows this result."""
    _workspace: Workspace

    def view(self) -> None:
        """Opens the window on this result."""
        program.open_window(self._window, self._workspace)

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        text = f"<pre>{html.escape(self.text)}</pre>"
        # Only the window marks a fault in place.
        path = self._workspace.new_path("graph.svg" if self.ok else "window.png")
        drawing = ["render", self._window[0], "-o", path] if self.ok else [*self._window, "--screenshot", path]
        try:
            program.call(drawing, timeout=120)
        except program.Error as error:
            return f"{text}<p>The graph cannot be drawn: {html.escape(str(error))}</p>"
        source = (
            f"data:image/{'svg+xml' if self.ok else 'png'};base64,{base64.b64encode(Path(path).read_bytes()).decode()}"
        )
        picture = f'<img alt="The graph" style="max-width: 100%" src="{source}">'
        return f'{text}<div style="max-height: 760px; overflow: auto">{picture}</div>'


class Report(Result):
    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The one that explains a failure comes first."""
        return _diagnostics(self.json.get("diagnostics", []))


@dataclass(repr=False, eq=False)
class Run(Report):
    outputs: dict[str, np.ndarray] = field(default_factory=dict)
    """Empty if the run failed, was of several samples, or was on a provider that only builds models."""


class Decoded(Report):
    @property
    def tokens(self) -> list[list[int]]:
        """The new tokens of each row."""
        return list(self.json["tokens"])


class Written(Report):
    """The result of `fix`, `simplify` or `convert`. It stands for the new model wherever a path is taken."""

    def __fspath__(self) -> str:
        if not self.json.get("output"):
            raise program.Error(f"no model was written:\n{self.text}")
        return str(self.json["output"])

    @property
    def model(self) -> Any:
        """The new model as an onnx.ModelProto, for which the onnx package must be installed."""
        import onnx

        return onnx.load(self.__fspath__())


class Comparison(Result):
    @property
    def node(self) -> str | None:
        """The node at which the runs first differ, if they do and it is known."""
        return self.json.get("node")

    @property
    def module(self) -> str | None:
        """The first module that differs, where the expected arrays are named by module."""
        return self._module_under("first")

    @property
    def made_by(self) -> str | None:
        """The module that makes the error: `module` itself, or one around it from whose own code it inherits."""
        return self._module_under("made_by")

    @property
    def merged(self) -> str | None:
        """A neighbour that the exporter merged into `made_by`, such as a BatchNorm. The fault may be in either."""
        return self._module_under("made_by", "merged")

    def _module_under(self, role: str, key: str = "module") -> str | None:
        found = (self.json.get("modules") or {}).get(role)
        return found[key] if found else None


class Diff(Result):
    @property
    def changes(self) -> list[dict[str, Any]]:
        return list(self.json["changes"])
