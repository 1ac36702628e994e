"""Corners of ONNX's specification that its own node tests leave out."""

import numpy as np
import pytest
from harness import make_model, node, normal
from onnx import TensorProto, helper
from test_narrow_types import apply


def calling_softmax(model_opset, own_opset):
    """Softmax took all trailing axes before opset 13."""
    x = {"x": normal(2, 3, 4)}
    model = make_model([node("F", "x", "y", domain="own")], x, opset=model_opset or 1)
    if model_opset is None:
        del model.opset_import[:]
    model.opset_import.append(helper.make_opsetid("own", 1))
    imports = [helper.make_opsetid("", own_opset)] if own_opset else []
    body = [node("Softmax", "a", "b")]
    model.functions.append(helper.make_function("own", "F", ["a"], ["b"], body, imports))
    return model, x


@pytest.mark.parametrize(
    ("model_opset", "own_opset", "axes"),
    [(None, 13, 2), (11, 13, 2), (17, 11, (1, 2)), (11, None, (1, 2))],
)
def test_a_function_follows_its_own_opset(tvp, model_opset, own_opset, axes):
    (y,) = tvp.run(*calling_softmax(model_opset, own_opset)).outputs
    np.testing.assert_allclose(y.sum(axes), 1, 1e-6)


@pytest.mark.parametrize(("own_opset", "cause"), [(None, "no opset"), (99, "'own.F': opset 99")])
def test_an_unknown_opset_is_refused(tvp, own_opset, cause):
    assert cause in tvp.refusal("run", tvp.save(calling_softmax(None, own_opset)[0]))


def test_celu_with_a_negative_alpha(tvp):
    np.testing.assert_allclose(
        apply(tvp, "Celu", np.float32([1, -1]), alpha=-1.0), [1, 1 - np.e], 1e-6
    )


@pytest.mark.parametrize(("opset", "kind"), [(6, np.float32), (13, np.float32), (13, np.float16)])
def test_clip_defaults_to_the_largest_finite_values(tvp, opset, kind):
    largest = np.finfo(kind).max
    assert apply(tvp, "Clip", kind([np.inf, -np.inf]), opset=opset).tolist() == [largest, -largest]


@pytest.mark.parametrize(("opset", "row"), [(9, [0, 0]), (11, [0, 1])])
def test_one_hot_counts_from_the_end_since_opset_11(tvp, opset, row):
    assert apply(tvp, "OneHot", np.int64([-1]), 2, [0, 1], opset=opset).tolist() == [row]


@pytest.mark.parametrize(
    ("opset", "attributes", "expected"),
    [(21, {}, -14084), (23, {}, -14080), (23, {"precision": TensorProto.FLOAT}, -14084)],
)
def test_quantisation_divides_in_the_precision_asked_for(tvp, opset, attributes, expected):
    operands = np.float16([-300]), np.float16(0.0213), np.int16(0)
    assert apply(tvp, "QuantizeLinear", *operands, opset=opset, **attributes) == expected


def test_a_transposed_convolution_spreads_an_infinity_no_further_than_its_taps(tvp):
    x, w = np.float32([[[1, np.inf, 1]]]), np.float32([[[1, 2, 3]]])
    y = apply(tvp, "ConvTranspose", x, w, strides=[2])
    assert y.tolist() == [[[1, 2, np.inf, np.inf, np.inf, 2, 3]]]


def test_an_integer_gemm_is_cut_once(tvp):
    one = np.int32([[1]])
    assert apply(tvp, "Gemm", one, one, one, alpha=0.5, beta=0.5) == 1


def test_max_pool_points_at_a_nan(tvp):
    x = {"x": np.float32([[[np.nan, 1, 2, 3, 4, 5]]])}
    model = make_model([node("MaxPool", "x", "y at", kernel_shape=[2], strides=[2])], x, "at")
    assert tvp.run(model, x).outputs[0].tolist() == [[[0, 3, 5]]]


def test_an_attention_mask_broadcasts_before_opset_24(tvp):
    q, k, v = normal(1, 1, 2, 4), normal(1, 1, 4, 4), normal(1, 1, 4, 4, seed=1)
    masked = apply(tvp, "Attention", q, k, v, np.zeros((2, 1), np.float32), opset=23)
    np.testing.assert_array_equal(masked, apply(tvp, "Attention", q, k, v, opset=23))


def test_old_batch_normalisation_trains_unless_it_is_a_test(tvp):
    x, parameters = np.float32([[1], [3]]), np.float32([[1], [0], [0], [1]])
    for is_test, expected in (0, [[-1], [1]]), (1, x):
        y = apply(tvp, "BatchNormalization", x, *parameters, opset=6, is_test=is_test)
        np.testing.assert_allclose(y, expected, 1e-4)


@pytest.mark.parametrize(
    ("op", "operands", "opset", "cause"),
    [
        ("Dropout", [normal(2)], 6, "training mode"),
        ("ReverseSequence", [normal(2, 2), np.int64([-1, 2])], 17, "out of range"),
        ("NegativeLogLikelihoodLoss", [normal(2, 2), np.int64([-1, 0])], 17, "out of range"),
        ("Add", [normal(2), np.float16([1, 2])], 17, "float32 and float16"),
        ("MatMul", [np.float16([1, 2]), normal(2)], 17, "float16 and float32"),
    ],
)
def test_what_the_specification_leaves_undefined_is_refused(tvp, op, operands, opset, cause):
    inputs = dict(zip("ab", operands, strict=False))
    model = make_model([node(op, " ".join(inputs), "y")], inputs, opset=opset)
    assert cause in tvp.refusal("run", tvp.save(model), *tvp.feed(inputs))
