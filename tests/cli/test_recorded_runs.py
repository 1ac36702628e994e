"""No run's cycles or values move unnoticed. tests/recorded_runs.py records them again."""

import json

import pytest
from recorded_runs import RECORD, RUNS, summary

RECORDED = json.loads(RECORD.read_text())


@pytest.mark.parametrize("name", RUNS)
def test_a_run_is_as_recorded(tvp, name):
    assert summary(RUNS[name](tvp)) == RECORDED[name]


def test_one_flipped_bit_is_noticed(tvp):
    result = RUNS["digits -p tpu-v4"](tvp)
    result.outputs[0].reshape(-1).view("uint8")[0] ^= 1
    assert summary(result)["values"] != RECORDED["digits -p tpu-v4"]["values"]
