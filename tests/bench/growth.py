"""How time grows with the passes of a Loop and with the faults that `fix` repairs, and its memory with the weights."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper, parser

import models
from measuring import Usage, measured, options_parser, row, table

HEADER = '<ir_version: 10, opset_import: ["": 20]>'
COUNTS = (1_000, 10_000)
PASSES = (10_000, 100_000)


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


def fixing(program: Path, scratch: Path, *arguments: str | Path) -> Usage:
    return measured([program, "fix", *arguments, "--guess", "--no-optimizer-check", "-o", scratch / "fixed.onnx"])


def fixing_a_chain(program: Path, scratch: Path, case: Case, count: int) -> Usage:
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
    return fixing(program, scratch, scratch / "many.onnx", *feeds)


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


def looping(program: Path, scratch: Path, loop: onnx.ModelProto, option: str) -> Usage:
    onnx.save(loop, scratch / "loop.onnx")
    return measured([program, "run", scratch / "loop.onnx", option])


def growth_row(title: str, few: Usage, many: Usage) -> None:
    row(title, str(few), str(many), f"{many.cpu_seconds / few.cpu_seconds:.0f}×")


def measure_all(program: Path, scratch: Path) -> None:
    table("a Loop that", *(f"{count:,} passes" for count in PASSES), "ratio")
    for title, make, option in (
        ("appends to a sequence", models.appending_loop, "--step"),
        ("carries a tensor", models.long_loop, "--profile"),
    ):
        growth_row(f"{title}, `run {option}`", *(looping(program, scratch, make(count), option) for count in PASSES))

    table("`fix --guess` on a chain with", *(f"{count:,}" for count in COUNTS), "ratio")
    for case in CASES:
        growth_row(case.title, *(fixing_a_chain(program, scratch, case, count) for count in COUNTS))

    save_heavy(scratch / "heavy.onnx")
    print("\n`fix --guess` on 1 GiB of weights:", fixing(program, scratch, scratch / "heavy.onnx", "--dim", "batch=3"))


if __name__ == "__main__":
    programs = options_parser("growth", __doc__).parse_args().programs
    with tempfile.TemporaryDirectory() as folder:
        measure_all(programs / "onnxscope", Path(folder))
