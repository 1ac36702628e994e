import os

import onnxruntime
import pytest
from random_graphs import check_on_a_slice, check_on_random_platform


def expected_outputs(model, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, inputs)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TENSORVP_RANDOM_GRAPHS", 150))))
def test_random_graph_on_random_platform(tvp, seed):
    check_on_random_platform(tvp, seed, expected_outputs)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TENSORVP_RANDOM_GRAPHS", 150))))
def test_random_graph_on_a_slice(tvp, seed):
    check_on_a_slice(tvp, seed, expected_outputs)
