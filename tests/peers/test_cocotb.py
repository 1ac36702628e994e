import os
import subprocess
import sys

import pytest
from harness import ROOT


@pytest.mark.parametrize(("rounding", "summary"), [("0", "PASS=1"), ("2", "FAIL=1")])
def test_the_cocotb_example_passes_and_can_fail(rounding, summary):
    command = [sys.executable, ROOT / "examples/own_bench/cocotb_bench.py"]
    environment = os.environ | {"ROUNDING": rounding}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert summary in done.stdout, done.stdout + done.stderr
    assert (done.returncode == 0) == (rounding == "0")
