"""ONNX Gathers, on the SparseCores and on the TensorCores."""

import numpy as np
import pytest
from harness import make_model, node, normal, settings

TABLE = normal(500, 24)
IDS = np.random.default_rng(0).integers(-500, 500, (40, 7))
WEIGHTS = normal(40, 7, 1)
ROWS = TABLE[IDS]
GATHER = node("Gather", "table ids", "rows")
POOLINGS = {
    "none": ([node("Identity", "rows", "y")], ROWS),
    "sum": ([node("ReduceSum", "rows axis", "y", keepdims=0)], ROWS.sum(1)),
    "mean": ([node("ReduceMean", "rows", "y", axes=[1])], ROWS.mean(1, keepdims=True)),
    "weighted": (
        [node("Mul", "weights rows", "terms"), node("ReduceSum", "terms axis", "y", keepdims=0)],
        (ROWS * WEIGHTS).sum(1),
    ),
}
# These leave work for the VPU.
OTHERS = {
    "max": ([node("ReduceMax", "rows", "y", axes=[1], keepdims=0)], ROWS.max(1)),
    "over bags": ([node("ReduceMean", "rows", "y", axes=[0], keepdims=0)], ROWS.mean(0)),
    "over width": ([node("ReduceMean", "rows", "y", axes=[2], keepdims=0)], ROWS.mean(2)),
    "shared": (
        [node("ReduceSum", "rows axis", "sum"), node("Add", "rows sum", "y")],
        ROWS + ROWS.sum(1, keepdims=True),
    ),
}


@pytest.mark.parametrize("count", [0, 4])
@pytest.mark.parametrize("name", [*POOLINGS, *OTHERS])
def test_a_gather_and_its_pooling(tvp, name, count):
    nodes, expected = {**POOLINGS, **OTHERS}[name]
    inputs = {"ids": IDS, "weights": WEIGHTS}
    model = make_model([GATHER, *nodes], inputs, constants={"table": TABLE, "axis": [1]})
    result = tvp.run(model, inputs, "--precision=fp32", *settings(sparsecore__count=count))
    np.testing.assert_allclose(result.outputs[0], expected, atol=1e-5)
    assert any("sparsecore" in layer for layer in result.report["layers"]) == (count > 0)
    if count > 0:
        assert (result.total("vpu_cycles") == 0) == (name in POOLINGS)


def test_ids_that_the_chip_computes(tvp):
    nodes = [
        node("Gather", "scores first", "picked"),
        node("ArgMax", "picked", "ids", axis=1, keepdims=0),
        node("Gather", "table ids", "y"),
    ]
    scores, first = normal(90, 500), np.arange(89, 0, -2)
    model = make_model(nodes, {"first": first}, constants={"table": TABLE, "scores": scores})
    result = tvp.run(model, {"first": first}, "--precision=fp32")
    assert result.outputs[0].tobytes() == TABLE[scores[first].argmax(1)].tobytes()
    timed = tvp.run(model, {"first": first}, "--precision=fp32", "--timing-only")
    assert timed.cycles == result.cycles


def test_lookups_overlap_dense_layers(tvp):
    dense = [node("MatMul", "x x", "square"), node("MatMul", "square x", "y")]
    sparse = [GATHER, node("ReduceSum", "rows axis", "z")]
    inputs = {"x": (1, [2048, 2048]), "table": (1, [10**6, 128]), "ids": (7, [8192, 50])}

    def cycles(nodes, outputs):
        return tvp.time(make_model(nodes, inputs, outputs, {"axis": [1]})).cycles

    apart = cycles(dense, "y"), cycles(sparse, "z")
    assert max(apart) < cycles(dense + sparse, "y z") < max(apart) + 0.6 * min(apart)


@pytest.mark.parametrize("count", [0, 4])
def test_a_bad_id_names_its_position_and_value(tvp, count):
    ids = IDS.copy()
    ids[2, 3] = 500
    model = make_model([GATHER], {"ids": ids}, "rows", {"table": TABLE})
    refusal = tvp.refusal(
        "run", tvp.save(model), *tvp.feed({"ids": ids}), f"--set=sparsecore.count={count}"
    )
    assert "index 500 is out of range" in refusal and "position 17" in refusal
