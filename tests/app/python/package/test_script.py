import json
import os
import shlex
import stat
import subprocess

import numpy as np
import pytest

import onnxscope

REPORTER = """
    import sys
    import numpy as np
    import onnxruntime as ort

    ort.set_default_logger_severity(4)
    session = ort.InferenceSession(sys.argv[1])
    print("loaded")
    session.run(None, dict(np.load(sys.argv[2])))
"""
START = """
    import numpy as np
    import onnxruntime as ort

    ort.set_default_logger_severity(4)
    bad = np.ones((2, 7), np.float32)
"""


def window_command(done):
    return shlex.split(done.stderr.splitlines()[-1])


@pytest.mark.parametrize("name", ["shared-symbol", "position-table", "cache-mask"])
def test_explains_a_failure_as_run_does(both_ways, examples, name):
    model, feeds = examples / name / "model.onnx", examples / name / "bad.npz"
    plain, watched = both_ways(REPORTER, model, feeds)
    assert (watched.returncode, watched.stdout) == (plain.returncode, plain.stdout) == (1, "loaded\n")
    assert watched.stderr.startswith(plain.stderr)
    first = onnxscope.run(model, feeds).diagnostics[0]
    assert first.message in watched.stderr
    assert first.node in watched.stderr[len(plain.stderr) :]


def test_the_printed_command_opens_the_window_on_the_users_runtime(both_ways, table):
    _, watched = both_ways(START + "    ort.InferenceSession('table.onnx').run(None, {'x': bad})")
    command = window_command(watched)
    assert any("capi/libonnxruntime.so" in argument for argument in command)
    feeds = command[command.index("--feed") + 1]
    assert np.load(feeds)["x"].shape == (2, 7)
    assert stat.S_IMODE(os.stat(os.path.dirname(feeds)).st_mode) == 0o700
    subprocess.run([*command, "--screenshot", "window.png"], check=True, timeout=120)
    assert os.path.getsize("window.png") > 0


def test_keeps_the_bytes_and_the_options(both_ways, table):
    _, watched = both_ways(
        START
        + """
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.disable_prepacking", "1")
    session = ort.InferenceSession(open("table.onnx", "rb").read(), options, ["CPUExecutionProvider"])
    session.run(None, input_feed={"x": bad.tolist()})
    """
    )
    command = window_command(watched)
    assert {"--optimize=basic", "--threads=1", "--provider-option=session.disable_prepacking=1"} <= set(command)
    with open(command[1], "rb") as model:
        assert model.read() == table.SerializeToString()
    with open(os.path.join(os.path.dirname(command[1]), "recording.json")) as description:
        assert json.load(description)["providers"] == ["CPUExecutionProvider"]
    assert np.load(command[3])["x"].dtype == np.float32


def test_explains_a_model_that_does_not_load(both_ways, table):
    table.graph.node[0].input[1] = "absent"
    with open("broken.onnx", "wb") as file:
        file.write(table.SerializeToString())
    plain, watched = both_ways(START + "    ort.InferenceSession('broken.onnx')")
    assert watched.stderr.startswith(plain.stderr)
    assert "error[" in watched.stderr and "absent" in watched.stderr[len(plain.stderr) :]


def test_explains_bound_inputs(both_ways, table):
    _, watched = both_ways(
        START
        + """
    session = ort.InferenceSession("table.onnx")
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, np.float32, bad.shape, bad.ctypes.data)
    binding.bind_output("y")
    session.run_with_iobinding(binding)
    """
    )
    assert np.load(window_command(watched)[3])["x"].tolist() == np.ones((2, 7)).tolist()


def test_a_caught_failure_leaves_the_script_alone_and_is_explained_once(both_ways, table):
    plain, watched = both_ways(
        START
        + """
    import sys, traceback
    session = ort.InferenceSession("table.onnx")
    for _ in range(20):
        try:
            session.run(None, {"x": bad})
        except Exception:
            traceback.print_exc(file=sys.stdout)
    sys.exit(7)
    """
    )
    assert (watched.returncode, watched.stdout) == (plain.returncode, plain.stdout)
    assert watched.stderr.count("onnxscope explains") == 1


def test_the_fatal_failure_is_explained_after_many_caught_ones(both_ways, table):
    _, watched = both_ways(
        START
        + """
    session = ort.InferenceSession("table.onnx")
    for length in range(5, 15):
        try:
            session.run(None, {"x": np.ones((1, length), np.float32)})
        except Exception:
            pass
    session.run(None, {"x": np.ones((1, 99), np.float32)})
    """
    )
    assert np.load(window_command(watched)[3])["x"].shape == (1, 99)


@pytest.mark.parametrize(
    "source",
    [
        "import sys; print(__name__, __file__, sys.argv[1:], sys.path[0], 'numpy' in sys.modules, sorted(globals()))",
        "import sys; sys.exit('stopped')",
        "raise KeyboardInterrupt",
        "def broken(:",
        "import sys; sys.excepthook = lambda *error: print('own hook'); 1 / 0",
        "import onnxruntime as ort; ort.InferenceSession()",
    ],
)
def test_a_script_without_a_failing_session_behaves_as_it_did(both_ways, source):
    plain, watched = both_ways(source, "--help", "two words")
    assert (watched.returncode, watched.stdout, watched.stderr) == (plain.returncode, plain.stdout, plain.stderr)


def test_runs_a_module(both_ways, table):
    plain, watched = both_ways(
        START + "    ort.InferenceSession('table.onnx').run(None, {'x': bad})", start=["-m", "script"]
    )
    assert watched.returncode == plain.returncode == 1
    assert "onnxscope explains" in watched.stderr
