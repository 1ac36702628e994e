"""Random graphs on random platforms, against NumPy. tests/peers sets more beside ONNX Runtime."""

import pytest
from numpy_onnx import evaluate
from random_graphs import check_on_random_platform


@pytest.mark.parametrize("seed", range(5000, 5060))
def test_a_random_graph(tvp, seed):
    check_on_random_platform(tvp, seed, evaluate)
