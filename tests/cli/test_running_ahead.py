"""The chips of a slice run ahead of each other, and no result may show it."""

import json

import numpy as np
import pytest
from embedding_jobs import ragged, with_update, write_job
from harness import fault_file, settings
from llm_models import llm_job, prompt_of, save_model


def assert_same_in_step(tvp, workload, *options):
    ahead = tvp.run(workload, {}, *options)
    in_step = tvp.run(workload, {}, *options, "--set=scalar.quantum=0")
    for field in "cycles", "layers", "units", "slice":
        assert ahead.report[field] == in_step.report[field], field
    for first, second in zip(ahead.outputs, in_step.outputs, strict=True):
        np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("kind", ["allreduce", "reducescatter", "allgather", "alltoall"])
@pytest.mark.parametrize("seed", range(6))
def test_collectives(tvp, kind, seed):
    random = np.random.default_rng(seed)
    platform = settings(
        dma__count=random.integers(1, 5),
        scalar__queue_depth=random.choice([1, 32]),
        ici__model=["flow", "packet"][seed % 2],
        ici__routing=random.choice(["dor", "adaptive"]),
        hbm__model=["fast", "fast", "detailed"][seed % 3],
    )
    shape = ["4x4x4", "2x2x2", "3x5", "4x3", "2", "2x4x3"][seed]
    assert_same_in_step(tvp, f"{kind}:{random.choice([4, 400_004])}", "--slice", shape, *platform)


@pytest.mark.parametrize(
    "fault",
    ["chip: [1, 1]", "link: [0, 0], port: x+, error_rate: 0.05", "tensor: x, byte: 9, bits: 3"],
)
def test_faults(tvp, fault):
    assert_same_in_step(tvp, "allreduce:1MiB", "--slice=4x3", fault_file(tvp, fault))


@pytest.mark.parametrize("phase", ["serve", "train"])
@pytest.mark.parametrize("ways", ["fsdp=4", "data=2,tensor=2"])
def test_language_models(tvp, phase, ways):
    save_model(tvp)
    assert_same_in_step(tvp, llm_job(tvp, prompt_of(4, 20), phase=phase), "--parallel", ways)


def test_embeddings(tvp):
    job = write_job(tvp, with_update(ragged(), "adagrad", accumulator=1))
    assert_same_in_step(tvp, job, "--slice=2x2")


def test_a_cycle_limit_just_short_of_the_end(tvp):
    run = "allreduce:1MiB", "--slice=2x2"
    cycles = tvp.time(*run).cycles
    assert tvp.time(*run, f"--max-cycles={cycles}").cycles == cycles
    done = tvp.call("run", *run, "--timing-only", f"--max-cycles={cycles - 2}")
    assert done.returncode == 1 and "still running" in done.stderr


# At these cycles every scalar core waits. One that runs may be up to a quantum ahead.
@pytest.mark.parametrize("limit", [4000, 5555, 9000])
def test_a_run_that_is_cut_short_reports_the_same_state(tvp, limit):
    run = "run", "allreduce:1MiB", "--slice=2x2", "--timing-only", f"--max-cycles={limit}"
    ahead, in_step = (tvp.call(*run, "--json=-", *more) for more in ([], ["--trace=trace.json"]))
    assert "still running" in ahead.stderr and ahead.stderr == in_step.stderr
    for field in "cycles", "units":
        assert json.loads(ahead.stdout)[field] == json.loads(in_step.stdout)[field]
