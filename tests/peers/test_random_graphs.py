import os

import onnxruntime
import pytest
from random_graphs import assert_close, check_on_random_platform, random_graph


def expected_outputs(model, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, inputs)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TENSORVP_RANDOM_GRAPHS", 150))))
def test_random_graph_on_random_platform(tvp, seed):
    check_on_random_platform(tvp, seed, expected_outputs)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TENSORVP_RANDOM_GRAPHS", 150))))
def test_random_graph_on_a_slice(tvp, seed):
    model, inputs = random_graph(seed)
    batch = len(next(iter(inputs.values())))
    data = max(ways for ways in range(1, 8) if batch % ways == 0)
    options = ["--precision=fp32", f"--parallel=data={data},tensor={1 + seed % 3}"]
    result = tvp.run(model, inputs, *options)
    assert_close(result.outputs, expected_outputs(model, inputs), 1e-4)
    assert tvp.run(model, inputs, *options, "--timing-only").cycles == result.cycles
