"""Loops and branches beside ONNX Runtime."""

import numpy as np
import onnxruntime
import pytest
from control_flow import CASES


@pytest.mark.parametrize("case", CASES)
def test_as_onnx_runtime(tvp, case):
    model, inputs, _ = CASES[case]()
    expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)
    for ours, theirs in zip(
        tvp.run(model, inputs, "--precision=fp32").outputs, expected, strict=True
    ):
        np.testing.assert_allclose(ours, theirs, rtol=2e-4, atol=2e-4, strict=True)
