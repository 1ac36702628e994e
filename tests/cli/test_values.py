"""Values out of the chip, against NumPy."""

import numpy as np
import pytest
from harness import make_model, node, normal, relative_error, settings
from onnx import TensorProto

PLATFORMS = [
    ["-p", "tpu-v3"],
    ["-p", "tpu-v5e"],
    ["-p", "tpu-v6e"],
    settings(mxu__rows=32, mxu__cols=64, vmem__size="1MiB"),
    settings(cores=64, mxu__count=16, vmem__size="256KiB", cmem__size=0),
    settings(cores=1, mxu__count=3, mxu__rows=1, mxu__cols=1, dma__count=1),
    settings(cores=3, mxu__count=1, mxu__rows=1024, mxu__cols=1024, vmem__size="256KiB"),
]


def bf16(x):
    bits = x.view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)


@pytest.mark.parametrize("platform", [[], *PLATFORMS])
def test_a_bf16_product_is_one_fp32_chain_on_every_platform(tvp, platform):
    a, b = normal(150, 700), normal(700, 210)
    expected = np.zeros((150, 210), np.float32)
    for column, row in zip(bf16(a).T, bf16(b), strict=True):
        expected += np.outer(column, row)  # a product of two bf16 values is exact
    (c,) = tvp.run("gemm:150x210x700", {"a": a, "b": b}, *platform).outputs
    np.testing.assert_array_equal(c, expected)


@pytest.mark.parametrize("platform", [[], PLATFORMS[3]])
def test_an_int8_product_is_exact_at_the_extremes(tvp, platform):
    random = np.random.default_rng(0)
    a = random.choice(np.int8([-128, -128, 127, 3]), (33, 3000))
    b = random.choice(np.int8([-128, -128, 127, -1]), (3000, 65))
    (c,) = tvp.run("gemm:33x65x3000", {"a": a, "b": b}, "--precision", "int8", *platform).outputs
    assert c.dtype == np.int32
    np.testing.assert_array_equal(c, a.astype(np.int32) @ b.astype(np.int32))


def test_each_precision_rounds_where_it_says(tvp):
    x, w = normal(40, 300), normal(300, 50)
    model = make_model([node("MatMul", "x w", "y")], {"x": x}, constants={"w": w})
    y = {
        p: tvp.run(model, {"x": x}, "--precision", p).outputs[0] for p in ("bf16", "mixed", "fp32")
    }
    assert relative_error(y["fp32"], x.astype(np.float64) @ w) < 2e-6
    assert relative_error(y["mixed"], bf16(x).astype(np.float64) @ bf16(w)) < 2e-6
    np.testing.assert_array_equal(y["bf16"], bf16(y["mixed"]))


def test_a_residual_stream_is_not_rounded_in_bf16(tvp):
    x = {"x": np.full((4, 8), 1024, np.float32), "step": bf16(normal(4, 8))}
    nodes = [
        node("MatMul", "step identity", "branch"),
        node("Add", "x branch", "stream"),
        node("LayerNormalization", "stream ones", "y"),
    ]
    constants = {"identity": np.eye(8, dtype=np.float32), "ones": np.ones(8, np.float32)}
    (y,) = tvp.run(make_model(nodes, x, constants=constants), x).outputs
    centred = x["step"] - x["step"].mean(1, keepdims=True)
    assert relative_error(y, centred / centred.std(1, keepdims=True)) < 5e-3


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_network_gives_the_same_values_on_every_platform(tvp, platform):
    nodes = [
        node("Gather", "table ids", "x"),
        node("Conv", "x w", "c", pads=[1, 1], strides=[2]),
        node("Relu", "c", "r"),
        node("Transpose", "r", "t", perm=[0, 2, 1]),
        node("MatMul", "r t", "scores"),
        node("Softmax", "scores", "y"),
    ]
    table, w = normal(50, 400), normal(70, 20, 3) / 40
    ids = {"ids": np.random.default_rng(0).integers(-50, 50, (3, 20))}
    model = make_model(nodes, ids, constants={"table": table, "w": w})
    x = np.pad(table[ids["ids"]], [(0, 0), (0, 0), (1, 1)]).astype(np.float64)
    windows = np.lib.stride_tricks.sliding_window_view(x, 3, axis=2)[:, :, ::2]
    r = np.maximum(np.einsum("bcpk,fck->bfp", windows, w), 0)
    result = tvp.run(model, ids, "--precision", "fp32", *platform)
    assert relative_error(result.outputs[0], softmax(r @ r.transpose(0, 2, 1))) < 1e-5
    timed = tvp.run(model, ids, "--precision", "fp32", "--timing-only", *platform)
    assert timed.report["layers"] == result.report["layers"]
    assert timed.report["units"] == result.report["units"]


def test_layer_normalisation_needs_no_particular_spelling(tvp):
    x, constants = normal(4, 8), {"g": normal(8), "b": normal(8, seed=1), "e": np.float32(1e-5)}
    whole = [node("LayerNormalization", "x g b", "y")]
    spelt_out = [
        node("ReduceMean", "x", "mean", axes=[-1]),
        node("Sub", "x mean", "d"),
        node("Mul", "d d", "square"),
        node("ReduceMean", "square", "variance", axes=[-1]),
        node("Add", "variance e", "safe"),
        node("Sqrt", "safe", "deviation"),
        node("Div", "d deviation", "unit"),
        node("Mul", "unit g", "scaled"),
        node("Add", "scaled b", "y"),
    ]
    unit = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
    for nodes, value in (whole, x), (whole, x[None]), (spelt_out, x):
        model = make_model(nodes, {"x": value}, constants=constants)
        result = tvp.run(model, {"x": value}, "--precision=fp32", "--set=compiler.profile=tuned")
        assert len(result.report["layers"]) == 1
        expected = unit * constants["g"] + constants["b"]
        np.testing.assert_allclose(result.outputs[0].reshape(4, 8), expected, atol=1e-6)


@pytest.mark.parametrize("precision", ["bf16", "mixed"])
@pytest.mark.parametrize("mask_is_input", [False, True])
def test_a_mask_of_floats_lowest_value_gives_no_nan(tvp, precision, mask_is_input):
    keep = np.tril(np.ones((200, 200), np.float32), -1)  # the first row keeps nothing
    mask = {"mask": (1 - keep) * np.finfo(np.float32).min}
    inputs = {"x": normal(200, 200)} | (mask if mask_is_input else {})
    nodes = [node("Add", "x mask", "masked"), node("Softmax", "masked", "y")]
    model = make_model(nodes, inputs, "y masked", {} if mask_is_input else mask)
    y, masked = tvp.run(model, inputs, "--precision", precision).outputs
    assert np.isfinite(masked).all()
    assert relative_error(y, softmax(inputs["x"] + mask["mask"])) < 1e-2


def test_rows_longer_than_vmem(tvp):
    x = normal(2, 300_001)
    nodes = [node("Softmax", "x", "y"), node("ArgMax", "x", "at", axis=1, keepdims=0)]
    nodes.append(node("CumSum", "x one", "sums"))
    model = make_model(nodes, {"x": x}, "y at sums", {"one": 1})
    y, at, sums = tvp.run(model, {"x": x}, "--precision=fp32", "--set=vmem.size=256KiB").outputs
    assert relative_error(y, softmax(x.astype(np.float64))) < 1e-5
    assert relative_error(sums, x.astype(np.float64).cumsum(1)) < 1e-5
    np.testing.assert_array_equal(at, x.argmax(1))


def test_a_small_input_that_only_the_vpu_reads_is_not_rounded(tvp):
    x = {"x": np.float32([257, 1001, 30521])}
    (y,) = tvp.run(make_model([node("Cast", "x", "y", to=TensorProto.INT64)], x), x).outputs
    np.testing.assert_array_equal(y, x["x"])


def test_top_k_takes_nan_as_the_largest(tvp):
    x = {"x": np.float32([1, np.nan, 3, np.nan, 3])}
    model = make_model([node("TopK", "x k", "y at")], x, "at", {"k": [5]})
    np.testing.assert_array_equal(tvp.run(model, x).outputs[0], [1, 3, 2, 4, 0])


def test_integers_are_exact_in_bf16(tvp):
    x = np.int64([2**62 + 1, -(2**53) - 1, 257])
    (y,) = tvp.run(
        make_model([node("Add", "x one", "y")], {"x": x}, "y", {"one": 1}), {"x": x}
    ).outputs
    np.testing.assert_array_equal(y, x + 1)


def test_symbolic_dimensions_come_from_inputs_or_options(tvp):
    model = make_model([node("Relu", "x", "y")], {"x": (TensorProto.FLOAT, ["batch", 3])})
    assert tvp.run(model, {"x": normal(5, 3)}).outputs[0].shape == (5, 3)
    assert tvp.run(model, {}, "--dim", "batch=7").outputs[0].shape == (7, 3)
    assert "--dim batch=N" in tvp.run(model).report["notes"][0]


def test_an_intermediate_value_can_be_dumped(tvp):
    x = bf16(normal(9))
    model = make_model([node("Neg", "x", "../inner"), node("Relu", "../inner", "y")], {"x": x})
    result = tvp.run(model, {"x": x}, "--dump-tensor", "../inner")
    np.testing.assert_array_equal(result.outputs[1], -x)
    assert (tvp.folder / result.report["outputs"][1]["file"]).resolve().parent.name == "out"


def test_the_seed_decides_missing_inputs(tvp):
    first, again, other = (tvp.run("gemm:4x4x4", {}, "--seed", n).outputs[0] for n in (5, 5, 6))
    np.testing.assert_array_equal(first, again)
    assert (first != other).all()


@pytest.mark.parametrize(
    "saved_as",
    [np.asfortranarray, *(lambda x, t=t: x.astype(t) for t in (">f4", "f8", "f2", "i8", ">i2"))],
)
def test_inputs_in_any_layout_and_type_that_numpy_saves(tvp, saved_as):
    x = np.arange(-12, 12, dtype=np.float32).reshape(2, 3, 4)
    (y,) = tvp.run(make_model([node("Neg", "x", "y")], {"x": x}), {"x": saved_as(x)}).outputs
    assert y.dtype == np.float32
    np.testing.assert_array_equal(y, -x)
