import os
import pathlib
import subprocess
import sys
import textwrap

import onnx
import pytest

TABLE = """
<ir_version: 9, opset_import: ["" : 18]>
table (float[batch, length] x) => (float[batch, length] y) <float[4] positions = {0, 1, 2, 3}> {
  [add] y = Add(x, positions)
}
"""

DOUBLE = """
<ir_version: 9, opset_import: ["" : 18]>
double (float[batch, 2] file) => (float[batch, 2] y) {
  same = Identity(file)
  [add] y = Add(same, same)
}
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))


@pytest.fixture
def examples():
    return pathlib.Path(__file__).parents[4] / "resources" / "examples"


@pytest.fixture
def table():
    """Fails unless the length is 4 or 1."""
    onnx.save(onnx.parser.parse_model(TABLE), "table.onnx")
    return onnx.parser.parse_model(TABLE)


@pytest.fixture
def double():
    onnx.save(onnx.parser.parse_model(DOUBLE), "double.onnx")
    return onnx.parser.parse_model(DOUBLE)


@pytest.fixture
def both_ways():
    """Runs a script plainly and under onnxscope."""

    def run(source, *arguments, start=("script.py",)):
        pathlib.Path("script.py").write_text(textwrap.dedent(source))
        return [
            subprocess.run(
                [sys.executable, *prefix, *start, *map(os.fspath, arguments)],
                capture_output=True,
                text=True,
                timeout=120,
            )
            for prefix in ([], ["-m", "onnxscope"])
        ]

    return run
