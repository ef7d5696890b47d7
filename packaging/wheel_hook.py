"""Builds the program when the wheel is built, and puts it inside the package."""

import os
import platform
import subprocess
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ProgramHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # What pip sets to isolate this build would also hide the system Python's own packages from ./dev.
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        folder = subprocess.run(
            [os.path.join(self.root, "dev"), "portable"],
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
            timeout=3 * 3600,
        ).stdout.strip()
        for part in ("bin", "lib", "libexec", "share/doc/onnxscope/licenses"):
            build_data["force_include"][os.path.join(folder, part)] = f"onnxscope/program/{part}"
        # packaging/portable.sh makes sure that nothing needs a newer C library.
        build_data["tag"] = f"py3-none-manylinux_2_35_{platform.machine()}"
        build_data["pure_python"] = False
