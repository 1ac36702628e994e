"""Loops and branches run on the scalar core. tests/peers sets the same beside ONNX Runtime."""

import numpy as np
import pytest
from control_flow import CASES, GOES_ON, branches, collatz, growing, loop, recurrence, subgraph
from harness import make_model, node, normal, settings
from random_graphs import random_platform

FP32 = "--precision", "fp32"
MACHINES = {
    "v4": [],
    "v6e": ["-p", "tpu-v6e"],
    "v3": ["-p", "tpu-v3"],
    "cramped": settings(cores=3, dma__count=1, vmem__size="256KiB", cmem__size=0),
    "tensor=2": ["--parallel", "tensor=2"],
    **{f"random {seed}": random_platform(seed) for seed in (1, 2)},
}


def assert_gives(result, expected):
    for actual, value in zip(result.outputs, expected, strict=True):
        assert (actual.shape, actual.dtype) == (value.shape, value.dtype)
        np.testing.assert_allclose(actual, value, rtol=2e-4, atol=2e-4)


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("case", CASES)
def test_values_hazards_and_cycles(tvp, case, machine):
    model, inputs, expected = CASES[case]()
    options = *FP32, *MACHINES[machine]
    result = tvp.run(model, inputs, *options, "--check-hazards")
    assert_gives(result, expected)
    assert result.report["hazards"] == []
    assert [output["shape"] for output in result.report["outputs"]] == [
        list(value.shape) for value in expected
    ]
    assert tvp.run(model, inputs, *options, "--timing-only").cycles == result.cycles


def test_one_compiled_program_runs_any_trip_count(tvp):
    tvp.json("compile", tvp.save(recurrence(1)[0]), *FP32, "-o", "loop.elf")
    cycles = []
    for count in 0, 3, 6, 9:
        _, inputs, expected = recurrence(count)
        result = tvp.run("loop.elf", inputs)
        assert_gives(result, expected)
        assert result.total("macs") == count * 24 * 160 * 160
        cycles.append(result.cycles)
    assert np.ptp(np.diff(cycles[1:])) < 0.02 * (cycles[2] - cycles[1])


def test_a_compiled_program_keeps_the_length_of_its_scan_output(tvp):
    tvp.json("compile", tvp.save(collatz(1, most=50)[0]), "-o", "loop.elf")
    for start in 1, 6, 9:
        _, inputs, expected = collatz(start, most=50)
        assert_gives(tvp.run("loop.elf", inputs), expected)


def test_a_negative_trip_count_runs_nothing(tvp):
    model, inputs, expected = recurrence(0)
    assert_gives(tvp.run(model, inputs | {"n": np.array(-4)}), expected)


def test_only_one_branch_runs(tvp):
    heavy, light = (tvp.run(*branches(is_true)[:2]) for is_true in (True, False))
    assert (heavy.total("macs"), light.total("macs")) == (2 * 256**3, 0)
    assert light.cycles < heavy.cycles


def test_a_loop_is_one_layer(tvp):
    (layer,) = [it for it in tvp.run(*recurrence(5)[:2]).report["layers"] if it["macs"]]
    assert {"Loop", "MatMul", "Tanh"} <= set(layer["operators"])
    assert 0 < layer["utilisation"] < 1


def test_bf16_does_not_narrow_what_a_loop_carries(tvp):
    body = subgraph([GOES_ON, node("Add", "s one", "s2")], "i:i go:b s:f", "go_on:b s2:f")
    inputs = {"x": np.zeros(4, np.float32), "n": np.array(300)}
    model = make_model([loop("n - x", "y", body)], inputs, constants={"one": np.float32(1)})
    assert (tvp.run(model, inputs, "--precision", "bf16").outputs[0] == 300).all()


def test_a_split_batch_goes_through_a_loop(tvp):
    model, inputs, expected = recurrence(4)
    assert_gives(tvp.run(model, inputs, *FP32, "--parallel", "data=2,tensor=2"), expected)


def test_a_branch_can_decide_a_shape(tvp):
    def sizes(*values):
        return subgraph([node("Identity", "given", "s")], "", "s:i", {"given": np.array(values)})

    nodes = [
        node("If", "c", "shape", then_branch=sizes(2, 6), else_branch=sizes(4, 3)),
        node("Reshape", "x shape", "y"),
    ]
    for is_true, shape in (True, (2, 6)), (False, (4, 3)):
        inputs = {"x": normal(12), "c": np.array(is_true)}
        assert_gives(tvp.run(make_model(nodes, inputs), inputs), [inputs["x"].reshape(shape)])


def test_an_unrolled_loop_says_why(tvp):
    model, inputs, _ = growing(2)
    assert "is unrolled" in tvp.run(model, inputs).report["notes"][0]
    assert "--input n=FILE" in tvp.refusal("run", tvp.save(model))


def test_an_endless_loop_stops_at_the_cycle_limit(tvp):
    body = subgraph([GOES_ON, node("Neg", "s", "s2")], "i:i go:b s:f", "go_on:b s2:f")
    model = make_model([loop("- - x", "y", body)], {"x": normal(4)})
    done = tvp.call("run", tvp.save(model), "--max-cycles", 100_000)
    assert (done.returncode, "still running" in done.stderr) == (1, True)


def test_a_scan_output_of_unknown_length_feeds_nothing(tvp):
    model = collatz(7, most=100)[0]
    model.graph.node.append(node("Neg", "path", "negated"))
    assert "can stop early" in tvp.refusal("run", tvp.save(model))
