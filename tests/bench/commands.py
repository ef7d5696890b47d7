"""The time and memory of each command on each model, with the same job in the window, and with a rival.

A cell is one whole process on generated feeds. It has the processor time, with that of its children, the time by the
clock, and the memory of the largest of them. Stand-ins replace the models that are not given. Netron, onnxsim and the
targets are measured only if a Python that has them is given.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import onnx

import models
from measuring import measured, options_parser, report, row, table

COLUMNS = ("toy", "transformer", "decoder", "layered", "100k-nodes", "8-GiB")
# Without the largest weights, which the rivals and the makers of variants would have to hold in memory.
LIGHT = COLUMNS[:-1]
REAL = ("toy", "transformer", "decoder")


@dataclass
class Row:
    """In `command`, each {word} is a program, a Python that an option names, or a file that belongs to the model."""

    job: str
    title: str
    command: str
    columns: tuple[str, ...] = COLUMNS
    remark: Callable[[str], str] | None = None  # From what the command printed.


def nodes_left(output: str) -> str:
    return "{nodes_before:,} to {nodes_after:,} nodes".format(**json.loads(output))


def last_line(output: str) -> str:
    return output.splitlines()[-1]


def rival(name: str, python: str = "python") -> str:
    return f"{{{python}}} -B {{here}}/rivals.py {name} {{model}} {{feeds}} {{scratch}}/out.onnx"


def window(steps: str, model: str = "model") -> str:
    return f"{{window}} {{{model}}} drop {{feeds}} {steps}"


FED = "--feed {feeds} --threads 1"
OUT = "-o {scratch}/out.onnx"
ROWS = (
    Row("open", "open the window", "{onnxscope} {model} --screenshot {scratch}/out.png"),
    Row("open", "the same with `--flat`", "{onnxscope} {model} --flat --screenshot {scratch}/out.png"),
    Row("open", "Netron", "{netron} -B {here}/netron_time.py {model}", LIGHT, last_line),
    Row("pan", "frames of panning and zooming", "{frames} {model}", ("100k-nodes",), last_line),
    Row("shapes", "`shapes`", "{onnxscope} shapes {model} --json"),
    Row("shapes", "ONNX Runtime's symbolic_shape_infer", rival("symbolic_shape_infer"), LIGHT),
    Row("cost", "`cost`", "{onnxscope} cost {model}"),
    Row("cost", "in the window", window("trigger tools.cost")),
    Row("check", "`check`", "{onnxscope} check {model}"),
    Row("check", "onnx's checker", rival("checker")),
    *(
        Row(
            "render",
            f"`render --flat` to {kind.upper()}",
            f"{{onnxscope}} render {{model}} --flat -o {{scratch}}/out.{kind}",
        )
        for kind in ("svg", "png", "pdf")
    ),
    Row("diff", "`diff` with a scrambled copy", "{onnxscope} diff {model} {scrambled}", LIGHT),
    Row("diff", "in the window", window("trigger tools.diff choose {scrambled}"), LIGHT),
    Row("run", "`run`", f"{{onnxscope}} run {{model}} {FED}"),
    Row("run", "the same with `--no-optimizer-check`", f"{{onnxscope}} run {{model}} {FED} --no-optimizer-check"),
    Row("run", "in the window", window("trigger run.whole")),
    Row("run", "ONNX Runtime from Python", rival("run")),
    Row("step", "`run --step`", f"{{onnxscope}} run {{model}} {FED} --step"),
    Row("step", "in the window", window("trigger run.step trigger run.continue")),
    Row("profile", "`run --profile`", f"{{onnxscope}} run {{model}} {FED} --profile", LIGHT),
    Row("profile", "in the window", window("trigger tools.profile"), LIGHT),
    Row(
        "decode",
        "`decode`, 32 tokens",
        "{onnxscope} decode {model} --ids 1,2,3,4,5 --tokens 32 --ignore-end --threads 1",
        ("decoder",),
    ),
    Row("decode", "a plain loop in Python", rival("decode"), ("decoder",)),
    Row("decode", "in the window, 64 tokens", window("trigger run.decode click Decode"), ("decoder",)),
    Row(
        "compare",
        "`compare` with `eigen`",
        f"{{onnxscope}} compare {{model}} {FED} --provider onnxruntime --provider eigen",
        LIGHT,
    ),
    Row("compare", "in the window", window("trigger tools.compare click Compare"), LIGHT),
    Row("reduce", "`reduce` of a NaN", f"{{onnxscope}} reduce {{with_nan}} {FED} {OUT}", LIGHT),
    Row("reduce", "in the window", window("trigger tools.reduce", "with_nan"), LIGHT),
    Row("fix", "`fix --guess` of a wrong name", f"{{onnxscope}} fix {{misspelled}} {FED} --guess {OUT}", LIGHT),
    Row("fix", "in the window", window("trigger go.next-problem trigger tools.apply-fix", "misspelled"), LIGHT),
    Row("edit", "`edit --store-shapes`", f"{{onnxscope}} edit {{model}} --store-shapes {OUT}"),
    Row("simplify", "`simplify`", f"{{onnxscope}} simplify {{model}} --threads 1 {OUT} --json", COLUMNS, nodes_left),
    Row("simplify", "in the window", window("trigger edit.simplify"), LIGHT),
    Row("simplify", "onnxsim", rival("simplify", "onnxsim"), LIGHT, last_line),
    Row("convert", "`convert --to float16`", f"{{onnxscope}} convert {{model}} --to float16 {FED} {OUT}", REAL),
    Row("convert", "in the window", window("trigger edit.convert click Convert"), REAL),
    Row("convert", "`convert --to int8`", f"{{onnxscope}} convert {{model}} --to int8 {FED} {OUT}", REAL),
    *(
        each
        for name in ("tensorrt", "opencv")
        for each in (
            Row(
                name,
                f"`check --provider {name}`",
                f"{{onnxscope}} check {{model}} --feed {{feeds}} --provider {name} --python {{targets}}",
                REAL,
            ),
            Row(name, "the target alone", rival(name, "targets"), REAL),
        )
    ),
)
JOBS = tuple(dict.fromkeys(each.job for each in ROWS))
VARIANTS = {"scrambled": models.scrambled, "misspelled": models.misspelled, "with_nan": models.with_nan}


class Bench:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch
        self.places = {
            "onnxscope": options.programs / "onnxscope",
            "window": options.programs / "bench_window",
            "frames": options.programs / "bench_frames",
            "python": Path(sys.executable),
            "netron": options.netron,
            "onnxsim": options.onnxsim,
            "targets": options.targets,
            "here": Path(__file__).parent,
            "scratch": scratch,
        }
        self.file = cache(self.make_file)

    def make_file(self, word: str, column: str) -> Path:
        if word == "model" and (given := getattr(self.options, column, None)):
            return Path(given).absolute()
        path = self.scratch / f"{column}-{word}.{'npz' if word == 'feeds' else 'onnx'}"
        if word == "feeds":
            report(self.places["onnxscope"], "shapes", self.file("model", column), "--save-feeds", path)
        elif word in VARIANTS:
            onnx.save(VARIANTS[word](onnx.load(self.file("model", column))), path)
        elif column == "100k-nodes":
            onnx.save(models.grown(onnx.load(self.file("model", "layered")), 100_000), path)
        elif column == "8-GiB":
            models.save_with_external_weights(onnx.load(self.file("model", "layered")), path, 8)
        else:
            width, nodes = {"toy": (64, 0), "transformer": (768, 170), "layered": (64, 8_000)}[column]
            onnx.save(models.grown(models.attention_stack(width), nodes), path)
        return path

    def can_measure(self, each: Row, column: str) -> bool:
        lacking = [word for word, place in self.places.items() if place is None]
        return column in each.columns and not any(f"{{{word}}}" in each.command for word in lacking)

    def cell(self, each: Row, column: str) -> str:
        if not self.can_measure(each, column):
            return ""

        def place(found: re.Match[str]) -> str:
            return str(self.places.get(found[1]) or self.file(found[1], column))

        usage = measured([re.sub(r"{(\w+)}", place, part) for part in each.command.split()], self.options.limit)
        return f"{usage}; {each.remark(usage.output)}" if each.remark and not usage.status else str(usage)


def main() -> None:
    parser = options_parser("commands", __doc__)
    parser.add_argument("--rows", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--columns", nargs="+", choices=COLUMNS, default=COLUMNS)
    parser.add_argument("--limit", type=int, default=120, metavar="SECONDS", help="for each cell")
    parser.add_argument("--no-window", action="store_true", help="leave out the jobs in the window")
    for name, meaning in (
        ("toy", "a small model"),
        ("transformer", "a full-size encoder"),
        ("decoder", "a decoder with its cache, from Optimum; it has no stand-in"),
        (
            "layered",
            "an export whose node names number its layers, as in /layers.3/; the last two columns grow from it",
        ),
    ):
        parser.add_argument(f"--{name}", type=Path, metavar="MODEL", help=meaning)
    for name, packages in (
        ("netron", "netron and playwright"),
        ("onnxsim", "onnxsim"),
        ("targets", "TensorRT and OpenCV"),
    ):
        parser.add_argument(f"--{name}", type=Path, metavar="PYTHON", help=f"a Python that has {packages}")
    options = parser.parse_args()
    columns = [column for column in options.columns if column != "decoder" or options.decoder]

    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": folder, "XDG_DATA_HOME": folder}
        bench = Bench(options, Path(folder))
        if options.no_window:
            bench.places["window"] = None
        table("job", *columns)
        for each in ROWS:
            if each.job in options.rows and any(bench.can_measure(each, column) for column in columns):
                row(each.title, *(bench.cell(each, column) for column in columns))


if __name__ == "__main__":
    main()
