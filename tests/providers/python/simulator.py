"""A vendor's simulator for the tests. It runs models on ONNX Runtime, and its options say what it refuses, and how.

lacks=A,B        operators that it names as missing
chokes_on=A,B    operators that it refuses without naming a node
crashes_on=A     the same, by aborting
hangs_on=A       the same, by never answering
constant=A       an operator whose second input must be constant
static=1         it refuses a Reshape in a model that has a dynamic axis
"""

from __future__ import annotations

import os
import time
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnx
import onnxruntime


def describe() -> tuple[str, str]:
    return "Simulator", "1.0"


def check(graph: onnx.GraphProto, options: dict[str, str]) -> None:
    constants = {weight.name for weight in graph.initializer}
    constants |= {node.output[0] for node in graph.node if node.op_type == "Constant"}
    axes = [axis for value in graph.input for axis in value.type.tensor_type.shape.dim]
    for node in graph.node:
        faults = {key for key, operators in options.items() if node.op_type in operators.split(",")}
        if "lacks" in faults:
            raise RuntimeError(f"No importer registered for op: {node.op_type}. ")
        if "chokes_on" in faults or ("constant" in faults and node.input[1] not in constants):
            raise RuntimeError("compilation failed")
        if "static" in options and node.op_type == "Reshape" and any(axis.dim_param for axis in axes):
            raise RuntimeError("cannot plan memory")
        if "crashes_on" in faults:
            os.abort()
        if "hangs_on" in faults:
            time.sleep(600)


def load(path: str, feeds: dict[str, Any], options: dict[str, str]) -> Any:
    check(onnx.load(path, load_external_data=False).graph, options)
    return onnxruntime.InferenceSession(path)


def run(session: Any, feeds: dict[str, Any]) -> dict[str, Any]:
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, feeds), strict=True))
