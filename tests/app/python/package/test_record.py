import json
import stat

import numpy as np
import onnxruntime as ort
import pytest

import onnxscope


def kept(folder, name):
    return {path.name: np.load(path)[name].tolist() for path in sorted(folder.glob("*.npz"))}


def test_keeps_the_first_calls_of_a_buffer_that_is_filled_again(double):
    session = ort.InferenceSession("double.onnx")
    buffer = np.zeros((1, 2), np.float32)
    with onnxscope.record("calls", limit=2) as recording:
        for step in range(5):
            buffer[:] = step
            assert session.run(None, {"file": buffer})[0].tolist() == [[2 * step] * 2]
    session.run(None, {"file": buffer})
    (folder,) = recording.folders
    assert kept(folder, "file") == {"000001.npz": [[0, 0]], "000002.npz": [[1, 1]]}
    description = json.loads((folder / "recording.json").read_text())
    assert (description["version"], description["calls"]) == (1, 5)
    assert not hasattr(ort.InferenceSession.run, "__wrapped__")


def test_is_private(double):
    with onnxscope.record("calls") as recording:
        ort.InferenceSession(double.SerializeToString()).run(None, {"file": [[1, 2]]})
    (folder,) = recording.folders
    paths = [folder.parent, folder, *folder.iterdir()]
    assert len(paths) == 5
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in paths)
    assert onnxscope.run(folder / "model.onnx", folder / "000001.npz").outputs["y"].tolist() == [[2, 4]]


def test_several_sessions_and_every_way_to_bind(double, table):
    values = np.array([[1, 2]], np.float32)
    with onnxscope.record("calls") as recording:
        first, second = ort.InferenceSession("double.onnx"), ort.InferenceSession("table.onnx")
        binding = first.io_binding()
        binding.bind_output("y")
        binding.bind_cpu_input("file", values)
        first.run_with_iobinding(binding)
        binding.bind_ortvalue_input("file", ort.OrtValue.ortvalue_from_numpy(values + 1))
        first.run_with_iobinding(binding)
        binding.bind_input("file", "cpu", 0, np.float32, values.shape, values.ctypes.data)
        values += 5
        first.run_with_iobinding(binding)
        second.run_with_ort_values(None, {"x": ort.OrtValue.ortvalue_from_numpy(np.ones((1, 4), np.float32))})
    assert [folder.name for folder in recording.folders] == ["double", "table"]
    assert list(kept(recording.folders[0], "file").values()) == [[[1, 2]], [[2, 3]], [[6, 7]]]
    assert kept(recording.folders[1], "x") == {"000001.npz": [[1, 1, 1, 1]]}


def test_keeps_a_failing_call_past_the_limit(table):
    session = ort.InferenceSession("table.onnx")
    with pytest.raises(Exception, match="broadcast"), onnxscope.record("calls", limit=1) as recording:
        for length in (4, 4, 5):
            session.run(None, {"x": np.ones((1, length), np.float32)})
    assert list(kept(recording.folders[0], "x")) == ["000001.npz", "000003.npz"]


def test_stops_at_max_bytes_and_spares_an_earlier_recording(double, capsys):
    session = ort.InferenceSession("double.onnx")
    folders = []
    for value in (1, 2):
        with onnxscope.record("calls", max_bytes=8) as recording:
            session.run(None, {"file": np.full((1, 2), value, np.float32)})
            session.run(None, {"file": np.full((1, 2), 9, np.float32)})
        folders += recording.folders
    assert [kept(folder, "file") for folder in folders] == [{"000001.npz": [[1, 1]]}, {"000001.npz": [[2, 2]]}]
    assert "max_bytes" in capsys.readouterr().err
