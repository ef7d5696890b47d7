"""Models for the benchmarks: stand-ins for real exports, and ways to make any layered export larger."""

import re
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper, parser

LAYER_NUMBER = re.compile(r"\.(\d+)/")

ATTENTION = """
    ["{p}norm"] "{p}n" = LayerNormalization({x}, gain)
    ["{p}attention/Shape"] "{p}dims" = Shape<end = 2>("{p}n")
    ["{p}attention/Concat"] "{p}split" = Concat<axis = 0>("{p}dims", heads)
    ["{p}attention/project"] "{p}m" = MatMul("{p}n", weight)
    ["{p}attention/Reshape"] "{p}h" = Reshape("{p}m", "{p}split")
    ["{p}attention/query"] "{p}q" = Transpose<perm = [0, 2, 1, 3]>("{p}h")
    ["{p}attention/key"] "{p}k" = Transpose<perm = [0, 2, 3, 1]>("{p}h")
    ["{p}attention/scores"] "{p}s" = MatMul("{p}q", "{p}k")
    ["{p}attention/Softmax"] "{p}w" = Softmax("{p}s")
    ["{p}attention/mix"] "{p}v" = MatMul("{p}w", "{p}q")
    ["{p}attention/Transpose"] "{p}t" = Transpose<perm = [0, 2, 1, 3]>("{p}v")
    ["{p}attention/Shape_1"] "{p}whole" = Shape("{p}n")
    ["{p}attention/Reshape_1"] "{p}a" = Reshape("{p}t", "{p}whole")
    ["{p}Add"] "{p}out" = Add({x}, "{p}a")
"""


def with_weights(text: str, shapes: dict[str, tuple[int, ...]]) -> onnx.ModelProto:
    model = parser.parse_model('<ir_version: 10, opset_import: ["": 20]>' + text)
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        model.graph.initializer.append(numpy_helper.from_array(random.normal(0, 0.05, shape).astype("float32"), name))
    return model


def attention_stack(width: int) -> onnx.ModelProto:
    """Two layers of self-attention, with an exporter's shape arithmetic."""
    layers = ATTENTION.format(p="/layers.0/", x="x") + ATTENTION.format(p="/layers.1/", x='"/layers.0/out"')
    return with_weights(
        f"stack (float[batch, sequence, {width}] x) => (float[batch, sequence, {width}] y)"
        f'<int64[2] heads = {{4, {width // 4}}}> {{ {layers} ["/head"] y = Identity("/layers.1/out") }}',
        {"gain": (width,), "weight": (width, width)},
    )


def convolutions() -> onnx.ModelProto:
    body = "".join(f"c{i} = Conv<pads = [1, 1, 1, 1]>(x{i}, kernel) x{i + 1} = Relu(c{i}) " for i in range(12))
    return with_weights(
        f"net (float[1, 64, 128, 128] x0) => (float[1, 64, 128, 128] x12) {{ {body} }}", {"kernel": (64, 64, 3, 3)}
    )


def recurrent(operator: str, size: int, batch: int, steps: int, directions: int = 1) -> onnx.ModelProto:
    """One LSTM or GRU layer, as PyTorch exports it."""
    width = size * (4 if operator == "LSTM" else 3)
    attributes = f'hidden_size = {size}, direction = "{"forward" if directions == 1 else "bidirectional"}"'
    if operator == "GRU":
        attributes += ", linear_before_reset = 1"
    return with_weights(
        f"layer (float[{steps}, {batch}, {size}] x) => (float[{steps}, {directions}, {batch}, {size}] y)"
        f"{{ y = {operator}<{attributes}>(x, w, r, b) }}",
        {"w": (directions, width, size), "r": (directions, width, size), "b": (directions, 2 * width)},
    )


def appending_loop(trips: int) -> onnx.ModelProto:
    """A Loop that adds an item to a sequence in each pass."""
    return with_weights(
        f"""appending (float[1, 8] x) => (float[n, 8] y) <int64 trips = {{{trips}}}> {{
          empty = SequenceEmpty()
          items = Loop(trips, "", empty) <body = pass (int64 i, bool go, seq(float[1, 8]) before)
              => (bool again, seq(float[1, 8]) after) {{ again = Identity(go) after = SequenceInsert(before, x) }}>
          y = ConcatFromSequence<axis = 0>(items)
        }}""",
        {},
    )


def long_loop(trips: int) -> onnx.ModelProto:
    """A Loop that carries one small tensor."""
    return with_weights(
        f"""looping (float[1, 8] x) => (float[1, 8] y) <int64 trips = {{{trips}}}> {{
          y = Loop(trips, "", x) <body = pass (int64 i, bool go, float[1, 8] before)
              => (bool again, float[1, 8] after) {{ again = Identity(go) t = Tanh(before) after = Add(t, x) }}>
        }}""",
        {},
    )


def grown(model: onnx.ModelProto, node_count: int) -> onnx.ModelProto:
    """Repeats the last of the model's numbered layers until it has at least that many nodes."""
    nodes = list(model.graph.node)
    numbers = [int(found.group(1)) if (found := LAYER_NUMBER.search(node.name)) else -1 for node in nodes]
    last = max(numbers)
    layer = [node for node, number in zip(nodes, numbers, strict=True) if number == last]
    end = len(numbers) - numbers[::-1].index(last)
    made = {name for node in layer for name in node.output}
    result = layer[-1].output[0]
    source = result.replace(f".{last}/", f".{last - 1}/")

    copies: list[onnx.NodeProto] = []
    previous, number = result, last
    while len(nodes) + len(copies) < node_count:
        number += 1
        names = {name: name.replace(f".{last}/", f".{number}/") for name in made} | {source: previous}
        for node in layer:
            copy = helper.make_node(
                node.op_type,
                [names.get(name, name) for name in node.input],
                [names[name] for name in node.output],
                node.name.replace(f".{last}/", f".{number}/"),
            )
            copy.attribute.extend(node.attribute)
            copies.append(copy)
        previous = names[result]

    larger = onnx.ModelProto()
    larger.CopyFrom(model)
    del larger.graph.node[end:]
    larger.graph.node.extend(copies + nodes[end:])
    for node in larger.graph.node[end + len(copies) :]:
        node.input[:] = [previous if name == result else name for name in node.input]
    return larger


def scrambled(model: onnx.ModelProto) -> onnx.ModelProto:
    """The same graph, with its nodes in another order, and other names for all but the inputs and outputs."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    graph = copy.graph
    names = {port.name: port.name for port in (*graph.input, *graph.output)} | {"": ""}

    def renamed(name: str) -> str:
        return names.setdefault(name, f"t{len(names)}")

    del graph.node[:], graph.value_info[:]
    order = np.random.default_rng(0).permutation(len(model.graph.node))
    graph.node.extend(model.graph.node[int(index)] for index in order)
    for index, node in enumerate(graph.node):
        node.name = f"n{index}"
        node.input[:] = [renamed(name) for name in node.input]
        node.output[:] = [renamed(name) for name in node.output]
    for weight in graph.initializer:
        weight.name = renamed(weight.name)
    return copy


def misspelled(model: onnx.ModelProto) -> onnx.ModelProto:
    """The node that gives the first output reads a name in the wrong case."""
    node = next(node for node in model.graph.node if model.graph.output[0].name in node.output)
    node.input[0] = node.input[0].swapcase()
    return model


def with_nan(model: onnx.ModelProto) -> onnx.ModelProto:
    """A further output divides 0 by 0, after all that computes the first."""
    first = model.graph.output[0]
    model.graph.node.append(helper.make_node("Sub", [first.name, first.name], ["nothing"]))
    model.graph.node.append(helper.make_node("Div", ["nothing", "nothing"], ["undefined"]))
    model.graph.output.append(onnx.ValueInfoProto(name="undefined", type=first.type))
    return model


def save_with_external_weights(model: onnx.ModelProto, path: Path, gibibytes: int) -> None:
    """Adds weights that lie in a sparse file beside the model, each summed into an output."""
    data = path.with_suffix(".data")
    with data.open("wb") as file:
        file.truncate(gibibytes << 30)
    heavy = onnx.ModelProto()
    heavy.CopyFrom(model)
    for index in range(gibibytes):
        weight = heavy.graph.initializer.add(name=f"ballast{index}", data_type=onnx.TensorProto.FLOAT, dims=[1 << 28])
        weight.data_location = onnx.TensorProto.EXTERNAL
        weight.external_data.add(key="location", value=data.name)
        weight.external_data.add(key="offset", value=str(index << 30))
        weight.external_data.add(key="length", value=str(1 << 30))
        heavy.graph.node.append(helper.make_node("ReduceSum", [weight.name], [f"sum{index}"]))
        heavy.graph.output.append(helper.make_tensor_value_info(f"sum{index}", onnx.TensorProto.FLOAT, [1]))
    path.write_bytes(heavy.SerializeToString())
