"""TensorRT's parser and builder. It only builds: TensorRT-RTX does that without a GPU."""

from __future__ import annotations

import ctypes
import importlib
import importlib.util
import json
import pathlib
from typing import Any

PACKAGES = ("tensorrt", "tensorrt_rtx", "tensorrt_rtx_bindings")


def preload_libraries_of_plugin() -> None:
    """The bindings have no libraries of their own, but the wheel of ONNX Runtime's plugin has them."""
    plugin = importlib.util.find_spec("onnxruntime_ep_nv_tensorrt_rtx")
    if not plugin or not plugin.origin or importlib.util.find_spec("tensorrt_rtx_libs"):
        return
    for pattern in ("libtensorrt_rtx.so*", "libtensorrt_onnxparser_rtx.so*"):
        for library in sorted(pathlib.Path(plugin.origin).parent.glob(pattern))[-1:]:
            ctypes.CDLL(str(library))


def first_package_that_builds() -> Any:
    problems = []
    for name in filter(importlib.util.find_spec, PACKAGES):
        try:
            if name == "tensorrt_rtx_bindings":
                preload_libraries_of_plugin()
            package = importlib.import_module(name)
            package.Builder(package.Logger(package.Logger.INTERNAL_ERROR))
            return package
        except (ImportError, OSError) as error:
            problems.append(f"{name} does not load: {error}")
        except TypeError:  # How the bindings say that no builder was made.
            problems.append(f"{name} cannot start its builder, for which it needs an NVIDIA GPU and its driver")
    raise RuntimeError("; ".join(problems) or "TensorRT is not installed: pip install tensorrt-rtx, or tensorrt")


trt = first_package_that_builds()
IS_RTX = trt.__name__ != "tensorrt"


class Errors(trt.ILogger):  # type: ignore[name-defined]
    def __init__(self) -> None:
        trt.ILogger.__init__(self)
        self.lines: list[str] = []

    def log(self, severity: Any, message: str) -> None:
        # Without a GPU, every failure is followed by one about the driver.
        if int(severity) <= int(trt.ILogger.Severity.ERROR) and "catchCudaError" not in message:
            self.lines.append(message)


# TensorRT keeps the first logger that it is given.
errors = Errors()
if not IS_RTX:
    trt.init_libnvinfer_plugins(errors, "")


def describe() -> tuple[str, str]:
    return "TensorRT-RTX" if IS_RTX else "TensorRT", trt.__version__


def one_line(text: object) -> str:
    return " ".join(str(text).split())


def profile_for(builder: Any, network: Any, feeds: dict[str, Any], options: dict[str, str]) -> Any:
    """The usual size is the fed one, and so are the others unless the options name them."""
    smallest, largest = (json.loads(options.get(key, "{}")) for key in ("smallest", "largest"))
    profile = builder.create_optimization_profile()
    for tensor in map(network.get_input, range(network.num_inputs)):
        if tensor.name not in feeds:
            continue
        if tensor.is_shape_tensor:
            profile.set_shape_input(tensor.name, *[feeds[tensor.name].ravel().tolist()] * 3)
        elif -1 in tensor.shape:
            usual = feeds[tensor.name].shape
            profile.set_shape(tensor.name, smallest.get(tensor.name, usual), usual, largest.get(tensor.name, usual))
    return profile


def load(path: str, feeds: dict[str, Any], options: dict[str, str]) -> None:
    errors.lines.clear()
    builder = trt.Builder(errors)
    explicit_batch = getattr(trt.NetworkDefinitionCreationFlag, "EXPLICIT_BATCH", None)
    network = builder.create_network(0 if explicit_batch is None else 1 << int(explicit_batch))
    parser = trt.OnnxParser(network, errors)
    if not parser.parse_from_file(path):
        lines = [one_line(parser.get_error(index)) for index in range(parser.num_errors)]
        raise RuntimeError("\n".join(lines) or one_line(" ".join(errors.lines)) or "The parser gave no reason.")
    config = builder.create_builder_config()
    layers = {network.get_layer(index).type for index in range(network.num_layers)}
    if trt.LayerType.DEQUANTIZE in layers and hasattr(trt.BuilderFlag, "INT8"):
        config.set_flag(trt.BuilderFlag.INT8)
    config.add_optimization_profile(profile_for(builder, network, feeds, options))
    if builder.build_serialized_network(network, config) is None:
        raise RuntimeError(one_line(" ".join(errors.lines)) or "The builder gave no reason.")
