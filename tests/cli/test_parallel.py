"""Models and embedding tables on several chips."""

import numpy as np
import pytest
from embedding_jobs import pooled, ragged, updated, with_update, with_weights, write_job
from harness import ROOT, fault_file, make_model, node, normal, relative_error


def encoder(batch=4, length=16, heads=4, width=64):
    """BERT's embedding and one of its layers."""
    inputs = {"ids": np.random.default_rng(0).integers(0, 99, (batch, length))}
    inputs["mask"] = -9 * (normal(batch, 1, 1, length) > 1).astype(np.float32)
    constants = {name: normal(width, width, seed=i) / 8 for i, name in enumerate("qkvo")}
    constants |= {"table": normal(99, width), "gain": normal(width), "bias": normal(4 * width)}
    constants |= {"up": normal(width, 4 * width) / 8, "down": normal(4 * width, width) / 16}
    constants |= {"split": [batch, length, heads, -1], "join": [batch, length, width]}
    nodes = [node("Gather", "table ids", "x")]
    for name, order in ("q", [0, 2, 1, 3]), ("k", [0, 2, 3, 1]), ("v", [0, 2, 1, 3]):
        nodes.append(node("MatMul", f"x {name}", f"{name}1"))
        nodes.append(node("Reshape", f"{name}1 split", f"{name}2"))
        nodes.append(node("Transpose", f"{name}2", f"{name}3", perm=order))
    nodes += [
        node("MatMul", "q3 k3", "scores"),
        node("Add", "scores mask", "masked"),
        node("Softmax", "masked", "shares"),
        node("MatMul", "shares v3", "mixed"),
        node("Transpose", "mixed", "turned", perm=[0, 2, 1, 3]),
        node("Reshape", "turned join", "joined"),
        node("MatMul", "joined o", "attended"),
        node("Add", "attended x", "residual"),
        node("LayerNormalization", "residual gain", "normed"),
        node("MatMul", "normed up", "wide"),
        node("Add", "wide bias", "biased"),
        node("Relu", "biased", "active"),
        node("MatMul", "active down", "y"),
    ]
    return make_model(nodes, inputs, constants=constants), inputs


def collectives_of(result):
    names = [op for layer in result.report["layers"] for op in layer["operators"]]
    return [name for name in names if name.startswith("All")]


@pytest.mark.parametrize(
    ("ways", "collectives"),
    [("data=4", 0), ("tensor=4", 2), ("data=2,tensor=2", 2), ("tensor=2", 2)],
)
def test_an_encoder_on_four_chips_agrees_with_one(tvp, ways, collectives):
    model, inputs = encoder()
    for precision, limit in ("fp32", 1e-6), ("bf16", 1e-2):
        alone = tvp.run(model, inputs, "--precision", precision)
        options = ("--precision", precision, "--slice=2x2", "--parallel", ways)
        shared = tvp.run(model, inputs, *options)
        assert relative_error(shared.outputs[0], alone.outputs[0]) < limit
    assert collectives_of(shared) == ["AllReduce"] * collectives
    assert shared.total("macs") == alone.total("macs")
    assert tvp.run(model, inputs, *options, "--timing-only").cycles == shared.cycles


def test_heads_that_do_not_divide_are_gathered(tvp):
    model, inputs = encoder(heads=2)
    alone = tvp.run(model, inputs, "--precision=fp32")
    shared = tvp.run(model, inputs, "--precision=fp32", "--parallel=tensor=8")
    assert "AllGather" in collectives_of(shared)
    assert relative_error(shared.outputs[0], alone.outputs[0]) < 1e-6


def test_a_model_runs_around_a_dead_chip(tvp):
    model, inputs = encoder()
    options = ("--slice=3x3", "--parallel=tensor=4", fault_file(tvp, "chip: [1, 1]"))
    alone, shared = (tvp.run(model, inputs, "--precision=fp32", *o) for o in ((), options))
    assert relative_error(shared.outputs[0], alone.outputs[0]) < 1e-6


def test_an_accuracy_over_the_whole_batch(tvp):
    digits = ROOT / "examples/digits"
    inputs = {name: np.load(digits / f"{name}.npy") for name in ("images", "labels")}
    alone = tvp.run(digits / "digits.onnx", inputs, "--precision=fp32")
    shared = tvp.run(digits / "digits.onnx", inputs, "--precision=fp32", "--slice=3x5")
    for actual, expected in zip(shared.outputs, alone.outputs, strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize("ways", ["data=4", "tensor=4", "data=2,tensor=2"])
def test_a_product_is_split_and_gets_faster(tvp, ways):
    shared = tvp.run("gemm:64x128x64", {}, "--parallel", ways)
    assert shared.outputs[0].tobytes() == tvp.run("gemm:64x128x64").outputs[0].tobytes()
    large = "gemm:4096x4096x4096"
    assert tvp.time(large, "--parallel", ways).cycles < 0.3 * tvp.time(large).cycles


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--slice=3", "the batch of 8, the first axis of 'a', does not split over data=3"),
        ("--slice=2x2 --parallel=data=2,tensor=4", "does not use the 4 working chips"),
        ("--slice=2x2 --parallel=tensor=3", "does not use the 4 working chips"),
        ("--parallel=pipeline=2", "write it as in data=8,tensor=4"),
    ],
)
def test_bad_ways_are_refused(tvp, options, message):
    assert message in tvp.refusal("run", "gemm:8x8x8", *options.split())


@pytest.mark.parametrize("shape", ["1", "2x2", "7"])
@pytest.mark.parametrize("combiner", ["sum", "mean", "sqrtn"])
def test_tables_are_shared_by_row(tvp, shape, combiner):
    first = with_update(with_weights({**ragged(), "combiner": combiner}), "adagrad", accumulator=1)
    second = {**ragged(rows=5, width=3, bags=4, seed=1), "combiner": combiner}
    result = tvp.run(write_job(tvp, {"tables": [first, second]}), {}, "--slice", shape)
    wanted = [pooled(first), pooled(second), updated(first)]
    for actual, expected in zip(result.outputs, wanted, strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5)
    assert collectives_of(result) == ["AllToAll", "AllGather"]


def test_a_table_that_no_chip_could_hold(tvp):
    ids = np.array([199_999_999, 7, 7, 120_000_000])
    step = {"gradient": np.ones((4, 128)), "optimizer": {"name": "sgd", "learning_rate": 1}}
    job = write_job(
        tvp, {"table": {"rows": 2 * 10**8, "dim": 128}, "ids": ids, "bag_size": 1, **step}
    )
    assert "does not fit" in tvp.refusal("run", job)
    before, after = tvp.run(job, {}, "--slice=2x2").outputs
    np.testing.assert_allclose(after, before[[1, 3, 0]] - [[2], [1], [1]], atol=1e-6)
    assert before.tobytes() == tvp.run(job, {}, "--slice=5").outputs[0].tobytes()
