"""tensorvp.sweep() gives the command line's rows, each with its whole result."""

import os
import signal
from contextlib import suppress

import numpy as np
import pytest
import tensorvp
from harness import make_model, node, normal
from onnx import TensorProto
from processes import ENDLESS, SLOW, descendants

GEMM = "gemm:256x256x256"
LAYER = make_model(
    [node("MatMul", "x w", "y")],
    {"x": (TensorProto.FLOAT, ["batch", 64])},
    constants={"w": normal(64, 32)},
)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_points_are_those_of_the_command_line(tvp):
    points = tensorvp.sweep(GEMM, vary={"mxu.rows": np.array([128, 0, 64]), "hbm.stacks": (2, 4)})
    assert os.listdir() == []
    expected = tvp.json("sweep", GEMM, "--vary=mxu.rows=128,0,64", "--vary=hbm.stacks=2,4")
    assert points.json["points"] == expected["points"] and points.json.keys() == expected.keys()
    assert [point.error for point in points] == [row.get("error") for row in expected["points"]]
    assert len(points) == 6 and points[-1].set == {"mxu.rows": 64, "hbm.stacks": 4}
    alone = tensorvp.run(GEMM, set=points[-1].set, timing_only=True)
    assert (points[-1].cycles, points[-1].layers) == (alone.cycles, alone.layers)
    assert points[-1].outputs == {}
    assert (
        repr(points)
        == tvp.call(
            "sweep", GEMM, "--vary=mxu.rows=128,0,64", "--vary=hbm.stacks=2,4"
        ).stdout.strip()
    )
    assert points._repr_html_().startswith("<iframe sandbox")


def test_a_point_that_fails_has_no_figures():
    refused, too_slow, fine = tensorvp.sweep(GEMM, {"mxu.rows": [0, 2, 128]}, max_cycles=10_000)
    assert fine.error is None and fine.cycles < 10_000
    with pytest.raises(tensorvp.InputError, match=r"mxu\.rows"):
        _ = refused.cycles
    with pytest.raises(tensorvp.SimulationError, match="still running"):
        _ = too_slow.cycles
    assert "mxu.rows=0: failed" in repr(refused) and refused._repr_html_() is None
    assert refused.json["error"] == refused.error


def test_inputs_give_outputs():
    x = {"x": normal(4, 64)}
    for point in tensorvp.sweep(LAYER, {"precision": ["bf16", "fp32"]}, inputs=x, jobs=1):
        assert np.array_equal(point.output, tensorvp.run(LAYER, x, **point.set).output)
    (point,) = tensorvp.sweep(GEMM, timing_only=False)
    assert np.array_equal(point.output, tensorvp.run(GEMM).output)


def test_workloads_and_keys_that_change_together():
    rows = [{"batch": 2, "parallel": {"data": 2, "tensor": 1}}, {"batch": 4, "parallel": "data=4"}]
    points = tensorvp.sweep([LAYER, LAYER], points=rows, csv="table.csv")
    assert [tuple(point.set.values()) for point in points] == [
        (name, *row.values()) for name in ("graph.onnx", "graph_2.onnx") for row in rows
    ]
    assert [point.json["outputs"][0]["shape"][0] for point in points] == [2, 4, 2, 4]
    assert os.listdir() == ["table.csv"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"vary": {"mxu.rowz": [1]}}, "unknown key 'mxu.rowz'; the nearest is 'mxu.rows'"),
        ({"vary": {"mxu.rows": []}}, "a value is missing"),
        ({"vary": {"platform": "tpu-v4"}}, "takes a list of values"),
        ({"vary": {"platform": ["a,b"]}}, "has a comma"),
        ({"vary": {"platform": ["tpu-v4"]}, "platform": "tpu-v4"}, "--platform has no effect"),
        ({"points": [{"mxu.rows": 1}, {"mxu.cols": 1}]}, "dicts that have the same keys"),
        ({"trace": "trace.json"}, "no option 'trace'"),
    ],
)
def test_bad_input(keywords, message):
    with pytest.raises(tensorvp.InputError, match=message):
        tensorvp.sweep(GEMM, **keywords)


def test_each_key_keeps_its_own_values():
    (point,) = tensorvp.sweep(GEMM, {"mxu.rows": [64], "mxu.cols": ["64"]})
    assert point.set == {"mxu.rows": 64, "mxu.cols": "64"}


def test_a_point_whose_process_dies():
    def kill_points(*_):
        for worker in set(descendants(os.getpid())) - others:
            for point in descendants(worker):
                with suppress(ProcessLookupError):
                    os.kill(point, signal.SIGKILL)

    others = set(descendants(os.getpid()))
    points = tensorvp.sweep(["gemm:8x8x8", ENDLESS], set=SLOW, jobs=2, progress=kill_points)
    with pytest.raises(tensorvp.WorkerError, match="ended by signal 9"):
        _ = points[1].cycles
