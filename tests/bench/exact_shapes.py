"""Holds the shapes that onnxscope infers against those that ONNX Runtime computes.

Each model runs on the npz files that lie beside it or, with fewer than two of those, on generated feeds of two sizes.
Every output of a node of the main graph is looked at. A shape is exact if all its axes are right in every run, wrong if
one is not, and otherwise unknown. A size that the data decides is read from the first tensor that has it as an axis.
The exit status is 1 if a shape is wrong.
"""

import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort

from measuring import options_parser, report, row, table

FUNCTIONS = {"__builtins__": {}, "min": min, "max": max, "broadcast": lambda *sizes: min(set(sizes) - {1}, default=1)}
VERDICTS = ("exact", "unknown", "wrong")


@dataclass
class Run:
    symbols: dict[str, int]
    shapes: dict[str, tuple[int, ...]]

    def size_of(self, axis: int | str | None) -> int | None:
        """onnxscope writes its sizes as Python expressions, in names of its own making."""
        try:
            return eval(axis, FUNCTIONS, self.symbols) if isinstance(axis, str) else axis
        except NameError:
            return None

    def verdict(self, name: str, inferred: list[Any] | None) -> str:
        if inferred is None:
            return "unknown"
        sizes, real = [self.size_of(axis) for axis in inferred], self.shapes[name]
        if len(sizes) != len(real) or any(size not in (None, true) for size, true in zip(sizes, real, strict=True)):
            return "wrong"
        return "unknown" if None in sizes else "exact"


def symbol_sizes(tensors: dict[str, Any], arrays: dict[str, Any]) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for name, array in arrays.items():
        for axis, size in zip(tensors[name]["shape"] or (), array.shape, strict=False):
            if isinstance(axis, str) and axis.isidentifier():
                sizes.setdefault(axis, size)
    return sizes


def generated_feeds(program: Path, model: Path, scratch: Path) -> list[Path]:
    """At the default sizes, and with each symbol larger for which onnxscope sees no reason against it."""
    small, large = scratch / "small.npz", scratch / "large.npz"
    tensors = report(program, "shapes", model, "--save-feeds", small)["tensors"]
    larger: list[str] = []
    for symbol, size in symbol_sizes(tensors, dict(np.load(small))).items():
        for candidate in (f"--dim={symbol}={size + step}" for step in (3, 1, size)):
            answer = report(program, "shapes", model, *larger, candidate)
            if not answer["conflicts"] and all(each.get("met", True) for each in answer["requirements"]):
                larger.append(candidate)
                break
    report(program, "shapes", model, *larger, "--save-feeds", large)
    return [small, large]


def without_stored_shapes(path: Path) -> onnx.ModelProto:
    model = onnx.load(path)
    del model.graph.value_info[:]
    for output in model.graph.output:
        if output.type.HasField("tensor_type"):
            output.type.tensor_type.ClearField("shape")
    return model


def session_that_shows_all(model: onnx.ModelProto) -> Any:
    del model.graph.output[:]
    for node in model.graph.node:
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in node.output if name)
    settings = ort.SessionOptions()
    settings.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings.intra_op_num_threads = 1
    settings.log_severity_level = 3
    return ort.InferenceSession(model.SerializeToString(), settings)


def verdicts(program: Path, path: Path, scratch: Path) -> Counter[str]:
    """Only of the tensors whose shape differs between the runs, and of any other that is wrong."""
    model, bare = without_stored_shapes(path), scratch / "bare.onnx"
    onnx.save(model, bare)
    tensors = report(program, "shapes", bare)["tensors"]
    files = sorted(path.parent.glob("*.npz"))
    session = session_that_shows_all(model)
    names = [output.name for output in model.graph.output]

    def run_on(file: Path) -> Run:
        feeds = dict(np.load(file))
        values = zip(names, session.run(names, feeds), strict=True)
        arrays = {name: value for name, value in values if isinstance(value, np.ndarray)}
        return Run(symbol_sizes(tensors, feeds | arrays), {name: array.shape for name, array in arrays.items()})

    runs = [run_on(file) for file in (files if len(files) > 1 else generated_feeds(program, bare, scratch))]
    counts: Counter[str] = Counter()
    for name in runs[0].shapes:
        worst = max((run.verdict(name, tensors[name]["shape"]) for run in runs), key=VERDICTS.index)
        if worst == "wrong" or len({run.shapes[name] for run in runs}) > 1:
            counts[worst] += 1
    return counts


def main() -> int:
    parser = options_parser("exact_shapes", __doc__)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL")
    options = parser.parse_args()

    table("model", *VERDICTS)
    total: Counter[str] = Counter()
    for path in options.models:
        with tempfile.TemporaryDirectory() as folder:
            counts = verdicts(options.programs / "onnxscope", path, Path(folder))
        row(str(path), *(f"{counts[verdict]:,}" for verdict in VERDICTS))
        total += counts
    row("all", *(f"{total[verdict]:,}" for verdict in VERDICTS))
    return 1 if total["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
