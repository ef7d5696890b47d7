"""Puts a guessed repair to the test of the module that the model was exported from."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any

from .. import commands, program
from ..results import Written
from ..workspace import Model, PathLike, Values
from .comparison import HeldModel, compare_torch, compare_trial
from .reference import Interface, Reference
from .sizes import Sizes


def fix_with_reference(
    module: Any,
    model: Model,
    feeds: Values | None,
    args: Any,
    kwargs: Mapping[str, Any] | None,
    output: PathLike | None,
    options: Mapping[str, Any],
) -> Written:
    """Nothing is written to `output` unless the repaired model agrees with the module at every size that is tried."""
    # The program guards the files that a model reads, but is shown only the repaired one when it writes `output`.
    if output is not None and os.path.exists(output) and not os.fspath(output).lower().endswith(".onnx"):
        raise program.Error(f"{os.fspath(output)} exists and is not named as a model, so it is not replaced")
    held = HeldModel(model)
    reference = Reference(module, Interface.of(held.path, options))
    call = reference.call_of(args, kwargs, feeds, held.path)
    sizes = Sizes(reference, call)
    shared = {key: value for key, value in options.items() if key != "guess"}
    trial = sizes.as_given()
    if compare_trial(reference, held, trial, shared).ok:
        trial = sizes.all_larger() or trial
    result = commands.fix(held, reference.feeds_of(trial.call), expected=trial.outputs, **options)
    if not result.ok:
        return result
    comparison = compare_torch(module, result, call.args, call.kwargs, **shared)
    if not comparison.ok:
        applied = "; ".join(repair["title"] for repair in result.json["applied"]) or "none was found"
        result.text = (
            f"Wrote nothing: the model differs from the module even after its repairs ({applied}).\n{comparison}"
        )
        result.ok = False
        result.json["output"] = None
        return result
    if output is not None:
        _save_as(result, os.path.abspath(output))
    result.text += f"\nThe module gave the expected outputs, at {trial}. Against it:\n{comparison}"
    return result


def _save_as(result: Written, path: str) -> None:
    """`edit` with no edit copies a model with its external data, and only corrects stored shapes that are untrue."""
    temporary = os.fspath(result)
    copy = json.loads(program.call(["edit", temporary, "-o", path, "--json"]).stdout)
    result.json["changes"] += copy["changes"]
    result.json["output"] = path
    result.json["summary"] = result.json["summary"].replace(temporary, path)
    result.text = result.text.replace(temporary, path)
    result._window[0] = path
