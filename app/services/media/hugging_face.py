"""Calls Hugging Face's tokenizers and feature extractors for onnxscope, in the user's Python.

The request comes on descriptor 4 and the reply goes to descriptor 3. Each is a line of JSON, and then raw arrays.
Only JSON is read from the model's folder, and no class is looked up anywhere but in transformers itself.
"""

from __future__ import annotations

import importlib
import json
import os
import signal
import sys
from typing import Any

Message = tuple[dict[str, Any], bytes]


def package(name: str, purpose: str) -> Any:  # noqa: ANN401
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        sys.exit(
            f"{purpose} needs the Python package {name}. Install it with {sys.executable} -m pip install {name}, "
            "or name another Python with --python or in Tools > Python"
        )


def tokenizer(path: str) -> Any:  # noqa: ANN401
    loaded = package("tokenizers", "Text").Tokenizer.from_file(path)
    loaded.no_padding()
    loaded.no_truncation()
    return loaded


def tokenize(request: dict[str, Any], _: bytes) -> Message:
    return {"tokens": tokenizer(request["file"]).encode(request["text"]).ids}, b""


def spell(request: dict[str, Any], _: bytes) -> Message:
    loaded = tokenizer(request["file"])

    def piece(token: int) -> str:
        text: str = loaded.decode([token], skip_special_tokens=False)
        # One token can be a part of a character, or a space that decoding strips.
        return text if text and "\ufffd" not in text else loaded.id_to_token(token) or ""

    return {"texts": loaded.decode_batch(request["texts"]), "pieces": [piece(t) for t in request["tokens"]]}, b""


def extract(request: dict[str, Any], samples: bytes) -> Message:
    # The extractors need only numpy, and importing a framework takes seconds.
    os.environ.update(USE_TORCH="0", USE_TF="0", USE_FLAX="0", TRANSFORMERS_VERBOSITY="error")
    transformers = package("transformers", "Making features of sound")
    numpy = package("numpy", "Making features of sound")
    with open(request["file"], encoding="utf-8-sig") as file:
        settings = json.load(file)
    name = str(settings["feature_extractor_type"])
    kind = getattr(transformers, name, None) if name.isidentifier() and name.endswith("FeatureExtractor") else None
    if not isinstance(kind, type) or not issubclass(kind, transformers.SequenceFeatureExtractor):
        sys.exit(f"transformers {transformers.__version__} has no {name}, and code that comes with a model is not run")
    settings.pop("auto_map", None)
    features = kind.from_dict(settings)(  # type: ignore[attr-defined]
        numpy.frombuffer(samples, numpy.float32), sampling_rate=settings["sampling_rate"], return_tensors="np"
    )
    arrays = {key: numpy.ascontiguousarray(value) for key, value in features.items()}
    described = [{"name": key, "type": array.dtype.name, "shape": array.shape} for key, array in arrays.items()]
    return {"arrays": described}, b"".join(array.tobytes() for array in arrays.values())


def main() -> None:
    with os.fdopen(4, "rb") as source:
        request = json.loads(source.readline())
        arrays = source.read()
    # In case onnxscope is killed before it can end this process.
    signal.alarm(request["most_seconds"] + 1)
    try:
        reply, arrays = {"tokenize": tokenize, "spell": spell, "extract": extract}[request["job"]](request, arrays)
    except Exception as error:  # tokenizers raises nothing more specific.
        sys.exit(f"{request['file']} cannot be used: {' '.join(str(error).split())}")
    with os.fdopen(3, "wb") as target:
        target.write(json.dumps(reply).encode() + b"\n" + arrays)


if __name__ == "__main__":
    main()
