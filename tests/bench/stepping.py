"""Stepping as a script would do it: with one session of ONNX Runtime for each node."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper

ort.set_default_logger_severity(4)
Feeds = dict[str, Any]


def feeds_for(path: Path, length: int) -> Feeds:
    """Ones, with a batch of 1 and `length` for every other dynamic axis."""
    graph = onnx.load(path).graph
    weights = {weight.name for weight in graph.initializer}
    feeds = {}
    for value in (value for value in graph.input if value.name not in weights):
        tensor = value.type.tensor_type
        shape = [dim.dim_value or (length if axis else 1) for axis, dim in enumerate(tensor.shape.dim)]
        feeds[value.name] = np.ones(shape, helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    return feeds


def session_per_node(path: Path, feeds: Feeds) -> None:
    model = onnx.load(path)
    values = feeds | {weight.name: onnx.numpy_helper.to_array(weight) for weight in model.graph.initializer}
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1

    def step(node: onnx.NodeProto) -> None:
        given = {name: values[name] for name in node.input if name}
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), None)
            for name, value in given.items()
        ]
        graph = helper.make_graph([node], "node", inputs, [onnx.ValueInfoProto(name=name) for name in node.output])
        alone = helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
        outputs = ort.InferenceSession(alone.SerializeToString(), options).run(None, given)
        values.update(zip(node.output, outputs, strict=True))

    for node in model.graph.node:
        step(node)
