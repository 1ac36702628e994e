"""Corners that ONNX's node tests leave out, against ONNX Runtime."""

import numpy as np
import onnxruntime
import pytest
from harness import make_model, node, normal
from onnx import AttributeProto, TensorProto, helper


def check(tvp, model, inputs):
    model.ir_version = 10
    expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)
    actual = tvp.run(model, inputs, "--precision=fp32").outputs
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)


def test_attention_with_a_wholly_masked_row(tvp):
    inputs = {name: normal(1, 2, 4, 8, seed=seed) for seed, name in enumerate("qkv")}
    inputs["mask"] = np.tril(np.ones((4, 4), bool), -1)
    check(tvp, make_model([node("Attention", "q k v mask", "y")], inputs, opset=23), inputs)


@pytest.mark.parametrize("scale", [0.5, 1.5])
@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_aligned_corners_at_a_fractional_length(tvp, scale, mode):
    x = {"x": normal(1, 2, 15, 9)}
    options = {"mode": mode, "coordinate_transformation_mode": "align_corners"}
    nodes = [helper.make_node("Resize", ["x", "", "scales"], ["y"], **options)]
    model = make_model(nodes, x, constants={"scales": np.float32([1, 1, scale, scale])})
    assert "give sizes" in tvp.refusal("run", tvp.save(model))
    model.producer_name = "pytorch"
    check(tvp, model, x)


def test_functions_with_overloads_and_default_or_unset_attributes(tvp):
    def function(overload, op, defaults):
        body = node(op, "a", "b")
        body.attribute.add(name="alpha", ref_attr_name="k", type=AttributeProto.FLOAT)
        opsets = [helper.make_opsetid("", 17)]
        unset = [] if defaults else ["k"]
        return helper.make_function(
            "own", "F", ["a"], ["b"], [body], opsets, unset, defaults, overload=overload
        )

    x = {"x": normal(20)}
    calls = [
        node("F", "x", "t", domain="own", overload="first"),
        node("F", "t", "y", domain="own", overload="second"),
    ]
    model = make_model(calls, x)
    model.opset_import.append(helper.make_opsetid("own", 1))
    model.functions.append(function("first", "LeakyRelu", [helper.make_attribute("k", 3.0)]))
    model.functions.append(function("second", "Elu", []))
    check(tvp, model, x)


def test_question_marks_are_separate_dimensions(tvp):
    model = make_model([node("Neg", "x", "y")], {"x": (TensorProto.FLOAT, ["?", "?"])})
    check(tvp, model, {"x": normal(2, 3)})
