"""rivals.py NAME MODEL FEEDS OUT: does with another tool what a command of onnxscope does.

Each imports only what it needs, since the whole process is timed. What it prints goes into the table.
"""

import runpy
import sys
import time
from pathlib import Path
from typing import Any

name, model_path, feeds_path, output_path = sys.argv[1:]


def feeds() -> dict[str, Any]:
    import numpy as np

    return dict(np.load(feeds_path))


def symbolic_shape_infer() -> None:
    import onnx
    from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

    SymbolicShapeInference.infer_shapes(onnx.load(model_path), auto_merge=True)


def checker() -> None:
    import onnx

    onnx.checker.check_model(model_path, full_check=True)


def session() -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model_path, options)


def run() -> None:
    session().run(None, feeds())


def decode() -> None:
    """32 greedy steps of a decoder that Optimum exported with its cache."""
    import numpy as np

    decoder = session()
    names = [output.name.replace("present", "past_key_values") for output in decoder.get_outputs()]
    cache = {name: value[:1, :, :0] for name, value in feeds().items() if name in names}
    tokens = [1, 2, 3, 4, 5]
    for step in range(32):
        start = len(tokens) - 1 if step else 0
        new = {
            "input_ids": tokens[start:],
            "position_ids": range(start, len(tokens)),
            "attention_mask": [1] * len(tokens),
        }
        logits, *rest = decoder.run(None, cache | {name: np.array([value]) for name, value in new.items()})
        cache = dict(zip(names[1:], rest, strict=True))
        tokens.append(int(logits[0, -1].argmax()))


def simplify() -> None:
    import onnx
    import onnxsim

    start = time.process_time()
    simple, _ = onnxsim.simplify(onnx.load(model_path))
    onnx.save(simple, output_path)
    nodes = sum(node.op_type != "Constant" for node in simple.graph.node)
    print(f"{nodes:,} nodes, {time.process_time() - start:.2f} s without its imports")


def target() -> None:
    """The script through which onnxscope asks it, called once."""
    script = runpy.run_path(str(Path(__file__).parents[2] / "providers/python/targets" / f"{name}.py"))
    loaded = script["load"](model_path, feeds(), {})
    if "run" in script:
        script["run"](loaded, feeds())


target() if name in ("tensorrt", "opencv") else globals()[name]()
