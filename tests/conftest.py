"""The black-box tests drive the program as users do, with files that NumPy and ONNX write."""

import sys

import pytest
from harness import PACKAGE_FOLDER, Tensorvp

sys.path.insert(0, str(PACKAGE_FOLDER))


@pytest.fixture
def tvp(tmp_path):
    return Tensorvp(tmp_path)
