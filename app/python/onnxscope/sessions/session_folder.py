"""The folder that holds what was saved of one session. docs/python.md has its format."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..arrays import create_private, save_npz
from .setup import Setup

FORMAT_VERSION = 1


class SessionFolder:
    def __init__(self, path: Path, setup: Setup) -> None:
        """`path` is an empty folder."""
        self.path = path
        self.setup = setup
        self.model = Path(setup.model) if isinstance(setup.model, str) else path / "model.onnx"
        if isinstance(setup.model, bytes):
            with create_private(self.model) as file:
                file.write(setup.model)
        self.describe(calls=0)

    def describe(self, calls: int) -> None:
        description = {
            "version": FORMAT_VERSION,
            "model": self.setup.model if isinstance(self.setup.model, str) else self.model.name,
            "providers": self.setup.providers,
            "options": self.setup.options,
            "calls": calls,
        }
        with create_private(self.path / "recording.json") as file:
            file.write(json.dumps(description, indent=2, default=str).encode())

    def save_call(self, number: int, feeds: Mapping[str, Any]) -> Path:
        """A program that is killed meanwhile leaves no half sample."""
        path = self.path / f"{number:06}.npz"
        partial = path.with_suffix(".partial")
        try:
            save_npz(partial, feeds)
            os.replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)
        return path
