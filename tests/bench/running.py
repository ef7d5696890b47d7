"""One run of a model on onnxscope's providers, beside ONNX Runtime called from Python.

Each figure is the first run in a new process, without loading, on generated feeds. The three take turns, and the best
turn of each counts, since other programs only ever add time. With no model, it measures convolutions, attention, and
LSTM and GRU layers.
"""

import argparse
import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort

import models
from measuring import options_parser, report, row, table

# Size, batch, steps and directions.
RECURRENT_SIZES = ((64, 1, 400, 1), (256, 1, 100, 1), (128, 4, 50, 2), (256, 16, 20, 1))


def stand_ins() -> Iterator[tuple[str, onnx.ModelProto]]:
    yield "convolutions", models.convolutions()
    yield "attention", models.grown(models.attention_stack(768), 170)
    for operator in ("LSTM", "GRU"):
        for sizes in RECURRENT_SIZES:
            title = "{} of {}, batch {}, {} steps, directions {}".format(operator, *sizes)
            yield title, models.recurrent(operator, *sizes)


def first_run(model: Path, saved: Path, threads: int) -> float:
    settings = ort.SessionOptions()
    settings.intra_op_num_threads = threads
    session, feeds = ort.InferenceSession(model, settings), dict(np.load(saved))
    start = time.perf_counter()
    session.run(None, feeds)
    return time.perf_counter() - start


def measure(title: str, model: Path, options: argparse.Namespace, scratch: Path) -> None:
    program, saved = options.programs / "onnxscope", scratch / "feeds.npz"
    report(program, "shapes", model, "--save-feeds", saved, *(f"--dim={size}" for size in options.dim))

    def direct() -> float:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return process.submit(first_run, model, saved, options.threads).result()

    def run_on(provider: str) -> float:
        arguments = f"--provider {provider} --threads {options.threads} --no-fallback --no-optimizer-check".split()
        return float(report(program, "run", model, "--feed", saved, *arguments)["run_seconds"])

    turns = [(direct(), run_on("onnxruntime"), run_on("eigen")) for _ in range(options.turns)]
    theirs, *ours = map(min, zip(*turns, strict=True))
    row(title, f"{theirs * 1000:.2f} ms", *(f"{each * 1000:.2f} ms ({each / theirs:.2f}×)" for each in ours))


def main() -> None:
    parser = options_parser("running", __doc__)
    parser.add_argument("models", nargs="*", type=Path, metavar="MODEL")
    parser.add_argument("--dim", action="append", default=[], metavar="NAME=SIZE", help="the size of a symbol")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--turns", type=int, default=9)
    options = parser.parse_args()

    table("model", "ONNX Runtime from Python", "`onnxruntime` provider", "`eigen` provider")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for path in options.models:
            measure(str(path), path, options, scratch)
        for title, model in () if options.models else stand_ins():
            onnx.save(model, scratch / "model.onnx")
            measure(title, scratch / "model.onnx", options, scratch)


if __name__ == "__main__":
    main()
