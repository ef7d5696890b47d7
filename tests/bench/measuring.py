"""What the parts of ./dev bench share: their options, the measuring of a process, and tables in Markdown."""

import argparse
import contextlib
import ctypes
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]
TIMED_OUT = 124
PR_SET_CHILD_SUBREAPER = 36


def options_parser(part: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"./dev bench {part}", description=description)
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    return parser


@dataclass
class Usage:
    cpu_seconds: float  # Of the process and its children.
    wall_seconds: float
    mebibytes: int  # Of the largest of them.
    status: int
    output: str

    def __str__(self) -> str:
        if self.status == TIMED_OUT:
            return f"not done in {self.wall_seconds:.0f} s"
        figures = f"{self.cpu_seconds:.2f} s ({self.wall_seconds:.2f} s wall), {self.mebibytes:,} MiB"
        return f"{figures}, exit status {self.status}" if self.status else figures


def measured(command: Command, limit: int = 300) -> Usage:
    # A process whose parent is killed, as a target's Python is, then falls to us and can be counted.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # A child of this process would count our memory as its own, so `time` stands between.
    with tempfile.NamedTemporaryFile("r") as figures:
        timing = ["time", "--quiet", "-o", figures.name, "-f", "%U %S %e %M", "timeout", str(limit)]
        result = subprocess.run([*timing, *command], capture_output=True, text=True, errors="replace")
        user, system, wall, kibibytes = map(float, figures.read().split())
    with contextlib.suppress(ChildProcessError):
        while orphan := os.wait3(0)[2]:
            user, system, kibibytes = user + orphan.ru_utime, system + orphan.ru_stime, max(kibibytes, orphan.ru_maxrss)
    if result.returncode:
        print(*command, "said:", (result.stderr or result.stdout)[-300:], file=sys.stderr)
    return Usage(user + system, wall, int(kibibytes) >> 10, result.returncode, result.stdout)


def report(program: Path, *arguments: str | Path) -> Any:
    """What a command of onnxscope prints with --json."""
    answer = json.loads(subprocess.run([program, *arguments, "--json"], capture_output=True, timeout=600).stdout)
    if "error" in answer:
        raise RuntimeError(answer["error"])
    return answer


def table(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
