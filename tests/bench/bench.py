"""Measures onnxscope beside its peers and prints the tables of docs/figures.md. Run it with ./dev bench."""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

import growth_fix
import models
import peers

REPEATS = 5
TURNS = 21
TOKENS = 128


def median(measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(REPEATS))


def table(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def node_count(path: Path) -> str:
    return f"{len(onnx.load(path, load_external_data=False).graph.node):,}"


@dataclass
class Bench:
    programs: Path
    scratch: Path
    layered: Path
    convolutional: Path
    transformer: Path
    netron: Path | None
    onnxsim: Path | None

    def process(self, *arguments: str | Path) -> tuple[float, str]:
        """The whole process's seconds, and its peak memory."""
        usage = self.scratch / "usage"
        command = ["time", "-o", usage, "-f", "%M", self.programs / "onnxscope", *arguments]
        seconds = median(lambda: peers.timed(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True)))
        return seconds, f"{int(usage.read_text()) // 1024} MiB"

    def report(self, *arguments: str | Path) -> dict[str, float]:
        result = subprocess.run([self.programs / "onnxscope", *arguments, "--json"], capture_output=True, check=True)
        return dict(json.loads(result.stdout))

    def grown(self, nodes: int) -> Path:
        path = self.scratch / f"grown-{nodes}.onnx"
        if not path.exists():
            onnx.save(models.grown(onnx.load(self.layered), nodes), path)
        return path

    def saved_feeds(self, model: Path, length: int) -> tuple[peers.Feeds, Path]:
        feeds = peers.feeds_for(model, length)
        np.savez(self.scratch / "feeds.npz", **feeds)
        return feeds, self.scratch / "feeds.npz"

    def netron_time(self, model: Path) -> str:
        if self.netron is None:
            return "not measured"
        script = Path(__file__).with_name("netron_time.py")
        return subprocess.run([self.netron, script, model], capture_output=True, text=True).stdout.splitlines()[-1]

    def opening(self) -> None:
        heavy = self.scratch / "heavy.onnx"
        models.save_with_external_weights(onnx.load(self.layered), heavy, 8)
        table("nodes", "start to picture, `--flat`", "peak memory", "Netron")
        for model in (self.layered, heavy, self.grown(10_000), self.grown(100_000)):
            seconds, memory = self.process(model, "--flat", "--screenshot", self.scratch / "window.png")
            name = node_count(model) + (", with 8 GiB of external weights" if model == heavy else "")
            row(name, f"{seconds:.2f} s", memory, "" if model == heavy else self.netron_time(model))
        print(f"\nONNX Runtime loads the first in {median(lambda: peers.runtime_load(self.layered)):.2f} s.")

    def frames(self) -> None:
        output = subprocess.check_output([self.programs / "bench_frames", self.grown(100_000)], text=True)
        figures = dict(line.split() for line in output.splitlines())
        table("frames at 100,000 nodes", "median", "95th percentile", "slowest")
        row(figures["frames"], *(f"{figures[key]} ms" for key in ("median_ms", "p95_ms", "max_ms")))

    def shapes(self) -> None:
        table("nodes", "`shapes --json`, whole process", "symbolic_shape_infer, inference alone", "ratio")
        for model in (self.grown(10_000), self.grown(100_000)):
            ours, theirs = self.process("shapes", model, "--json")[0], peers.symbolic_shape_infer(model)
            row(node_count(model), f"{ours:.2f} s", f"{theirs:.1f} s", f"{theirs / ours:.0f}×")

    def diff(self) -> None:
        table("nodes", "`diff` with a scrambled copy, whole process", "peak memory")
        heavy, other = self.scratch / "heavy.onnx", self.scratch / "other.onnx"
        for model in (self.grown(10_000), self.grown(100_000)):
            onnx.save(models.scrambled(onnx.load(model)), other)
            seconds, memory = self.process("diff", model, other)
            row(node_count(model), f"{seconds:.2f} s", memory)
        for path in (heavy, other):
            models.save_with_external_weights(onnx.load(self.layered), path, 2)
        seconds, memory = self.process("diff", heavy, other)
        row(f"{node_count(heavy)}, not scrambled, with 2 GiB of weights", f"{seconds:.2f} s", memory)

    def simplifying(self) -> None:
        table("model", "nodes", "nodes afterwards", "rewriting", "peak memory", "onnxsim")
        usage = self.scratch / "usage"
        for model in (self.layered, self.transformer, self.grown(10_000), self.grown(100_000)):
            command: list[str | Path] = ["time", "-o", usage, "-f", "%M", self.programs / "bench_simplify", model]
            runs = [list(map(float, subprocess.check_output(command, timeout=300).split())) for _ in range(REPEATS)]
            seconds, before, after = sorted(runs)[REPEATS // 2]
            memory = f"{int(usage.read_text()) // 1024} MiB"
            row(model.name, f"{before:,.0f}", f"{after:,.0f}", f"{seconds:.2f} s", memory, self.onnxsim_result(model))

    def onnxsim_result(self, model: Path) -> str:
        if self.onnxsim is None:
            return "not measured"
        command = [self.onnxsim, Path(__file__).with_name("onnxsim_time.py"), model]
        try:
            return subprocess.run(command, capture_output=True, text=True, timeout=300).stdout.splitlines()[-1]
        except subprocess.TimeoutExpired:
            return "not done in 300 s"

    def stepping(self) -> None:
        feeds, saved = self.saved_feeds(self.layered, 5)
        ours = self.process("run", self.layered, "--step", "--feed", saved)[0]
        theirs = peers.session_per_node(self.layered, feeds)
        table("nodes", "`run --step`, whole process", "one ONNX Runtime session per node", "ratio")
        row(node_count(self.layered), f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}×")

    def loops(self) -> None:
        table("Loop", "10,000 passes", "100,000 passes", "ratio, at most 12")
        for name, make, option in (
            ("appends to a sequence", models.appending_loop, "--step"),
            ("carries a tensor", models.long_loop, "--profile"),
        ):
            figures = []
            for trips in (10_000, 100_000):
                onnx.save(make(trips), self.scratch / "loop.onnx")
                figures.append(self.process("run", self.scratch / "loop.onnx", option))
            cells = (f"{seconds:.2f} s, {memory}" for seconds, memory in figures)
            row(f"{name}, `run {option}`", *cells, f"{figures[1][0] / figures[0][0]:.1f}×")

    def fixing(self) -> None:
        table("`fix --guess`, CPU time", *(f"{count:,}" for count in growth_fix.COUNTS), "ratio")
        for cells in growth_fix.time_rows(self.programs / "onnxscope", self.scratch):
            row(*cells)
        table("model", "peak memory of `fix`", "ratio")
        row(*growth_fix.memory_row(self.programs / "onnxscope", self.scratch))

    def running(self) -> None:
        table("model", "ONNX Runtime, called directly", "Run on `onnxruntime`", "Run on `eigen`")
        for model in (self.convolutional, self.transformer):
            self.running_row(model)

    def running_row(self, model: Path) -> None:
        feeds, saved = self.saved_feeds(model, TOKENS)

        def run_on(provider: str) -> float:
            return self.report("run", model, "--feed", saved, "--provider", provider, "--no-fallback")["run_seconds"]

        # In turns, so that a slow spell of the machine falls on all three.
        turns = [(peers.first_run(model, feeds), run_on("onnxruntime"), run_on("eigen")) for _ in range(TURNS)]
        direct, *ours = map(statistics.median, zip(*turns, strict=True))
        row(model.name, f"{direct * 1000:.0f} ms", *(f"{each * 1000:.0f} ms ({each / direct:.2f}×)" for each in ours))


# Running is first: the memory that the others leave in this process would spare the direct call its page faults.
PARTS = ("running", "opening", "frames", "shapes", "diff", "simplifying", "stepping", "loops", "fixing")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description="Stand-ins replace the models that are not given.")
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--layered", type=Path, help="an export whose node names number its layers, as in /layers.3/")
    parser.add_argument("--convolutional", type=Path, help="a convolutional network")
    parser.add_argument("--transformer", type=Path, help="a full-size transformer")
    parser.add_argument("--netron", type=Path, metavar="PYTHON", help="a Python that has netron and playwright")
    parser.add_argument("--onnxsim", type=Path, metavar="PYTHON", help="a Python that has onnxsim")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)

        def stand_in(name: str, model: onnx.ModelProto) -> Path:
            onnx.save(model, scratch / name)
            return scratch / name

        bench = Bench(
            options.programs,
            scratch,
            options.layered or stand_in("layered.onnx", models.grown(models.attention_stack(64), 8_000)),
            options.convolutional or stand_in("convolutions.onnx", models.convolutions()),
            options.transformer or stand_in("attention.onnx", models.grown(models.attention_stack(768), 170)),
            options.netron,
            options.onnxsim,
        )
        for part in options.only:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
