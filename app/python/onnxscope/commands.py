"""The commands of the program as functions.

Each takes the options of its command as keywords: `provider="openvino"`, `dim={"batch": 2}`, `strict=True`. `timeout`
is in seconds. A fault in the model is a result whose `ok` is false; a job that cannot be done raises `Error`.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import arrays, program
from .jobs import Job
from .results import Comparison, Decoded, Diff, Report, Run, Written
from .workspace import Model, PathLike, Values, Workspace


def check(model: Model, feeds: Values | None = None, **options: Any) -> Report:
    """Diagnoses the model without running it."""
    report = Job(model, feeds, options).run(Report, "check")
    if any(found.code == "refused-by-target" for found in report.diagnostics):
        report._window.append("--run")  # Only then does the window ask the target.
    return report


def run(model: Model, feeds: Values | None = None, **options: Any) -> Run:
    """Runs and diagnoses the model. With no feeds, its inputs are generated."""
    job = Job(model, feeds, options)
    if not job.samples:
        try:
            return _run_with_outputs(job)
        except program.Error as error:
            # The program says so before it builds anything.
            if "only builds models" not in str(error):
                raise
    return job.run(Run, "run", window=["--run"])


def _run_with_outputs(job: Job) -> Run:
    saved = job.workspace.new_path("outputs.npz")
    result = job.run(Run, "run", ["--save", saved], window=["--run"])
    if os.path.exists(saved):
        result.outputs = arrays.load_npz(saved)
    result.text = result.text.replace(f"The run failed, so {saved} was not written\n", "")
    return result


def assert_ok(model: Model, feeds: Values | None = None, *, strict: bool = True, **options: Any) -> None:
    """Runs the model, and raises AssertionError with the diagnosis on an error or, if `strict`, a warning."""
    __tracebackhide__ = True
    result = Job(model, feeds, {"strict": strict, **options}).run(Report, "run")
    if not result.ok:
        raise AssertionError(result.text)


def _write(job: Job, command: str, output: PathLike | None, arguments: Sequence[str] = ()) -> Written:
    path = job.workspace.new_path("model.onnx") if output is None else os.path.abspath(output)
    result = job.run(Written, command, ["-o", path, *arguments])
    if result.json.get("output"):
        result._window[0] = path
    return result


def _expected(workspace: Workspace, expected: Values | Sequence[Any] | None) -> list[str]:
    if arrays.is_array(expected):
        expected = [expected]
    if isinstance(expected, (list, tuple)):
        expected = {f"arr_{index}": value for index, value in enumerate(expected)}
    return [] if expected is None else ["--expected", workspace.npz(expected, "expected.npz")]  # type: ignore[arg-type]


def fix(
    model: Model,
    feeds: Values | None = None,
    *,
    output: PathLike | None = None,
    expected: Values | Sequence[Any] | None = None,
    reference: Any = None,
    args: Any = None,
    kwargs: Mapping[str, Any] | None = None,
    against: Model | None = None,
    samples: PathLike | Iterable[Mapping[str, Any]] | None = None,
    **options: Any,
) -> Written:
    """Applies the certain repairs, and the guesses that `expected` outputs confirm.

    `reference` is the PyTorch module that the model was exported from. It then gives the expected outputs, at a size at
    which the model goes wrong. It is called with `args` and `kwargs`, or else with the feeds.
    """
    if reference is not None:
        from .pytorch.repair import fix_with_reference

        if expected is not None or against is not None or samples is not None:
            raise TypeError("`reference` does not go with `expected`, `against` or `samples`")
        return fix_with_reference(reference, model, feeds, args, kwargs, output, options)
    job = Job(model, feeds, {"samples": samples, **options})
    arguments = _expected(job.workspace, expected)
    if against is not None:
        arguments += ["--against", job.workspace.model(against, "float.onnx")]
    return _write(job, "fix", output, arguments)


def simplify(model: Model, feeds: Values | None = None, *, output: PathLike | None = None, **options: Any) -> Written:
    """Makes a model that computes the same with fewer nodes, and checks that by running both."""
    return _write(Job(model, feeds, options), "simplify", output)


def convert(
    model: Model,
    to: str,
    samples: PathLike | Iterable[Mapping[str, Any]] | None = None,
    *,
    output: PathLike | None = None,
    **options: Any,
) -> Written:
    """Converts to "float16" or "int8", and measures the result on the samples."""
    return _write(Job(model, None, {"samples": samples, **options}), "convert", output, ["--to", to])


def compare(
    model: Model,
    against: Model | None = None,
    feeds: Values | None = None,
    *,
    expected: Values | Sequence[Any] | None = None,
    samples: PathLike | Iterable[Mapping[str, Any]] | None = None,
    **options: Any,
) -> Comparison:
    """Finds where the model's run parts from that of another model, from expected arrays, or from a second opinion."""
    job = Job(model, feeds, {"samples": samples, **options})
    reference = _expected(job.workspace, expected)
    if against is not None:
        reference += ["--against", job.workspace.model(against, "other.onnx")]
    return job.run(Comparison, "compare", reference, window=reference)


def decode(model: Model, feeds: Values | None = None, *, encoder: Model | None = None, **options: Any) -> Decoded:
    """Runs a decoder for `tokens` steps from the feeds or from `text`, and diagnoses the step that goes wrong."""
    job = Job(model, feeds, options)
    arguments = [] if encoder is None else ["--encoder", job.workspace.model(encoder, "encoder.onnx")]
    return job.run(Decoded, "decode", arguments)


def diff(old: Model, new: Model, **options: Any) -> Diff:
    """Lists what differs between two models, whatever their names and order. `ok` says that nothing does."""
    job = Job(old, None, options)
    return job.run(Diff, "diff", [job.workspace.model(new, "new.onnx")])


def view(model: Model, feeds: Values | None = None, **options: Any) -> None:
    """Opens the window on the model, and returns at once. Python waits for it to be closed before it exits."""
    job = Job(model, feeds, options)
    program.open_window(job.arguments(), job.workspace)
