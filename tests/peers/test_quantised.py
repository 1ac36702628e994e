"""Models as ONNX Runtime's quantiser writes them."""

import onnx
import onnxruntime
import pytest
from harness import make_model, node, normal, relative_error
from onnxruntime import quantization as q


def network():
    nodes = [
        node("Conv", "x w1 b1", "c1", pads=[1, 1, 1, 1]),
        node("Relu", "c1", "r1"),
        node("Conv", "r1 w2", "c2", pads=[1, 1, 1, 1], group=16),
        node("Add", "c2 r1", "sum"),
        node("MaxPool", "sum", "pooled", kernel_shape=[2, 2], strides=[2, 2]),
        node("Sigmoid", "pooled", "gate"),
        node("Mul", "pooled gate", "gated"),
        node("Concat", "gated pooled", "both", axis=1),
        node("GlobalAveragePool", "both", "mean"),
        node("Flatten", "mean", "flat"),
        node("Gemm", "flat w3 b3", "hidden", transB=1),
        node("MatMul", "hidden w4", "y"),
    ]
    constants = {
        "w1": normal(16, 3, 3, 3) / 5,
        "b1": normal(16),
        "w2": normal(16, 1, 3, 3) / 3,
        "w3": normal(40, 32) / 5,
        "b3": normal(40),
        "w4": normal(40, 10) / 6,
    }
    model = make_model(nodes, {"x": normal(4, 3, 12, 12)}, constants=constants)
    return onnx.shape_inference.infer_shapes(model)


class Samples(q.CalibrationDataReader):
    def __init__(self):
        self.samples = iter([{"x": normal(4, 3, 12, 12, seed=seed)} for seed in range(4)])

    def get_next(self):
        return next(self.samples, None)


def check(tvp, path):
    inputs = {"x": normal(4, 3, 12, 12)}
    (expected,) = onnxruntime.InferenceSession(path).run(None, inputs)
    for precision, tolerance in ("fp32", 5e-3), ("bf16", 2e-2):
        result = tvp.run(path, inputs, "--precision", precision)
        assert relative_error(result.outputs[0], expected) < tolerance
    return result


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("form", [q.QuantFormat.QDQ, q.QuantFormat.QOperator])
@pytest.mark.parametrize(
    ("activations", "weights"), [("QUInt8", "QInt8"), ("QInt8", "QInt8"), ("QUInt8", "QUInt8")]
)
def test_static_quantisation_runs_on_the_int8_mxu(tvp, form, per_channel, activations, weights):
    path = tvp.folder / "quantised.onnx"
    types = {"activation_type": q.QuantType[activations], "weight_type": q.QuantType[weights]}
    # With all 8 bits, ONNX Runtime's own kernels saturate on hosts that lack VNNI.
    options = {"per_channel": per_channel, "reduce_range": True}
    q.quantize_static(network(), path, Samples(), form, **options, **types)
    layers = check(tvp, path).report["layers"]
    assert {layer["mxu_type"] for layer in layers if layer["macs"]} == {"int8"}


@pytest.mark.parametrize("per_channel", [False, True])
def test_dynamic_quantisation(tvp, per_channel):
    path = tvp.folder / "quantised.onnx"
    q.quantize_dynamic(network(), path, per_channel=per_channel, weight_type=q.QuantType.QUInt8)
    layers = check(tvp, path).report["layers"]
    assert {layer["mxu_type"] for layer in layers if layer["macs"]} == {"int8"}
