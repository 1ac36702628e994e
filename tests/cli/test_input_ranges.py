"""An input may be rounded to its type, and is refused where more than that would change."""

import numpy as np
import pytest
from harness import make_model, node

LARGEST = np.finfo(np.float32).max


def identity(tvp, declared, given):
    """The arguments that run `given`, of shape [2, 2], through a model of the declared type."""
    model = make_model([node("Transpose", "x", "y")], {"x": np.zeros((2, 2), declared)})
    return tvp.save(model), *tvp.feed({"x": given})


def with_one(value, kind):
    return np.array([[0, 1], [value, 0]], kind)


@pytest.mark.parametrize(
    ("declared", "kind", "held", "outside"),
    [
        ("f2", "f4", 65519, 65520),
        ("f2", "i4", -65504, -70000),
        ("f4", "f8", float(LARGEST), 3.5e38),
        ("i1", "i8", -128, -129),
        ("u1", "f4", 255, 256),
        ("u8", "i8", 2**63 - 1, -1),
        ("i8", "u8", 2**63 - 1, 2**63),
        ("i8", "f8", -(2.0**63), 2.0**63),
        ("i4", "f8", 7, 7.5),
        ("i4", "f4", 7, np.nan),
        ("?", "i8", 1, 2),
        ("?", "f4", 1, 0.5),
    ],
)
def test_the_edge_of_a_declared_type(tvp, declared, kind, held, outside):
    given = with_one(held, kind)
    workload, *options = identity(tvp, declared, given)
    [found] = tvp.run(workload, {}, *options, "--precision=fp32").outputs
    np.testing.assert_array_equal(found.T, given.astype(declared))
    message = tvp.refusal("run", *identity(tvp, declared, with_one(outside, kind)))
    shown = message.split("cannot hold the value ")[1]
    assert "at position 2, which is [1,0]" in shown
    np.testing.assert_allclose(float(shown.split()[0]), outside)


def product_of(tvp, value, *options):
    a = with_one(value, "f4")
    return "run", "gemm:2x2x2", *tvp.feed({"a": a, "b": np.eye(2, dtype="f4")}), *options


@pytest.mark.parametrize(
    ("options", "held", "outside"),
    [
        ("--precision=fp8", 448, 465),
        ("--precision=fp8", -448, np.inf),
        ("--precision=int8", 127, 128),
        ("--platform=gpu-v100", 65504, 1e5),
    ],
)
def test_the_edge_of_a_chosen_type(tvp, options, held, outside):
    report = tvp.json(*product_of(tvp, held, options), "--outputs=out")
    assert tvp.result(report).outputs[0][1, 0] == held
    assert "at position 2" in tvp.refusal(*product_of(tvp, outside, options))


@pytest.mark.parametrize("value", [np.inf, -np.inf, np.nan, LARGEST, -LARGEST, -3.4e38])
def test_bf16_keeps_special_values_and_leaves_a_mask_finite(tvp, value):
    report = tvp.json(*product_of(tvp, value, "--precision=bf16"), "--outputs=out")
    np.testing.assert_allclose(tvp.result(report).outputs[0][1, 0], value, rtol=2**-7)
