"""A model keeps its declared types, and no step of an operator overflows a narrow one."""

import numpy as np
import pytest
from harness import make_model, node, normal, relative_error
from onnx import TensorProto, helper

PRECISIONS = [[], ["--precision=bf16"], ["--precision=mixed"], ["--precision=fp32"]]
LOWEST = np.finfo(np.float32).min


def evaluate(tvp, nodes, inputs, constants=None, *options, opset=17):
    model = make_model(nodes, inputs, "y", constants, opset)
    return tvp.run(model, inputs, *options).outputs[0]


def apply(tvp, op, x, *operands, options=(), opset=17, **attributes):
    constants = {f"c{i}": value for i, value in enumerate(operands)}
    nodes = [node(op, " ".join(["x", *constants]), "y", **attributes)]
    return evaluate(tvp, nodes, {"x": x}, constants, *options, opset=opset)


def sum_of_two(kind, count=50_000):
    return make_model([node("Add", "a b", "y")], dict.fromkeys("ab", (kind, [count])))


@pytest.mark.parametrize(
    ("kind", "declared", "narrowed", "mixed"),
    [
        (TensorProto.FLOAT, 4, 2, 4),
        (TensorProto.FLOAT16, 2, 2, 4),
        (TensorProto.BFLOAT16, 2, 2, 4),
        (TensorProto.DOUBLE, 8, 8, 8),
    ],
)
@pytest.mark.parametrize("count", [64, 50_000])
def test_the_bytes_that_each_precision_stores(tvp, kind, count, declared, narrowed, mixed):
    for options, size in zip(PRECISIONS, (declared, narrowed, mixed), strict=False):
        assert tvp.time(sum_of_two(kind, count), *options).total("hbm_bytes") == 3 * count * size


def test_only_models_default_to_their_declared_types(tvp):
    assert tvp.time(sum_of_two(TensorProto.FLOAT)).report["precision"] == "declared"
    assert tvp.time("gemm:8x8x8").report["precision"] == "bf16"


def test_an_input_that_would_vanish_is_refused(tvp):
    given = tvp.feed({"a": np.full((2, 2), 1e-4, np.float32)})
    assert "would be 0" in tvp.refusal("run", "gemm:2x2x2", "--precision=fp8", *given)


@pytest.mark.parametrize("count", [5, 20_000])
def test_float32_is_not_narrowed(tvp, count):
    x = normal(count)
    np.testing.assert_array_equal(apply(tvp, "Add", x, x[::-1]), x + x[::-1])


def test_float64_keeps_its_bits_and_its_range(tvp):
    x = np.float64([1 + 2**-40, 2**53 - 1, 1e300, 1e-300])
    np.testing.assert_array_equal(apply(tvp, "Mul", x, x[[1, 0, 3, 2]]), x * x[[1, 0, 3, 2]])
    assert apply(tvp, "Cast", x[:2], to=TensorProto.INT64).tolist() == [1, 2**53 - 1]


def test_a_float64_product_takes_the_mxu_only_on_request(tvp):
    x, w = np.float64(normal(9, 70)) / 3, np.float64(normal(70, 5)) / 3
    model = make_model([node("MatMul", "x w", "y")], {"x": x}, constants={"w": w})
    exact, quick = tvp.run(model, {"x": x}), tvp.run(model, {"x": x}, "--precision=fp32")
    assert relative_error(exact.outputs[0], x @ w) < 1e-15
    assert relative_error(quick.outputs[0], x @ w) < 1e-6
    assert (exact.total("macs"), quick.total("macs")) == (0, 9 * 70 * 5)
    huge = tvp.feed({"x": x * 1e100})
    assert "multiplies in float32" in tvp.refusal("run", "model.onnx", "--precision=fp32", *huge)


@pytest.mark.parametrize("is_folded", [False, True])
def test_each_float16_operator_rounds_its_result(tvp, is_folded):
    x, big = np.float16([0.5, 3]), np.float16(2048)
    nodes = [node("Add", "x big", "t"), node("Sub", "t big", "y")]
    inputs, constants = ({}, {"x": x, "big": big}) if is_folded else ({"x": x}, {"big": big})
    np.testing.assert_array_equal(evaluate(tvp, nodes, inputs, constants), x + big - big)
    if not is_folded:
        np.testing.assert_array_equal(
            evaluate(tvp, nodes, inputs, constants, "--precision=fp32"), x
        )


MOVES = {
    "none": [node("Identity", "x", "moved")],
    "gather": [node("Gather", "x order", "moved")],
    "concat": [node("Concat", "x x", "both", axis=0), node("Gather", "both order", "moved")],
    "where": [node("Where", "yes x x", "t"), node("Gather", "t order", "moved")],
    "table": [node("Gather", "table ids", "moved")],
    "largest": [node("Max", "x x", "t"), node("Gather", "t order", "moved")],
}


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("count", [10, 20_000])
def test_bf16_does_not_narrow_what_decides(tvp, move, count):
    x = np.resize(np.float32([-999, -1000, 1001.7, 65504, 257]), count)
    order = np.arange(count)
    inputs = {"x": x, "ids": order}
    constants = {"order": order, "table": x, "yes": True, "marker": x[0], "many": x}
    for last, expected in [
        (node("Equal", "moved marker", "y"), x == -999),
        (node("Equal", "moved many", "y"), x == x),
        (node("Cast", "moved", "y", to=TensorProto.INT32), np.int32(x)),
        (node("Cast", "moved", "y", to=TensorProto.FLOAT16), np.float16(x)),
    ]:
        y = evaluate(tvp, [*MOVES[move], last], inputs, constants, "--precision=bf16")
        np.testing.assert_array_equal(y, expected)


@pytest.mark.parametrize("parallel", [[], ["--parallel=data=2"]])
def test_bf16_finds_the_largest_of_close_values(tvp, parallel):
    x = np.ones((2, 30_000), np.float32)
    x[0, 29_000] = x[1, 7] = 1.0001
    y = apply(tvp, "ArgMax", x, axis=1, keepdims=0, options=["--precision=bf16", *parallel])
    assert y.tolist() == [29_000, 7]


def test_bf16_shifts_a_softmax_by_its_own_largest_value(tvp):
    x = {"x": np.full((1, 140_000), 1e6 + 1000, np.float32)}
    nodes = [node("Softmax", "x", "y"), node("Less", "x zero", "negative")]
    model = make_model(nodes, x, "y negative", {"zero": np.float32(0)})
    np.testing.assert_allclose(tvp.run(model, x, "--precision=bf16").outputs[0], 1 / 140_000, 4e-3)


def test_bf16_shifts_a_recomputed_softmax_by_its_own_largest_value(tvp):
    nodes = [node("Add", "x mask", "masked"), node("Softmax", "masked", "y")]
    x, mask = {"x": np.zeros((2, 64), np.float32)}, {"mask": np.float32(-1e5)}
    assert (evaluate(tvp, nodes, x, mask, "--precision=bf16", "-p", "tpu-v3") == 1 / 64).all()


def test_bf16_keeps_what_a_scatter_or_a_fine_quantiser_passes_on(tvp):
    x = {"x": np.float32([-999, 1001, 257, 3])}
    constants = {"at": [3], "one": np.float32([1]), "zero": np.int16([0])}
    scatter = node("ScatterElements", "x at one", "t", reduction="add")
    nodes = [scatter, node("Cast", "t", "y", to=TensorProto.INT64)]
    assert evaluate(tvp, nodes, x, constants, "--precision=bf16").tolist() == [-999, 1001, 257, 4]
    nodes = [node("QuantizeLinear", "x one zero", "y")]
    assert (evaluate(tvp, nodes, x, constants, "--precision=bf16", opset=21) == x["x"]).all()


def test_a_long_quantised_sum_does_not_wrap(tvp):
    nodes = [node("DequantizeLinear", f"{name} scale", f"real_{name}") for name in "ab"]
    inputs = {"a": np.full((1, 40_000), 255, np.uint8), "b": np.full((40_000, 1), 255, np.uint8)}
    nodes.append(node("MatMul", "real_a real_b", "y"))
    assert evaluate(tvp, nodes, inputs, {"scale": np.float32(1 / 255)}) == 40_000


@pytest.mark.parametrize("rows", [8, 1025])
def test_a_product_of_constants_is_accurate_at_any_size(tvp, rows):
    constants = {"a": np.full((rows, 512), 1.003, np.float32), "b": np.ones((512, 512), np.float32)}
    y = evaluate(tvp, [node("MatMul", "a b", "y")], {}, constants)
    np.testing.assert_allclose(y, 512 * 1.003, 1e-4)


def test_a_cast_to_16_bits_rounds_once(tvp):
    x = np.float64([65519.999999, 2049.0000001])
    assert apply(tvp, "Cast", x, to=TensorProto.FLOAT16).tolist() == [65504, 2050]
    assert (
        apply(tvp, "Cast", np.int32([2**24 + 2**16 + 1]), to=TensorProto.BFLOAT16) == 2**24 + 2**17
    )


@pytest.mark.parametrize("options", PRECISIONS)
def test_counts_epsilons_and_statistics_are_wide(tvp, options):
    image = np.full((1, 1, 256, 257), 300, np.float16)
    one, zero = np.ones(1, np.float16), np.zeros(1, np.float16)
    assert apply(tvp, "GlobalAveragePool", image, options=options) == 300
    assert apply(tvp, "AveragePool", image, kernel_shape=[256, 257], options=options) == 300
    flat = apply(tvp, "InstanceNormalization", image, one, one, epsilon=1e-12, options=options)
    assert (flat == 1).all()
    statistics = np.float32([-700]), np.float32([1e6])
    scaled = apply(tvp, "BatchNormalization", image, one, zero, *statistics, options=options)
    assert (scaled == 1).all()


@pytest.mark.parametrize("options", PRECISIONS[:2])
def test_the_largest_finite_values_stay_finite(tvp, options):
    for x in np.float16([[65504, 1]]), np.float32([[LOWEST, 1]]):
        y = apply(tvp, "MatMul", x, np.eye(2, dtype=x.dtype), options=options)
        np.testing.assert_allclose(y, x, 4e-3)
        np.testing.assert_allclose(apply(tvp, "Neg", x, options=options), -x, 4e-3)


def test_a_long_sum_of_constants_keeps_its_later_terms(tvp):
    nodes = [node("Expand", "tenth shape", "all"), node("ReduceMean", "all", "y")]
    y = evaluate(tvp, nodes, {}, {"tenth": np.float32(0.1), "shape": [2**24]})
    np.testing.assert_allclose(y, 0.1, 1e-4)


@pytest.mark.parametrize(
    ("op", "operands", "expected"),
    [
        ("ReduceMean", [np.int32([2**31 - 1, 2**31 - 3])], 2**31 - 2),
        ("ReduceMean", [np.int64([2**62 + 1, 2**62 + 3, 2**62 + 7])], 2**62 + 3),
        ("ReduceMean", [np.int64([7, -9, -8, 20, -3])], 1),
        ("ReduceMean", [np.int64([10, -1])], 4),
        ("ReduceMean", [np.int64([-10, 1])], -4),
        ("ReduceL2", [np.int32([300_000, 400_000])], 500_000),
        ("Pow", [np.int64([10]), np.float32(15)], 10**15),
        ("Pow", [np.int64([3]), np.float16(30)], 3**30),
        ("Pow", [np.int32([0]), np.int64([2**32])], 0),
        ("Pow", [np.float16([-1]), np.int64(2049)], -1),
        ("Pow", [np.float32([-1]), np.int64([2**24 + 1])], -1),
        ("Shrink", [np.int32([2**30 + 1])], 2**30 + 1),
    ],
)
def test_integers_are_worked_out_wide(tvp, op, operands, expected):
    assert apply(tvp, op, *operands).tolist() == [expected]


@pytest.mark.parametrize("antialias", [0, 1])
@pytest.mark.parametrize("white", [np.uint8(255), np.int8(-128), np.int32(2**31 - 1)])
def test_a_flat_image_stays_flat(tvp, antialias, white):
    resize = helper.make_node(
        "Resize", ["x", "", "", "to"], ["y"], mode="linear", antialias=antialias
    )
    x = {"x": np.full((1, 1, 23, 23), white)}
    assert (evaluate(tvp, [resize], x, {"to": [1, 1, 7, 31]}, opset=19) == white).all()
