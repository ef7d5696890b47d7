import copy

import pytest
import torch
from torch import nn

import onnxscope

pytestmark = pytest.mark.filterwarnings("ignore")


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv1d(4, 4, 1), nn.BatchNorm1d(4))
        self.heads = nn.ModuleDict({"left": nn.Conv1d(4, 4, 1), "right": nn.Conv1d(4, 4, 1)})
        self.act = nn.LeakyReLU(inplace=True)
        self.norm = nn.GroupNorm(2, 4)
        self.residual = 1.5
        self.stem[1].running_mean.normal_()

    def forward(self, x):
        y = self.norm(self.act(self.stem(x)) + self.residual * x)
        return self.act(self.heads["left"](y)), self.heads["right"](y)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([Block(), Block()])
        self.shared = nn.Conv1d(4, 4, 1)
        self.gain = 2.0

    def forward(self, x):
        for layer in self.layers:
            x = torch.mul(*layer(x))
        return self.shared(self.shared(x)) * self.gain


def export(module, example, path, dynamo=False, axes=None):
    names = {"input_names": ["x"], "dynamic_axes": {"x": axes}} if axes else {}
    torch.onnx.export(module, (example,), path, dynamo=dynamo, verbose=False, **names)
    return path


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.fixture
def net():
    return Net().eval()


@pytest.mark.parametrize("dynamo", [False, True])
def test_names_the_module_with_the_fault(net, dynamo, tmp_path):
    x = torch.randn(2, 4, 5)
    model = export(net, x, tmp_path / "net.onnx", dynamo)
    assert onnxscope.compare_torch(net, model, x).ok

    def found(change):
        changed = copy.deepcopy(net)
        with torch.no_grad():
            change(changed)
        result = onnxscope.compare_torch(changed, model, (x,))
        assert not result.ok
        return result.module, result.made_by

    right = "layers.1.heads.right"
    assert found(lambda net: net.get_submodule(right).bias.add_(0.1)) == (right, right)
    assert found(lambda net: net.shared.weight.mul_(1.1)) == ("shared", "shared")
    assert found(lambda net: setattr(net.layers[1].act, "negative_slope", 0.2)) == ("layers.1.act", "layers.1.act")
    assert found(lambda net: setattr(net.layers[1], "residual", 1.0)) == ("layers.1.norm", "layers.1")
    assert found(lambda net: setattr(net, "gain", 3.0)) == (None, None)
    # The exporter folds the BatchNorm into the convolution.
    assert found(lambda net: net.layers[1].stem[1].bias.add_(0.5))[1].startswith("layers.1.stem")


def test_leaves_the_module_and_its_arguments_alone(tmp_path):
    module = nn.Sequential(nn.ReLU(inplace=True), nn.Dropout(), nn.Linear(3, 3))
    x = torch.randn(2, 3)
    given = x.clone()
    model = export(module, x.clone(), tmp_path / "net.onnx")
    assert onnxscope.compare_torch(module, model, x).ok
    assert module.training and torch.equal(x, given) and not module[0]._forward_hooks


class Scaled(nn.Module):
    def forward(self, x):
        return x * (1 / len(x))


def test_finds_what_tracing_lost_at_another_size(tmp_path):
    module = nn.Sequential(nn.Linear(3, 3), Scaled(), nn.Tanh())
    x = torch.randn(2, 3)
    model = export(module, x, tmp_path / "net.onnx", axes={0: "batch"})
    assert onnxscope.compare_torch(module, model, x, other_sizes=False).ok
    result = onnxscope.compare_torch(module, model, x)
    assert (result.ok, result.sizes, result.made_by) == (False, {"batch": 5}, "1")


def test_says_which_axes_the_module_did_not_let_it_try(tmp_path):
    module = nn.Linear(3, 3)
    model = export(module, torch.randn(2, 3), tmp_path / "net.onnx", axes={0: "batch", 1: "width"})
    result = onnxscope.compare_torch(module, model)
    assert result.ok and "also agree at batch" in result.text and "no other size of width" in result.text


class Flatten(nn.Module):
    def __init__(self, scales):
        super().__init__()
        self.scales = scales

    def forward(self, x):
        y = x.reshape(len(x), 12).tanh()
        return y + 0.3 * (len(x) - 1) ** 2 + 0.25 if self.scales else y


def test_the_reference_confirms_a_right_guess_and_refuses_a_wrong_one(tmp_path):
    x = torch.randn(2, 3, 4)
    model = export(Flatten(False), x, tmp_path / "right.onnx", axes={0: "batch"})
    assert not onnxscope.fix(model).json["applied"]
    result = onnxscope.fix(model, reference=Flatten(False), output=tmp_path / "fixed.onnx")
    assert [repair["confidence"] for repair in result.json["applied"]] == ["certain"]
    assert result.__fspath__() == str(tmp_path / "fixed.onnx") and result.__fspath__() in str(result)
    larger = torch.randn(7, 3, 4)
    (output,) = onnxscope.run(tmp_path / "fixed.onnx", {"x": larger}).outputs.values()
    torch.testing.assert_close(torch.from_numpy(output), Flatten(False)(larger))

    model = export(Flatten(True), x, tmp_path / "wrong.onnx", axes={0: "batch"})
    assert not onnxscope.fix(model, reference=Flatten(True), args=x, output=tmp_path / "unfixed.onnx").ok
    assert not (tmp_path / "unfixed.onnx").exists()


def test_torch_values_are_feeds(tmp_path):
    module = nn.Linear(3, 2)
    x = torch.randn(2, 3, requires_grad=True)
    (output,) = onnxscope.run(export(module, x, tmp_path / "net.onnx", axes={0: "batch"}), {"x": x}).outputs.values()
    torch.testing.assert_close(torch.from_numpy(output), module(x))


class Branch(nn.Module):
    def forward(self, x, unused=None, scale=1.5):
        return x * scale * (2 if x.shape[1] == 1 else 1), x.sum(1)


class First(Branch):
    def forward(self, x, scale=1.5):
        return super().forward(x, None, scale)[0]


def test_tries_a_length_of_one_and_says_what_the_model_lacks(tmp_path):
    x = torch.randn(2, 5)
    model = export(First(), x, tmp_path / "net.onnx", axes={1: "length"})
    result = onnxscope.compare_torch(Branch(), model, x)
    assert result.sizes == {"length": 1}
    assert "returns 2 tensors, of which the model has only 1" in result.text


def test_names_a_folded_module_whose_own_weights_differ(tmp_path):
    module = nn.Sequential(nn.Conv1d(2, 2, 1), nn.BatchNorm1d(2), nn.Tanh()).eval()
    nn.init.constant_(module[1].bias, 0.05)
    x = torch.randn(1, 2, 3)
    model = export(module, x, tmp_path / "net.onnx")
    with torch.no_grad():
        module[1].bias.add_(0.5)
    result = onnxscope.compare_torch(module, model, x)
    assert {result.made_by, result.merged} == {"0", "1"}
