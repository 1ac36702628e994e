"""PyTorch modules run as they are, and agree with PyTorch."""

import tempfile

import numpy as np
import pytest
import tensorvp
import torch
from harness import relative_error
from torch import nn


def agrees(ours, theirs, error=1e-5):
    return relative_error(ours, theirs.detach().double().numpy()) < error


def small_network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(16, 32), nn.BatchNorm1d(32), nn.Dropout(), nn.Linear(32, 4))


def test_it_runs_in_eval_mode_quietly_and_leaves_no_trace(capfd, recwarn, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    module, x = small_network(), torch.randn(8, 16, requires_grad=True)
    module[1].eval()
    result = tensorvp.run(module, inputs=(x,), precision="fp32")
    assert [part.training for part in module] == [True, False, True, True]
    assert agrees(result.outputs["output"], module.eval()(x))
    assert result.json["workload"] == "Sequential.onnx"
    assert capfd.readouterr() == ("", "") and not recwarn.list
    assert not list(tmp_path.glob("tensorvp*"))


class Structured(nn.Module):
    def forward(self, x, pair, unused=None, *, scale=1.0, mask=None):
        total = scale * (x + pair[0] * pair[1])
        return {"x": x, "sums": (total, total), "masked": total * mask, "nothing": None}


def test_keywords_and_containers():
    x, mask = torch.randn(3, 4), np.array([True, False, True, True])
    inputs = {"x": x, "pair": [x, x.T.contiguous().T], "unused": x, "scale": 3.0, "mask": mask}
    outputs = tensorvp.run(Structured(), inputs).outputs
    assert list(outputs) == ["output.x", "sums.0", "sums.1", "masked"]
    total = 3 * (x + x * x)
    for ours, theirs in zip(
        outputs.values(), [x, total, total, total * torch.tensor(mask)], strict=True
    ):
        assert agrees(ours, theirs)


def test_bfloat16_and_a_tuple_of_outputs():
    class Pair(nn.Module):
        def forward(self, *tensors):
            return tensors[0] + tensors[1], tensors[0].argmax(1)

    x, y = torch.randn(2, 5, 7, dtype=torch.bfloat16)
    outputs = tensorvp.run(Pair(), (x, y)).outputs
    assert outputs["output0"].dtype.name == "bfloat16"
    assert np.array_equal(outputs["output0"].astype(np.float32), (x + y).float())
    assert np.array_equal(outputs["output1"], x.argmax(1))


def test_a_session_exports_once_for_each_shape():
    module, calls = small_network().eval(), []
    module.register_forward_pre_hook(lambda _, inputs: calls.append(inputs[0].shape[0]))
    batches = [torch.randn(size, 16) for size in (2, 2, 3, 2)]
    with tensorvp.Session() as session:
        program = session.load(module, precision="fp32")
        results = [program.run(x) for x in batches]
    assert calls == [2, 3]
    assert all(agrees(it.output, module(x)) for it, x in zip(results, batches, strict=True))


def test_a_sweep():
    module, x = small_network().eval(), torch.randn(8, 16)
    narrow, wide = tensorvp.sweep(module, {"precision": ["bf16", "fp32"]}, inputs=(x,))
    assert agrees(wide.output, module(x)) and not agrees(narrow.output, module(x))
    assert agrees(narrow.output, module(x), 2e-2)


def test_tensors_are_inputs_of_any_workload():
    a = torch.randn(8, 8).to(torch.float8_e4m3fn).T
    result = tensorvp.run("gemm:8x8x8", {"a": a, "b": torch.eye(8, dtype=torch.bfloat16)})
    assert np.array_equal(result.output, a.float())


class Branching(nn.Module):
    def forward(self, x):
        return x if x.sum() > 0 else -x


@pytest.mark.parametrize(
    ("module", "inputs", "message"),
    [
        (nn.ReLU(), None, "needs its inputs"),
        (nn.ReLU(), {"y": torch.ones(2)}, "ReLU: the inputs do not suit its forward"),
        (nn.Linear(3, 3), (torch.ones(2, 4),), "Linear: PyTorch cannot export it"),
        (Branching(), (torch.ones(2),), "Branching: PyTorch cannot export it"),
    ],
)
def test_bad_input(module, inputs, message, capfd):
    with pytest.raises(tensorvp.InputError, match=message):
        tensorvp.run(module, inputs)
    assert module.training and capfd.readouterr() == ("", "")
