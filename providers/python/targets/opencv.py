"""OpenCV's dnn module, on the CPU."""

from __future__ import annotations

import re
from typing import Any

try:
    import cv2
except ModuleNotFoundError as missing:
    raise RuntimeError("OpenCV is not installed: pip install opencv-python-headless") from missing


def describe() -> tuple[str, str]:
    return "OpenCV", cv2.__version__


def refusal(error: cv2.error) -> RuntimeError:
    """OpenCV's words without its source file, and with a line for each operator that it lacks."""
    text = re.sub(r"^OpenCV\(\S+\) \S+: error: ", "", str(error))
    lacking = re.findall(r"^>[ \t]+(\S+) *$", text.partition("Unsupported operations:")[2], re.MULTILINE)
    lines = [f"Unsupported operations: {operator}" for operator in lacking]
    return RuntimeError("\n".join(lines) or " ".join(text.replace("\n>", "\n").split()))


def load(path: str, feeds: dict[str, Any], options: dict[str, str]) -> Any:
    try:
        network = cv2.dnn.readNetFromONNX(path)
        # It may keep its refusal until it is fed.
        for name, array in feeds.items():
            network.setInput(array, name)
    except cv2.error as error:
        raise refusal(error) from None
    return network


def run(network: Any, feeds: dict[str, Any]) -> dict[str, Any]:
    try:
        for name, array in feeds.items():
            network.setInput(array, name)
        names = network.getUnconnectedOutLayersNames()
        return dict(zip(names, network.forward(names)))
    except cv2.error as error:
        raise refusal(error) from None
