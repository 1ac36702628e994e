"""The profile `tuned` never gains from having less."""

import signal

import numpy as np
import pytest
from harness import make_model, node, normal, settings
from random_networks import random_network

TUNED = settings(compiler__profile="tuned")
RESOURCES = ["vmem.size", "cores", "mxu.count", "vpu.lanes", "hbm.stack_bandwidth"]


def losses(tvp, seed, *more):
    """For each resource, the share by which the run is slower with twice as much."""
    random = np.random.default_rng(seed)
    platform = ["-p", "tpu-" + random.choice(["v3", "v4", "v5e", "v5p", "v6e", "v7x"])]
    keys = tvp.time("gemm:8x8x8", *platform).report["resolved_platform"]
    keys = {key: keys[key] for key in RESOURCES}
    keys["vmem.size"] = random.choice([keys["vmem.size"], 2 << 20, 8 << 20])
    keys["cores"] = random.choice([keys["cores"], 1])
    model = tvp.save(random_network(seed))
    options = [*platform, *TUNED, *more, f"--precision={random.choice(['bf16', 'declared'])}"]

    def cycles(changed):
        return tvp.time(
            model, *options, *(f"--set={k}={v}" for k, v in (keys | changed).items())
        ).cycles

    usual = cycles({})
    return {key: cycles({key: 2 * keys[key]}) / usual - 1 for key in RESOURCES}


@pytest.mark.parametrize("seed", range(1000, 1024))
def test_twice_as_much_never_loses(tvp, seed):
    assert max(losses(tvp, seed).values()) <= 0.02


def test_without_trials_a_second_core_does_lose(tvp):
    without = settings(compiler__trials=0)
    assert any(losses(tvp, seed, *without)["cores"] > 0.02 for seed in range(1000, 1024))


def small_network():
    inputs = {"x": normal(16, 256)}
    nodes = [node("MatMul", "x w", "a"), node("MatMul", "a w", "b"), node("MatMul", "b w", "y")]
    return make_model(nodes, inputs, constants={"w": normal(256, 256)}), inputs


def test_idle_cores_are_named_and_change_no_value(tvp):
    model, inputs = small_network()
    tried, untried = (
        tvp.run(model, inputs, *TUNED, "--check-hazards", *settings(compiler__trials=n))
        for n in (128, 0)
    )
    assert tried.cycles < untried.cycles and (tried.outputs[0] == untried.outputs[0]).all()
    assert any("1 of the 2 cores" in note for note in tried.report["notes"])
    assert tvp.time(model, *TUNED).cycles == tried.cycles


def test_a_compiled_program_keeps_what_the_trials_chose(tvp):
    model = tvp.save(small_network()[0])
    assert tvp.call("compile", model, *TUNED, "-o", "model.elf").returncode == 0
    assert tvp.time("model.elf").cycles == tvp.time(model, *TUNED).cycles


def test_trials_work_where_ended_children_are_not_reported(tvp):
    def ignore_children():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    done = tvp.call("run", tvp.save(small_network()[0]), *TUNED, preexec_fn=ignore_children)
    assert done.returncode == 0 and "1 of the 2 cores" in done.stderr
