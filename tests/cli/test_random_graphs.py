"""Random graphs on random platforms, against NumPy. tests/peers sets more beside ONNX Runtime."""

import pytest
from numpy_onnx import evaluate
from random_graphs import check_on_a_slice, check_on_random_platform


@pytest.mark.parametrize("seed", range(5000, 5060))
def test_a_random_graph(tvp, seed):
    check_on_random_platform(tvp, seed, evaluate)


def test_ties_between_64_cores_do_not_depend_on_the_quantum(tvp):
    check_on_random_platform(tvp, 1078, evaluate)


def test_a_chip_picks_its_share_of_a_padded_operand(tvp):
    check_on_a_slice(tvp, 1424, evaluate)
