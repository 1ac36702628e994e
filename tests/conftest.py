"""The black-box tests drive the program as users do, with files that NumPy and ONNX write."""

import pytest
from harness import Tensorvp


@pytest.fixture
def tvp(tmp_path):
    return Tensorvp(tmp_path)
