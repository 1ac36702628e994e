"""A small DLRM beside ONNX Runtime."""

import numpy as np
import onnxruntime
import pytest
from harness import make_model, node, normal, relative_error


def dlrm(tables=3, width=16, batch=50):
    inputs = {"dense": normal(batch, 13)}
    constants = {"axis": [1], "w0": normal(13, width) / 4}
    constants["w1"] = normal(width + (tables + 1) ** 2, 1) / 8
    nodes = [
        node("MatMul", "dense w0", "h"),
        node("Relu", "h", "bottom"),
        node("Unsqueeze", "bottom axis", "first"),
    ]
    for t in range(tables):
        inputs[f"ids{t}"] = np.random.default_rng(t).integers(0, 999, (batch, 1 + 6 * t))
        constants[f"table{t}"] = normal(999, width, seed=t) / 8
        nodes.append(node("Gather", f"table{t} ids{t}", f"rows{t}"))
        nodes.append(node("ReduceSum", f"rows{t} axis", f"bag{t}"))
    nodes += [
        node("Concat", "first " + " ".join(f"bag{t}" for t in range(tables)), "all", axis=1),
        node("Transpose", "all", "turned", perm=[0, 2, 1]),
        node("MatMul", "all turned", "products"),
        node("Flatten", "products", "flat"),
        node("Concat", "bottom flat", "joined", axis=1),
        node("MatMul", "joined w1", "y"),
    ]
    return make_model(nodes, inputs, constants=constants), inputs


@pytest.mark.parametrize("sparsecores", [0, 1, 4])
@pytest.mark.parametrize(("precision", "limit"), [("fp32", 1e-5), ("bf16", 2e-2)])
def test_dlrm(tvp, sparsecores, precision, limit):
    model, inputs = dlrm()
    (expected,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)
    result = tvp.run(
        model, inputs, "--precision", precision, f"--set=sparsecore.count={sparsecores}"
    )
    assert relative_error(result.outputs[0], expected) < limit
