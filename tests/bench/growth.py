"""How the time of `fix` grows with the number of inputs and of faults, and its memory with the weights."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper, parser

HEADER = '<ir_version: 10, opset_import: ["": 20]>'
COUNTS = (1_000, 10_000)


@dataclass
class Case:
    """One link of a chain from a0 to the last a, which is repeated with its number for # and the next one for $."""

    title: str
    inputs: str
    nodes: str
    last: str = "Relu(a#)"  # What gives the output.
    fed: tuple[int, ...] | None = None  # The shape of each input. Otherwise the feeds are generated.


CASES = (
    Case("sound inputs", "float[n, 4] x#", "a$ = Add(a#, x#)"),
    Case("misspelled names", "float[n, 4] x#", "a$ = Add(A#, x#)"),
    Case("inputs whose axis a weight holds", "float[n, k#] x#", "a$ = Gemm(x#, weight, a#)"),
    Case("inputs with a fixed batch", "float[1, 4] x#", "a$ = Add(a#, x#)", fed=(3, 4)),
    Case("inputs before a baked size", "float[n, 4] x#", "a$ = Add(a#, x#)", "Reshape(a#, row)", (3, 4)),
)


def measured(program: Path, scratch: Path, *arguments: str | Path) -> tuple[float, int]:
    """The CPU seconds of a `fix` that succeeds, and the bytes of its largest process."""
    usage = scratch / "usage"
    command = ["time", "-o", usage, "-f", "%U %S %M", program, "fix", *arguments, "-o", scratch / "fixed.onnx"]
    command.append("--no-optimizer-check")
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    user, system, kibibytes = usage.read_text().split()
    return float(user) + float(system), int(kibibytes) << 10


def seconds_for(program: Path, scratch: Path, case: Case, count: int) -> float:
    def repeated(text: str, separator: str) -> str:
        return separator.join(text.replace("#", str(number)).replace("$", str(number + 1)) for number in range(count))

    ones = ", ".join("1" * 16)
    constants = f"<float[4, 4] weight = {{{ones}}}, float[4] a0 = {{0, 0, 0, 0}}, int64[2] row = {{1, 4}}>"
    nodes = f"{repeated(case.nodes, ' ')} y = {case.last.replace('#', str(count))}"
    text = f"{HEADER} many ({repeated(case.inputs, ', ')}) => (float[?, ?] y) {constants} {{ {nodes} }}"
    onnx.save(parser.parse_model(text), scratch / "many.onnx")
    feeds: list[str | Path] = []
    if case.fed:
        np.savez(
            scratch / "many.npz",
            allow_pickle=False,
            **{f"x{number}": np.ones(case.fed, "float32") for number in range(count)},
        )
        feeds = ["--feed", scratch / "many.npz"]
    return measured(program, scratch, scratch / "many.onnx", "--guess", *feeds)[0]


def save_heavy(path: Path) -> None:
    """1 GiB of weights inside the file, behind a Reshape that was traced on one row."""
    width, layers = 2048, 64
    body = " ".join(f"h{i + 1} = MatMul(h{i}, w{i})" for i in range(layers))
    model = parser.parse_model(
        f"{HEADER} heavy (float[batch, {width}] x) => (float[batch, {width}] h{layers})"
        f"<int64[2] row = {{1, {width}}}> {{ h0 = Reshape(x, row) {body} }}"
    )
    weight = np.random.default_rng(0).normal(0, width**-0.5, (width, width)).astype("float32")
    for i in range(layers):
        model.graph.initializer.append(numpy_helper.from_array(np.roll(weight, i), f"w{i}"))
    onnx.save(model, path)


def time_rows(program: Path, scratch: Path) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    for case in CASES:
        few, many = (seconds_for(program, scratch, case, count) for count in COUNTS)
        rows.append((case.title, f"{few:.2f} s", f"{many:.2f} s", f"{many / few:.1f}×"))
    return rows


def memory_row(program: Path, scratch: Path) -> tuple[str, ...]:
    heavy = scratch / "heavy.onnx"
    save_heavy(heavy)
    size, peak = heavy.stat().st_size, measured(program, scratch, heavy, "--guess", "--dim", "batch=3")[1]
    return f"{size >> 20:,} MiB", f"{peak >> 20:,} MiB", f"{peak / size:.2f}×"
