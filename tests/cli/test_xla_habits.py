"""Each habit of the profile `xla` costs what it should, and changes no value but by rounding."""

import numpy as np
import pytest
from harness import make_model, node, normal, relative_error, settings

IN_HBM = [
    "-p",
    "tpu-v6e",
    "--check-hazards",
    *settings(compiler__keep_on_chip="false", compiler__preload="false"),
]


def both_ways(tvp, model, inputs, habit, values=("true", "false"), options=IN_HBM):
    return [tvp.run(model, inputs, *options, f"--set=compiler.{habit}={value}") for value in values]


def stablehlo(tvp, arguments, result, body):
    (tvp.folder / "program.mlir").write_text(
        f"func.func @main({arguments}) -> {result} {{\n{body}\n}}\n"
    )
    return "program.mlir"


def test_rows_between_products_are_padded_to_whole_registers(tvp):
    inputs = {"x": normal(300, 128)}
    nodes = [node("MatMul", "x v", "h"), node("MatMul", "h w", "y")]
    model = make_model(nodes, inputs, constants={"v": normal(128, 72), "w": normal(72, 128)})
    padded, dense = both_ways(tvp, model, inputs, "tiled_layouts")
    assert padded.outputs[0].tobytes() == dense.outputs[0].tobytes()
    for traffic in "hbm_read_bytes", "hbm_write_bytes":
        assert padded.total(traffic) - dense.total(traffic) == 300 * (128 - 72) * 4


def test_part_of_a_register_is_read_whole(tvp):
    inputs = {"x": normal(300, 128)}
    bounds = {"from": np.array([64]), "to": np.array([128]), "axis": np.array([1])}
    model = make_model(
        [node("Slice", "x from to axis", "s"), node("Neg", "s", "y")], inputs, constants=bounds
    )
    whole, part = both_ways(tvp, model, inputs, "tiled_layouts")
    assert (whole.outputs[0] == -inputs["x"][:, 64:]).all()
    assert whole.total("hbm_read_bytes") == 2 * part.total("hbm_read_bytes")


def convolution(batch, channels, filters):
    inputs = {"x": normal(batch, channels, 10, 12)}
    nodes = [
        node("Conv", "x w", "c", pads=[1] * 4),
        node("InstanceNormalization", "c g g", "n"),
        node("MaxPool", "n", "p", kernel_shape=[2, 2], strides=[2, 2]),
        node("Flatten", "p", "f"),
        node("Relu", "f", "y"),
    ]
    return make_model(
        nodes, inputs, "y n", {"w": normal(filters, channels, 3, 3), "g": normal(filters)}
    ), inputs


def test_taps_that_are_not_packed_take_folds_of_their_own(tvp):
    model, inputs = convolution(4, 16, 32)
    runs = both_ways(tvp, model, inputs, "packed_axes", (2, 1, 0))
    assert len({run.outputs[0].tobytes() for run in runs}) == 1
    cycles = [run.total("mxu_cycles") for run in runs]
    assert 1.5 * cycles[0] < cycles[1] < cycles[2] / 2


@pytest.mark.parametrize(("channels", "filters"), [(3, 8), (3, 128), (128, 8)])
def test_a_large_batch_goes_across_the_lanes(tvp, channels, filters):
    model, inputs = convolution(128, channels, filters)
    narrow, wide = (
        tvp.run(model, inputs, *IN_HBM, f"--set=vpu.lanes={lanes}") for lanes in (128, 512)
    )
    for ours, other in zip(narrow.outputs, wide.outputs, strict=True):
        assert relative_error(ours, other) < 1e-5
    listing = tvp.call("compile", "model.onnx", "--listing").stdout
    assert f"float32[10,12,{filters},128,3,3,{channels}]" in listing.replace("[10,12,1,", "[10,12,")


def test_attentions_weights_are_stored_wide(tvp):
    inputs = {"q": normal(2, 128, 32), "k": normal(2, 32, 256), "v": normal(2, 256, 128)}
    model = make_model(
        [node("MatMul", "q k", "s"), node("Softmax", "s", "p"), node("MatMul", "p v", "y")], inputs
    )
    wide, narrow = both_ways(
        tvp, model, inputs, "wide_softmax", options=[*IN_HBM, "--precision=bf16"]
    )
    assert wide.outputs[0].tobytes() == narrow.outputs[0].tobytes()
    assert wide.total("hbm_write_bytes") - narrow.total("hbm_write_bytes") == 2 * 128 * 256 * 2
    # In three passes, the scores are written once, and the weights never.
    fused, apart = both_ways(tvp, model, inputs, "softmax_rows")
    assert relative_error(apart.outputs[0], fused.outputs[0]) < 1e-6
    assert apart.total("hbm_write_bytes") == pytest.approx(fused.total("hbm_write_bytes"), rel=0.02)
    assert apart.total("hbm_read_bytes") - fused.total("hbm_read_bytes") == pytest.approx(
        2 * 128 * 256 * 4, rel=0.02
    )


def test_a_reduction_to_one_number_goes_through_hbm(tvp):
    inputs = {"x": normal(1, 1024)}
    model = make_model([node("Softmax", "x", "y")], inputs)
    on_chip, in_hbm = both_ways(tvp, model, inputs, "scalars_on_chip", options=["-p", "tpu-v6e"])
    assert in_hbm.total("hbm_write_bytes") == on_chip.total("hbm_write_bytes") + 2 * 4
    assert in_hbm.cycles > on_chip.cycles + 2 * 2 * 600


@pytest.mark.parametrize("length", [5, 128, 300, 20000])
def test_a_running_sum_by_windows(tvp, length):
    row = f"tensor<3x{length}xi32>"
    body = f"""%zero = stablehlo.constant dense<0> : tensor<i32>
      %y = "stablehlo.reduce_window"(%x, %zero) <{{
          padding = dense<[[0, 0], [{length - 1}, 0]]> : tensor<2x2xi64>,
          window_dimensions = array<i64: 1, {length}>}}> ({{
        ^bb0(%a: tensor<i32>, %b: tensor<i32>):
          %s = stablehlo.add %a, %b : tensor<i32>
          stablehlo.return %s : tensor<i32>
      }}) : ({row}, tensor<i32>) -> {row}
      return %y : {row}"""
    inputs = {"arg0": (100 * normal(3, length)).astype(np.int32)}
    windows, running = both_ways(
        tvp, stablehlo(tvp, f"%x: {row}", row, body), inputs, "scan_window", (128, 0)
    )
    for run in windows, running:
        assert (run.outputs[0] == inputs["arg0"].cumsum(1)).all()
    assert length < 20000 or windows.total("vpu_cycles") > 1.5 * running.total("vpu_cycles")


@pytest.mark.parametrize(
    ("between", "products"), [("", 1), ("%z = stablehlo.optimization_barrier %x : T", 2)]
)
def test_equal_work_is_done_once_but_for_a_barrier(tvp, between, products):
    product = "stablehlo.dot_general X, X, contracting_dims = [1] x [0] : (T, T) -> T"
    body = f"""%a = {product.replace("X", "%x")}
      {between}
      %b = {product.replace("X", "%z" if between else "%x")}
      %y = stablehlo.multiply %a, %b : T
      return %y : T""".replace("T", matrix := "tensor<64x64xf32>")
    x = normal(64, 64)
    result = tvp.run(stablehlo(tvp, f"%x: {matrix}", matrix, body), {"arg0": x}, "--precision=fp32")
    assert result.total("macs") == products * 64**3
    assert relative_error(result.outputs[0], (x.astype(float) @ x) ** 2) < 1e-5


def test_a_gather_takes_its_time_for_each_index(tvp):
    inputs = {"x": normal(64), "i": np.arange(4000) % 64}
    model = make_model([node("Gather", "x i", "y")], inputs)
    quick, slow = (
        tvp.run(model, inputs, "-p", "tpu-v6e", f"--set=dma.index_interval={n}") for n in (20, 30)
    )
    assert slow.cycles - quick.cycles == pytest.approx(4000 * 10, rel=0.05)


def test_a_map_that_two_softmaxes_share_is_not_rounded_for_one_pass_only(tvp):
    inputs = {"x": normal(300, 200)}
    nodes = [
        node("Mul", "x c", "p"),
        node("Softmax", "p", "y", axis=0),
        node("Softmax", "p", "z", axis=1),
    ]
    model = make_model(nodes, inputs, "y z", {"c": np.float32(43.21)})
    for axis, shares in enumerate(tvp.run(model, inputs, "--precision=bf16").outputs):
        np.testing.assert_allclose(shares.sum(axis), 1, atol=0.01)


def test_paddings_of_either_zero_are_not_shared(tvp):
    row, padded = "tensor<3xf32>", "tensor<4xf32>"
    body = "".join(
        f"""%zero{i} = stablehlo.constant dense<{zero}> : tensor<f32>
          %p{i} = stablehlo.pad %x, %zero{i}, low = [1], high = [0], interior = [0]
            : ({row}, tensor<f32>) -> {padded}
        """
        for i, zero in enumerate(["0.0", "-0.0"])
    )
    body += f"%y = stablehlo.atan2 %p1, %p0 : {padded}\nreturn %y : {padded}"
    assert np.signbit(
        tvp.run(stablehlo(tvp, f"%x: {row}", padded, body), {"arg0": normal(3)}).outputs[0][0]
    )
