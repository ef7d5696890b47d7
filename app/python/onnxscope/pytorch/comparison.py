"""Compares a model with the PyTorch module that it was exported from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..jobs import Job
from ..results import Comparison, Report
from ..workspace import Model, Workspace

if TYPE_CHECKING:
    from .reference import Reference
    from .sizes import Trial


@dataclass(repr=False, eq=False)
class TorchComparison(Comparison):
    """The first comparison that differs, or else the one at the given sizes."""

    sizes: dict[str, int] = field(default_factory=dict)
    """The axes that were changed to find the difference."""


def compare_torch(
    module: Any,
    model: Model,
    args: Any = None,
    kwargs: Mapping[str, Any] | None = None,
    *,
    other_sizes: bool = True,
    **options: Any,
) -> TorchComparison:
    """Finds the first submodule whose output the model does not reproduce, and whether it makes the error.

    The module is called with `args` and `kwargs`, or with generated inputs. If the two agree, a larger size, a
    smaller one and 1 are tried along each dynamic axis.
    """
    from .reference import Interface, Reference
    from .sizes import Sizes

    held = HeldModel(model)
    reference = Reference(module, Interface.of(held.path, options))
    sizes = Sizes(reference, reference.call_of(args, kwargs, None, held.path))
    as_given = compare_trial(reference, held, sizes.as_given(), options)
    if not as_given.ok or not other_sizes:
        return as_given
    agreed: list[str] = []
    refused: list[str] = []
    for symbol in sizes.given:
        count = len(agreed)
        for trial in sizes.along(symbol):
            result = compare_trial(reference, held, trial, options)
            if not result.ok:
                result.text = f"They agree at the given sizes, but not at {trial}.\n{result.text}"
                return result
            agreed.append(str(trial))
        if len(agreed) == count:
            refused.append(symbol)
    if agreed:
        as_given.text += f"\nThey also agree at {'; '.join(agreed)}."
    if refused:
        as_given.text += f"\nThe module took no other size of {' or '.join(refused)}, so that was not compared."
    return as_given


class HeldModel:
    """A model that is written once, and stays for as long as a result refers to it."""

    def __init__(self, model: Model) -> None:
        self._workspace = Workspace()
        self.path = self._workspace.model(model)

    def __fspath__(self) -> str:
        return self.path


def compare_trial(reference: Reference, model: HeldModel, trial: Trial, options: Mapping[str, Any]) -> TorchComparison:
    """The submodules are saved only if the outputs differ."""
    from .capture import save_modules

    job = Job(model, reference.feeds_of(trial.call), options)
    expected = ["--expected", job.workspace.npz(trial.outputs, "PyTorch.npz")]
    result = job.run(TorchComparison, "compare", expected, window=expected)
    if result.json["actual"]["failure"]:
        shared = {key: value for key, value in options.items() if key != "tolerance"}
        diagnosis = Job(model, reference.feeds_of(trial.call), shared).run(Report, "run")
        result.text = f"The module runs, but the model fails.\n{diagnosis.text}"
        result._window = [*job.window_arguments(), "--run"]
    elif not result.ok:
        save_modules(reference, trial.call, expected[1])
        result = job.run(TorchComparison, "compare", expected, window=expected)
    remarks = trial.remarks + ([] if result.ok else reference.order_remarks())
    result.text = "\n".join([*remarks, result.text.replace("PyTorch.npz", "PyTorch")])
    result.sizes = trial.sizes
    return result
