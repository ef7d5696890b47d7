"""Writes the models and feeds of the examples that have a model.onnxtxt. It needs numpy and onnx.

In the text, an input with a dot in its name is a weight, which gets seeded random values here.
"""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.reference import ReferenceEvaluator

EXAMPLES = Path(__file__).parent
Array = NDArray[Any]


def normal(random: np.random.RandomState, *shape: int) -> Array:
    return np.asarray(random.standard_normal(shape), np.float32)


def weight(random: np.random.RandomState, name: str, shape: list[int]) -> Array:
    """Scaled so that a layer keeps the size of its values."""
    values = normal(random, *shape)
    if name.endswith(("norm.weight", "variance")):
        return 1 + values / 10
    if len(shape) == 1:
        return values / 10
    return values / math.sqrt(math.prod(shape[1:]) if len(shape) == 4 else min(shape))


def write_model(folder: Path, random: np.random.RandomState) -> onnx.ModelProto:
    model = onnx.parser.parse_model((folder / "model.onnxtxt").read_text())
    for declared in [each for each in model.graph.input if "." in each.name]:
        shape = [axis.dim_value for axis in declared.type.tensor_type.shape.dim]
        model.graph.initializer.append(
            onnx.numpy_helper.from_array(weight(random, declared.name, shape), declared.name)
        )
        model.graph.input.remove(declared)
    onnx.save(model, folder / "model.onnx")
    return model


def baked_length(folder: Path, model: onnx.ModelProto, random: np.random.RandomState) -> None:
    """The expected values are those of the program that the model stands for, by module."""
    weights = {each.name: onnx.numpy_helper.to_array(each) for each in model.graph.initializer}
    ids = random.randint(100, size=(2, 9)).astype(np.int64)
    embedding = weights["embedding.weight"][ids]
    encoder = np.tanh(embedding @ weights["encoder.weight"] + weights["encoder.bias"])
    pool = encoder.mean(axis=1)
    logits = pool @ weights["head.weight"] + weights["head.bias"]
    np.savez(folder / "bad.npz", input_ids=ids)
    np.savez(folder / "expected.npz", logits=logits, embedding=embedding, encoder=encoder, pool=pool)


def position_offset(folder: Path, model: onnx.ModelProto, _random: np.random.RandomState) -> None:
    """Also writes the model as a corrected program would export it."""
    positions = next(node for node in model.graph.node if node.name == "/positions/Range")
    positions.input[:2] = ["past_length", "total_length"]
    onnx.save(model, folder / "corrected.onnx")
    empty = np.zeros((1, 0, 16), np.float32)
    np.savez(folder / "bad.npz", input_ids=np.array([[3, 14, 15]], np.int64), past_key=empty, past_value=empty)


def ml_operators(folder: Path, _model: onnx.ModelProto, random: np.random.RandomState) -> None:
    np.savez(folder / "bad.npz", features=normal(random, 2, 4))


def fixed_batch(folder: Path, model: onnx.ModelProto, random: np.random.RandomState) -> None:
    """The expected values are those of three images that are run one by one."""
    images = normal(random, 3, 3, 16, 16)
    evaluator = ReferenceEvaluator(model)
    logits = [evaluator.run(None, {"image": image[None]})[0] for image in images]
    np.savez(folder / "bad.npz", image=images)
    np.savez(folder / "expected.npz", logits=np.concatenate(logits))
    (folder / "samples").mkdir(exist_ok=True)
    for index in range(16):
        np.savez(folder / "samples" / f"{index:02}.npz", image=normal(random, 1, 3, 16, 16))


def main() -> None:
    for write_feeds in (baked_length, position_offset, ml_operators, fixed_batch):
        folder = EXAMPLES / write_feeds.__name__.replace("_", "-")
        random = np.random.RandomState(0)
        write_feeds(folder, write_model(folder, random), random)


if __name__ == "__main__":
    main()
