"""Products that gather or make an operand on their own tiles, and products in the VPU's lanes."""

import numpy as np
import pytest
from harness import make_model, node, normal, relative_error, settings
from onnx import TensorProto

PLATFORMS = [
    ["-p", "tpu-v6e"],
    settings(
        cores=3, vmem__size="256KiB", mxu__rows=32, mxu__cols=16, mxu__accumulator_size="16KiB"
    ),
]
on_platforms = pytest.mark.parametrize("platform", PLATFORMS, ids=["v6e", "cramped"])


@on_platforms
@pytest.mark.parametrize("ids", [[5], [6, 0, -1]])
@pytest.mark.parametrize("is_constant", [True, False])
def test_chosen_experts_are_read_once(tvp, platform, ids, is_constant):
    weights = {"w": normal(8, 200, 130)}
    inputs = {"x": normal(len(ids), 9, 200), "e": np.array(ids)} | ({} if is_constant else weights)
    nodes = [node("Gather", "w e", "g"), node("MatMul", "x g", "y")]
    model = make_model(nodes, inputs, constants=weights if is_constant else {})
    result = tvp.run(model, inputs, *platform, "--precision=fp32", "--check-hazards")
    assert relative_error(result.outputs[0], inputs["x"] @ weights["w"][ids].astype(float)) < 1e-6
    assert len(result.report["layers"]) == 1
    assert result.total("hbm_read_bytes") < 1.3 * len(ids) * weights["w"][0].nbytes


def test_an_expert_that_does_not_exist_is_refused(tvp):
    inputs = {"x": normal(1, 9, 200), "e": np.array([8])}
    nodes = [node("Gather", "w e", "g"), node("MatMul", "x g", "y")]
    model = tvp.save(make_model(nodes, inputs, constants={"w": normal(8, 200, 130)}))
    assert "index 8 is out of range" in tvp.refusal("run", model, *tvp.feed(inputs))


@on_platforms
@pytest.mark.parametrize("rows", [1, 300])
@pytest.mark.parametrize("block", [0, 32])
def test_quantised_weights_are_read_as_stored_for_the_same_bits(tvp, platform, rows, block):
    scales = abs(normal(16, 384) if block else normal(384))
    constants = {
        "w": (30 * normal(512, 384)).astype(np.int8),
        "s": scales,
        "z": (3 * scales).astype(np.int8),
    }
    layout = {"axis": 0, "block_size": block} if block else {"axis": 1}
    inputs = {"x": normal(rows, 512)}
    nodes = [node("DequantizeLinear", "w s z", "d", **layout), node("MatMul", "x d", "y")]
    model = make_model(nodes, inputs, constants=constants, opset=21)
    narrow, wide = (
        tvp.run(model, inputs, *platform, "--check-hazards", *settings(compiler__narrow_weights=on))
        for on in ("true", "false")
    )
    assert narrow.outputs[0].tobytes() == wide.outputs[0].tobytes()
    assert rows > 1 or narrow.total("hbm_read_bytes") < 0.35 * wide.total("hbm_read_bytes")


@on_platforms
def test_keys_that_heads_share_are_not_copied(tvp, platform):
    inputs = {"q": normal(12, 40, 64), "k": normal(3, 1, 64, 500)}
    nodes = [
        node("Expand", "k many", "e"),
        node("Reshape", "e heads", "r"),
        node("MatMul", "q r", "y"),
    ]
    model = make_model(
        nodes,
        inputs,
        constants={"many": np.array([3, 4, 64, 500]), "heads": np.array([12, 64, 500])},
    )
    result = tvp.run(
        model, inputs, *platform, "--precision=fp32", "--set=compiler.keep_on_chip=false"
    )
    assert (
        relative_error(
            result.outputs[0], inputs["q"] @ np.repeat(inputs["k"][:, 0], 4, 0).astype(float)
        )
        < 1e-6
    )
    assert result.total("hbm_write_bytes") == result.outputs[0].nbytes


def corners(*shape, seed):
    """Every size of number, with zeros of both signs, so that sums underflow and overflow."""
    random = np.random.default_rng(seed)
    scales = random.choice(
        [0, 1, 1, 1, 2.0**-70, 2.0**-64, 2.0**63], shape[:1] + (1,) * (len(shape) - 1)
    )
    return (normal(*shape, seed=seed) * scales).astype(np.float32)


@on_platforms
@pytest.mark.parametrize(
    ("left", "right"), [((60, 1, 70), (60, 70, 33)), ((60, 50, 9), (60, 9, 1))]
)
def test_lanes_give_the_mxus_bits(tvp, platform, left, right):
    inputs = {"a": corners(*left, seed=1), "b": corners(*right, seed=2)}
    model = make_model([node("MatMul", "a b", "y")], inputs)
    lanes, mxu = (
        tvp.run(
            model, inputs, *platform, "--check-hazards", *settings(compiler__thin_products=unit)
        )
        for unit in ("lanes", "mxu")
    )
    assert lanes.total("mxu_cycles") == 0 < mxu.total("mxu_cycles")
    assert lanes.total("macs") == mxu.total("macs")
    assert lanes.outputs[0].tobytes() == mxu.outputs[0].tobytes()


@on_platforms
@pytest.mark.parametrize("stride", [1, 2])
def test_a_depthwise_convolution_is_quicker_in_lanes_for_the_same_bits(tvp, platform, stride):
    inputs = {"x": normal(2, 144, 19, 19)}
    convolution = node("Conv", "x w b", "y", group=144, pads=[1] * 4, strides=[stride] * 2)
    model = make_model(
        [convolution], inputs, constants={"w": normal(144, 1, 3, 3), "b": normal(144)}
    )
    lanes, mxu = (
        tvp.run(
            model, inputs, *platform, "--check-hazards", *settings(compiler__thin_products=unit)
        )
        for unit in ("quicker", "mxu")
    )
    assert lanes.outputs[0].tobytes() == mxu.outputs[0].tobytes() and lanes.cycles < mxu.cycles


def test_a_product_that_fills_the_mxu_stays_there(tvp):
    shapes = {"a": (TensorProto.FLOAT, [4, 256, 256]), "b": (TensorProto.FLOAT, [4, 256, 256])}
    result = tvp.time(
        make_model([node("MatMul", "a b", "y")], shapes), "--set=compiler.thin_products=lanes"
    )
    assert result.total("mxu_cycles") > 0 == result.total("vpu_cycles")
