import gc
import os
import pathlib

import numpy as np
import onnx
import onnxruntime as ort
import pytest

import onnxscope

BAD = {"x": np.ones((2, 7), np.float32)}
SIMULATOR = pathlib.Path(__file__).parents[3] / "providers" / "python" / "simulator.py"


def test_check_gives_typed_diagnostics_and_prints_as_the_command(table):
    report = onnxscope.check(table, BAD)
    assert not report.ok
    assert (report.diagnostics[0].severity, report.diagnostics[0].node) == ("error", "add")
    assert report.diagnostics[0].message in str(report)
    assert onnxscope.check("table.onnx", dim={"length": 4}).ok


def test_run_gives_the_outputs_and_takes_lists(double):
    result = onnxscope.run(double, {"file": [[1, 2.5]]}, provider="eigen")
    assert result.outputs["y"].tolist() == [[2, 5]]
    assert result.json["provider"] == "eigen"
    assert onnxscope.run(double, shape={"file": (5, 2)}).outputs["y"].shape == (5, 2)


def test_fix_gives_a_model_that_the_runtime_takes(examples):
    feeds = dict(np.load(examples / "shared-symbol" / "bad.npz"))
    fixed = onnxscope.fix(examples / "shared-symbol" / "model.onnx", feeds)
    outputs = ort.InferenceSession(fixed).run(None, feeds)
    expected = np.load(examples / "shared-symbol" / "expected.npz")
    np.testing.assert_allclose(outputs[0], expected[fixed.model.graph.output[0].name], atol=1e-4)


def test_a_result_without_a_model_is_no_path(table):
    result = onnxscope.fix(table, BAD, output="fixed.onnx")
    assert not result.ok and not os.path.exists("fixed.onnx")
    with pytest.raises(onnxscope.Error, match="no model was written"):
        os.fspath(result)


def test_simplify_diff_and_compare_take_each_others_results(double):
    assert [change["kind"] for change in onnxscope.diff(double, onnxscope.simplify(double)).changes].count(
        "removed"
    ) == 1
    assert onnxscope.compare(onnxscope.simplify(double), double).ok
    other = onnx.ModelProto.FromString(double.SerializeToString())
    other.graph.node[1].op_type = "Mul"
    assert onnxscope.compare(other, double).node == "add"
    feeds = {"file": np.array([[1, 2]], np.float32)}
    assert onnxscope.compare(double, feeds=feeds, expected=feeds["file"] * 2).ok
    assert not onnxscope.compare(double, feeds=feeds, expected=[feeds["file"] * 3]).ok


def test_files_go_with_their_result(double):
    result = onnxscope.simplify(double)
    path = os.fspath(result)
    assert os.path.exists(path)
    del result
    gc.collect()
    assert not os.path.exists(path)


def test_assert_ok(double, table):
    onnxscope.assert_ok(double)
    with pytest.raises(AssertionError, match="positions"):
        onnxscope.assert_ok(table, BAD)


def test_errors_name_their_cause(double, monkeypatch):
    with pytest.raises(onnxscope.Error, match="absent.onnx"):
        onnxscope.check("absent.onnx")
    with pytest.raises(onnxscope.Error, match="--no-such-option"):
        onnxscope.check(double, no_such_option=True)
    with pytest.raises(TypeError, match="not a int"):
        onnxscope.check(3)
    with pytest.raises(TypeError, match="dict of arrays"):
        onnxscope.run(double, np.ones(2))
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(onnxscope.Error, match="no display"):
        onnxscope.view(double)


def test_a_notebook_gets_the_graph_and_no_markup_from_the_model(table):
    table.graph.node[0].name = "<script>alert(1)</script>"
    page = onnxscope.run(table, BAD)._repr_html_()
    assert "data:image/png" in page and "&lt;script&gt;" in page and "<script>" not in page
    assert "data:image/svg+xml" in onnxscope.check(table, dim={"length": 4})._repr_html_()


def test_convert_takes_samples(double):
    samples = [{"file": np.full((3, 2), value, np.float32)} for value in (1, 2, 3, 4)]
    converted = onnxscope.convert(double, "float16", samples)
    assert converted.ok
    assert onnxscope.run(converted, samples[1]).outputs["y"].tolist() == [[4, 4]] * 3


def test_decode_gives_the_tokens():
    counter = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["" : 18]>
        counter (int64[batch, length] input_ids) => (float[batch, length, 3] logits)
          <float[3, 3] next = {0, 1, 0, 0, 0, 1, 1, 0, 0}> { logits = Gather(next, input_ids) }""")
    assert onnxscope.decode(counter, {"input_ids": [[0]]}, tokens=4).tokens == [[1, 2, 0, 1]]


def test_run_takes_samples_and_names_the_one_that_fails(table):
    good = {"x": np.ones((2, 4), np.float32)}
    assert onnxscope.run(table, samples=[good, good]).ok
    result = onnxscope.run(table, samples=[good, BAD])
    assert not result.ok and result.json["sample"] == "000002.npz"


def test_a_script_is_a_provider_for_check_run_and_fix():
    model = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["" : 20]>
        gelus (float[n, 4] x) => (float[n, 4] y) { [first] a = Gelu(x)  [second] y = Gelu(a) }""")
    target = {"provider": SIMULATOR, "provider_option": {"lacks": "Gelu"}}
    refusal = onnxscope.check(model, **target).diagnostics[0]
    assert (refusal.code, refusal.node, refusal.alike) == ("refused-by-target", "first", ["second"])
    fixed = onnxscope.fix(model, **target)
    assert onnxscope.run(fixed, {"x": [[0, 0, 0, 0]]}, **target).outputs["y"].tolist() == [[0, 0, 0, 0]]


def test_a_provider_that_only_builds_gives_no_outputs(double):
    script = 'def describe(): return "Builder", "1"\ndef load(path, feeds, options): return path\n'
    pathlib.Path("builder.py").write_text(script)
    result = onnxscope.run(double, provider="builder.py")
    assert result.ok and result.json["only_built"] and not result.outputs
    samples = [{"file": np.ones((rows, 2), np.float32)} for rows in (1, 2)]
    assert "Built" in str(onnxscope.run(double, provider="builder.py", samples=samples)).splitlines()[0]


def test_a_scripts_options_do_not_reach_the_other_side_of_a_comparison(double):
    assert onnxscope.compare(double, provider=["onnxruntime", SIMULATOR], provider_option={"lacks": "Gelu"}).ok
