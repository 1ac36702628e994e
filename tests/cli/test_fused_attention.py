"""Attention that the compiler finds in a graph, against NumPy."""

import numpy as np
import pytest
from harness import make_model, node, normal, relative_error, settings
from onnx import TensorProto, helper

FINDS = settings(compiler__find_attention="true")
LOWEST = np.finfo(np.float32).min


def attended(logits, v):
    largest = logits.max(-1, keepdims=True)
    weights = np.exp(logits - np.where(np.isinf(largest), 0, largest))
    return weights / np.maximum(weights.sum(-1, keepdims=True), 1) @ v


def is_fused(tvp, model, *options):
    listing = tvp.call("compile", tvp.save(model), "--listing", *options)
    assert listing.returncode == 0, listing.stderr
    return "attention bhgqkde" in listing.stdout


@pytest.mark.parametrize("seed", range(40))
def test_the_operator_on_random_sizes_and_platforms(tvp, seed):
    random = np.random.default_rng([seed, 7])

    def pick(*choices):
        return choices[random.integers(len(choices))]

    batch, heads, group = pick(1, 2), pick(1, 3), pick(1, 1, 4)
    queries, keys, size, width = pick(1, 5, 70), pick(2, 70, 133), pick(8, 20), pick(8, 12)
    q = normal(batch, heads * group, queries, size)
    inputs = {
        "q": q,
        "k": normal(batch, heads, keys, size),
        "v": normal(batch, heads, keys, width, seed=1),
    }
    k, v = (np.repeat(inputs[name], group, 1).astype(np.float64) for name in "kv")
    is_causal, softcap, mask = pick(0, 1), pick(0.0, 0.0, 2.0), pick(None, bool, np.float32)
    logits = q @ k.swapaxes(2, 3) / np.sqrt(size)
    logits = softcap * np.tanh(logits / softcap) if softcap else logits
    if mask:
        given = normal(pick(1, batch), pick(1, heads * group), pick(1, queries), keys, seed=2)
        inputs["mask"] = given > 0.5 if mask is bool else given
        logits = np.where(inputs["mask"], logits, -np.inf) if mask is bool else logits + given
    if is_causal:
        logits = np.where(np.tri(queries, keys, dtype=bool), logits, -np.inf)
    operator = node("Attention", " ".join(inputs), "y", is_causal=is_causal, softcap=softcap)
    model = make_model([operator], inputs, opset=23)
    options = settings(
        cores=pick(1, 2, 3),
        vmem__size=pick("256KiB", "16MiB"),
        compiler__attention_block=pick(0, 16, 1024),
    )
    options.append("--precision=fp32")
    assert is_fused(tvp, model, *options)
    result = tvp.run(model, inputs, *options, "--check-hazards")
    np.testing.assert_allclose(result.outputs[0], attended(logits, v), atol=2e-5)


def spelt(mask_nodes, inputs, constants, outputs="y"):
    nodes = [
        node("MatMul", "q k", "s"),
        *mask_nodes,
        node("Softmax", "l", "p"),
        node("MatMul", "p v", "y"),
    ]
    return make_model(nodes, inputs, outputs, constants)


LENGTH = 96
SEEN = np.tri(LENGTH, dtype=bool)
QKV = {
    "q": normal(2, LENGTH, 16),
    "k": normal(2, 16, LENGTH, seed=1),
    "v": normal(2, LENGTH, 16, seed=2),
}
SCORES = QKV["q"].astype(np.float64) @ QKV["k"]
POSITIONS = {"i": np.arange(LENGTH)[:, None], "j": np.arange(LENGTH), "low": np.float32(-1e9)}
ONE_LATER = SEEN | (POSITIONS["i"] == 3) & (POSITIONS["j"] == 80)
BLIND_ROW = SEEN & (POSITIONS["i"] != 3)
ADD, WHERE = [node("Add", "s m", "l")], [node("Where", "m s low", "l")]
MASKS = {
    "infinite": (ADD, {"m": np.where(SEEN, 0, -np.inf).astype("f4")}, SEEN, True),
    "lowest": (ADD, {"m": np.where(SEEN, 0, LOWEST).astype("f4")}, SEEN, True),
    "bools": (WHERE, {"m": SEEN, "low": LOWEST}, SEEN, True),
    "positions": ([node("LessOrEqual", "j i", "m"), *WHERE], POSITIONS, SEEN, True),
    "one later key": (WHERE, {"m": ONE_LATER, "low": LOWEST}, ONE_LATER, False),
    "a row that sees no key": (WHERE, {"m": BLIND_ROW, "low": LOWEST}, BLIND_ROW, False),
}


@pytest.mark.parametrize("name", MASKS)
def test_tiles_are_skipped_only_under_a_causal_mask(tvp, name):
    nodes, constants, seen, skips = MASKS[name]
    options = [*FINDS, "--precision=fp32", *settings(compiler__attention_block=16)]
    result = tvp.run(spelt(nodes, QKV, constants), QKV, *options)
    expected = attended(np.where(seen, SCORES, LOWEST), QKV["v"])
    np.testing.assert_allclose(result.outputs[0], expected, atol=1e-4)
    assert result.total("macs") == 2 * 2 * 16 * 16 * 16 * (21 if skips else 36)


def test_a_mask_that_is_an_input_is_not_taken_for_causal(tvp):
    inputs = QKV | {"m": SEEN}
    result = tvp.run(
        spelt(WHERE, inputs, {"low": LOWEST}), inputs, *FINDS, "--set=compiler.attention_block=16"
    )
    assert result.total("macs") == 2 * 2 * 16 * LENGTH**2


def test_many_operands_take_a_command_of_their_own(tvp):
    biases = {
        f"b{i}": normal(*shape, seed=i)
        for i, shape in enumerate([(LENGTH,), (LENGTH, 1), (2, 1, 1), SEEN.shape])
    }
    inputs = QKV | biases
    model = spelt([node("Sum", "s " + " ".join(biases), "l")], inputs, {})
    assert is_fused(tvp, model, *FINDS)
    result = tvp.run(model, inputs, *FINDS, "--precision=fp32", "--check-hazards")
    np.testing.assert_allclose(
        result.outputs[0], attended(SCORES + sum(biases.values()), QKV["v"]), atol=1e-4
    )


def test_it_is_left_alone_if_its_weights_are_wanted_or_xla_would(tvp):
    plain = [node("Identity", "s", "l")]
    assert is_fused(tvp, spelt(plain, QKV, {}), *FINDS)
    assert not is_fused(tvp, spelt(plain, QKV, {}))
    assert not is_fused(tvp, spelt(plain, QKV, {}, "y p"), *FINDS)


def test_one_pass_is_as_accurate_as_the_unfused_form(tvp):
    inputs = {
        "q": normal(1, 4, 600, 16),
        "k": normal(1, 1, 600, 16),
        "v": normal(1, 1, 600, 16, seed=1),
    }
    model = make_model([node("Attention", "q k v", "y")], inputs, opset=23)
    expected = attended(
        inputs["q"].astype(np.float64) @ inputs["k"].swapaxes(2, 3) / 4, inputs["v"]
    )
    fused, unfused = (
        relative_error(
            tvp.run(model, inputs, *settings(compiler__tiled_attention=on)).outputs[0], expected
        )
        for on in ("true", "false")
    )
    assert fused < 1.2 * unfused < 0.01


def test_the_operators_scores_stay_on_the_chip(tvp):
    shapes = {
        name: (TensorProto.FLOAT, [1, heads, 8192, 128])
        for name, heads in zip("qkv", (32, 8, 8), strict=True)
    }
    model = make_model([node("Attention", "q k v", "y", is_causal=1)], shapes, opset=23)
    assert tvp.time(model, "-p", "tpu-v6e").total("hbm_bytes") < 2**29


def test_a_mask_that_a_loop_picks_is_not_taken_for_its_first(tvp):
    def declared(name, kind=TensorProto.FLOAT):
        return helper.make_tensor_value_info(name, kind, None)

    nodes = [
        node("MatMul", "q k", "s"),
        node("Where", "seen zero low", "m"),
        node("Add", "s m", "l"),
        node("Softmax", "l", "p"),
        node("MatMul", "p v", "mixed"),
    ]
    body = helper.make_graph(
        nodes, "body", [declared("seen", TensorProto.BOOL)], [declared("mixed")]
    )
    masks = np.stack([SEEN, np.ones_like(SEEN)])
    constants = {"masks": masks, "zero": np.float32(0), "low": np.float32(-np.inf)}
    model = make_model(
        [node("Scan", "masks", "y", body=body, num_scan_inputs=1)], QKV, constants=constants
    )
    result = tvp.run(model, QKV, *FINDS, "--precision=fp32", "--set=compiler.attention_block=16")
    expected = attended(np.where(masks[:, None], SCORES, -np.inf), QKV["v"])
    np.testing.assert_allclose(result.outputs[0], expected, atol=1e-4)


def test_what_only_looks_like_a_softmax_is_left_alone(tvp):
    nodes = [
        node("MatMul", "q k", "raw"),
        node("Sub", "raw thirty", "s"),
        node("ReduceMax", "s", "largest", axes=[-1]),
        node("Max", "largest zero", "shift"),
        node("Sub", "s shift", "d"),
        node("Exp", "d", "e"),
        node("ReduceSum", "e last", "sum"),
        node("Max", "sum one", "divisor"),
        node("Div", "e divisor", "p"),
        node("MatMul", "p v", "y"),
    ]
    numbers = {"thirty": np.float32(30), "one": np.float32(1), "last": np.array([-1])}
    assert not is_fused(
        tvp, make_model(nodes, QKV, constants=numbers | {"zero": np.float32(0)}), *FINDS
    )
    assert is_fused(tvp, make_model(nodes, QKV, constants=numbers | {"zero": LOWEST}), *FINDS)


def test_a_mask_keeps_its_own_roundings(tvp):
    nodes = [
        node("Sub", "i j", "distance"),
        node("Cast", "distance", "rough", to=TensorProto.FLOAT16),
        node("Equal", "rough far", "m"),
        node("Where", "m low s", "l"),
    ]
    inputs = QKV | {
        "i": 4096 + np.arange(LENGTH, dtype="f4")[:, None],
        "j": np.arange(LENGTH, dtype="f4"),
    }
    result = tvp.run(
        spelt(nodes, inputs, {"far": np.float16(4096), "low": LOWEST}),
        inputs,
        *FINDS,
        "--precision=fp32",
    )
    hidden = (inputs["i"] - inputs["j"]).astype(np.float16) == 4096
    np.testing.assert_allclose(
        result.outputs[0], attended(np.where(hidden, LOWEST, SCORES), QKV["v"]), atol=1e-4
    )


@pytest.mark.parametrize("queries", [1, 20])
def test_keys_that_are_repeated_for_a_group_are_read_once(tvp, queries):
    inputs = {
        "q": normal(2, 12, queries, 32),
        "ks": normal(2, 3, 1, 32, 512),
        "vs": normal(2, 3, 1, 512, 32),
    }
    constants = {
        "many": np.array([1, 1, 4, 1, 1]),
        "kh": np.array([2, 12, 32, 512]),
        "vh": np.array([2, 12, 512, 32]),
    }
    model = spelt([node("Identity", "s", "l")], inputs, constants)
    for x in "kv":
        model.graph.node.insert(0, node("Reshape", f"{x}e {x}h", x))
        model.graph.node.insert(0, node("Expand", f"{x}s many", f"{x}e"))
    options = [
        *FINDS,
        "--precision=fp32",
        *settings(compiler__attention_block=0, compiler__keep_on_chip="false"),
    ]
    result = tvp.run(model, inputs, *options)
    k, v = (np.repeat(inputs[name][:, :, 0], 4, 1).astype(float) for name in ("ks", "vs"))
    np.testing.assert_allclose(result.outputs[0], attended(inputs["q"] @ k, v), atol=1e-4)
    assert result.total("hbm_read_bytes") == sum(array.nbytes for array in inputs.values())
