import os

import numpy as np
import onnxruntime
import pytest
from random_graphs import random_graph, random_platform


def expected_outputs(model, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, inputs)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TENSORVP_RANDOM_GRAPHS", 150))))
def test_random_graph_on_random_platform(tvp, seed):
    model, inputs = random_graph(seed)
    precision, tolerance = [("fp32", 1e-4), ("fp32", 1e-4), ("mixed", 0.1), ("bf16", 0.1)][seed % 4]
    options = [*random_platform(seed), "--precision", precision]
    result = tvp.run(model, inputs, *options)
    for actual, expected in zip(result.outputs, expected_outputs(model, inputs), strict=True):
        assert actual.shape == expected.shape
        assert np.abs(actual - expected).max() <= tolerance * max(1, np.abs(expected).max())
    assert tvp.run(model, inputs, *options, "--timing-only").cycles == result.cycles
    assert tvp.run(model, inputs, *options, "--set=scalar.quantum=0").cycles == result.cycles


@pytest.mark.parametrize("seed", range(int(os.environ.get("TENSORVP_RANDOM_GRAPHS", 150))))
def test_random_graph_on_a_slice(tvp, seed):
    model, inputs = random_graph(seed)
    batch = len(next(iter(inputs.values())))
    data = max(ways for ways in range(1, 8) if batch % ways == 0)
    options = ["--precision=fp32", f"--parallel=data={data},tensor={1 + seed % 3}"]
    result = tvp.run(model, inputs, *options)
    for actual, expected in zip(result.outputs, expected_outputs(model, inputs), strict=True):
        assert actual.shape == expected.shape
        assert np.abs(actual - expected).max() <= 1e-4 * max(1, np.abs(expected).max())
    assert tvp.run(model, inputs, *options, "--timing-only").cycles == result.cycles
