"""The time of compare, reduce and run --step beside their rivals. Stand-ins replace the models that are not given.

Each figure is the time of a whole command by the clock, so the machine should be idle.
"""

import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

import models
import stepping
from measuring import options_parser, row, table

MOST_SECONDS = 1800
SEQUENCE = 7
PARTS = ("compare", "reduce", "step", "openvino")

SAVE_FOR_POLYGRAPHY = """
import sys, numpy
from polygraphy.json import save_json
save_json([dict(numpy.load(sys.argv[1]))], sys.argv[2])
"""


def with_nan_halfway(model: onnx.ModelProto) -> onnx.ModelProto:
    """Makes NaN halfway through the model, as the root of a negated variance, or else of a negated sum."""
    nodes = model.graph.node
    sums = {node.output[0]: place for place, node in enumerate(nodes) if node.op_type == "Add"}
    roots = [place for place, node in enumerate(nodes) if node.op_type == "Sqrt" and node.input[0] in sums]
    if roots:
        place = roots[len(roots) // 2]
        nodes.insert(place, onnx.helper.make_node("Neg", nodes[place].input, ["negated"], "Neg"))
        nodes[place + 1].input[0] = "negated"
    else:
        name, place = list(sums.items())[len(sums) // 2]
        nodes[place].output[0] = "sum"
        nodes.insert(place + 1, onnx.helper.make_node("Neg", ["sum"], ["negated"], "Neg"))
        nodes.insert(place + 2, onnx.helper.make_node("Sqrt", ["negated"], [name], "Sqrt"))
    return model


def print_row(command: str, ours: float, rival: str, theirs: float | None) -> None:
    if theirs is None:
        return row(command, f"{ours:.2f} s", rival, "not measured", "")
    ratio = f"{theirs / ours:.1f} times as fast" if ours < theirs else f"{ours / theirs:.1f} times as long"
    row(command, f"{ours:.2f} s", rival, f"{theirs:.2f} s", ratio)


@dataclass
class Investigations:
    programs: Path
    scratch: Path
    layered: Path
    convolutional: Path
    polygraphy: Path | None
    repeats: int

    def seconds(self, *command: str | Path) -> float:
        before = time.perf_counter()
        subprocess.run(command, cwd=self.scratch, capture_output=True, check=True, timeout=MOST_SECONDS)
        return time.perf_counter() - before

    def onnxscope(self, *arguments: str | Path) -> float:
        return statistics.median(self.seconds(self.programs / "onnxscope", *arguments) for _ in range(self.repeats))

    def save_feeds(self, given: Path | None) -> None:
        feeds = dict(np.load(given)) if given else stepping.feeds_for(self.layered, SEQUENCE)
        np.savez(self.scratch / "feeds.npz", **feeds)
        if self.polygraphy:
            self.seconds(self.polygraphy, "-c", SAVE_FOR_POLYGRAPHY, "feeds.npz", "feeds.json")

    def polygraphy_command(self, *arguments: str | Path) -> list[str | Path]:
        assert self.polygraphy
        return [self.polygraphy, self.polygraphy.with_name("polygraphy"), *arguments, "--load-inputs", "feeds.json"]

    def compare(self) -> None:
        theirs = None
        if self.polygraphy:
            runners = ("--onnxrt", "--onnxrt", "--onnx-outputs", "mark", "all")
            theirs = self.seconds(*self.polygraphy_command("run", self.layered, *runners))
        ours = self.onnxscope("compare", self.layered, "--feed", "feeds.npz")
        print_row("`compare`", ours, "`polygraphy run --onnx-outputs mark all`, two runners", theirs)

    def reduce(self) -> None:
        onnx.save(with_nan_halfway(onnx.load(self.layered)), self.scratch / "nan.onnx")
        theirs = None
        if self.polygraphy:
            search = self.polygraphy_command("debug", "reduce", "nan.onnx", "-o", "theirs.onnx", "--mode", "bisect")
            check = self.polygraphy_command("run", "polygraphy_debug.onnx", "--onnxrt", "--validate")
            theirs = self.seconds(*search, "--check", *check)
        ours = self.onnxscope("reduce", "nan.onnx", "--feed", "feeds.npz", "-o", "ours.onnx")
        print_row("`reduce` of a NaN", ours, "`polygraphy debug reduce --mode bisect`", theirs)

    def step(self) -> None:
        feeds = dict(np.load(self.scratch / "feeds.npz"))
        before = time.perf_counter()
        stepping.session_per_node(self.layered, feeds)
        theirs = time.perf_counter() - before
        ours = self.onnxscope("run", self.layered, "--step", "--feed", "feeds.npz")
        print_row("`run --step`", ours, "an ONNX Runtime session for each node, from Python", theirs)

    def openvino(self) -> None:
        once = self.onnxscope("run", self.convolutional, "--provider", "openvino")
        ours = self.onnxscope("compare", self.convolutional, "--provider", "onnxruntime", "--provider", "openvino")
        print_row("`compare` of ONNX Runtime and OpenVINO", ours, "`run --provider openvino`", once)


def main() -> None:
    parser = options_parser("investigating", __doc__)
    parser.add_argument("--layered", type=Path, help="a transformer of many nodes")
    parser.add_argument("--feed", type=Path, help="an .npz for it; without one it is fed ones")
    parser.add_argument("--convolutional", type=Path, help="a full-size network to compare on OpenVINO")
    parser.add_argument(
        "--polygraphy", type=Path, metavar="PYTHON", help="a Python with polygraphy, onnx-graphsurgeon and onnxruntime"
    )
    parser.add_argument("--repeats", type=int, default=5, help="of onnxscope's commands; each rival runs once")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if not options.layered:
            onnx.save(models.grown(models.attention_stack(64), 8_000), scratch / "layered.onnx")
        if not options.convolutional:
            onnx.save(models.convolutions(), scratch / "convolutions.onnx")
        investigations = Investigations(
            options.programs.absolute(),
            scratch,
            (options.layered or scratch / "layered.onnx").absolute(),
            (options.convolutional or scratch / "convolutions.onnx").absolute(),
            options.polygraphy and options.polygraphy.absolute(),
            options.repeats,
        )
        investigations.save_feeds(options.feed)
        table("command", "onnxscope", "against", "its time", "ratio")
        for part in options.only:
            getattr(investigations, part)()


if __name__ == "__main__":
    main()
