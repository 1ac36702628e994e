"""The black-box tests drive the program as users do; NumPy and ONNX's own library make the files."""

import pytest
from harness import Tensorvp


@pytest.fixture
def tvp(tmp_path):
    return Tensorvp(tmp_path)
