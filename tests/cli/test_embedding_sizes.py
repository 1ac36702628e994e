"""Embedding jobs at the edge of what fits, in memory and in a type."""

from bisect import bisect

import numpy as np
import pytest
from embedding_jobs import ragged, with_update, with_weights, write_job
from harness import settings

NO_SPARSECORES = settings(sparsecore__count=0)
# Its bad id is the refusal if the job's values are looked at before its sizes.
TRIPWIRE = {"table": {"rows": 1, "dim": 1}, "ids": np.array([5]), "bag_size": 1}
MANY_IDS = {"table": {"rows": 1000, "dim": 128}, "ids": {"count": 2**28, "exponent": 1.05}}
ADAM = {"gradient": "seeded", "optimizer": {"name": "adam", "learning_rate": 0.1}}


@pytest.mark.parametrize(
    ("tables", "options"),
    [
        ([{**MANY_IDS, "table": {"rows": 10**9, "dim": 128}, "bag_size": 2**20}], []),
        ([{**MANY_IDS, "bag_size": 2}], []),
        ([{**MANY_IDS, "bag_size": 2**20}] * 100, []),
        ([{**MANY_IDS, **ADAM, "table": {"rows": 3 * 10**7, "dim": 128}, "bag_size": 2**20}], []),
        ([{**MANY_IDS, "bag_size": 4}], ["--slice=2x2"]),
        ([{**MANY_IDS, "bag_size": 2**20}], NO_SPARSECORES),
        ([{**MANY_IDS, "offsets": np.array([0, 7])}], NO_SPARSECORES),
    ],
    ids=["table", "results", "ids", "states", "partial sums", "gathered", "gathered ragged"],
)
def test_a_job_that_cannot_fit_is_refused_before_any_id_is_made(tvp, tables, options):
    job = write_job(tvp, {"tables": [TRIPWIRE, *tables]})
    assert "does not fit in HBM" in tvp.refusal("run", job, *options)


def test_results_that_the_host_cannot_hold_are_refused(tvp):
    wide = {**MANY_IDS, "table": {"rows": 1, "dim": 2**15}, "bag_size": 2}
    job = write_job(tvp, {"tables": [TRIPWIRE, wide]})
    room = settings(hbm__stacks=32, hbm__stack_size="1024GiB")
    assert "more than this host has" in tvp.refusal("run", job, *room)


@pytest.mark.parametrize(
    ("optimizer", "options"),
    [
        (None, ["--precision=bf16"]),
        ("adam", []),
        ("adagrad", ["--slice=2x2"]),
        (
            None,
            [*NO_SPARSECORES, "--precision=bf16", "--set=vmem.size=256KiB", "--set=cmem.size=0"],
        ),
    ],
)
def test_the_sizes_give_a_close_lower_bound(tvp, optimizer, options):
    job = with_weights({**ragged(2001, 255, 999, 12), "combiner": "mean"})
    job = with_update(job, optimizer) if optimizer else job

    def error_with(kib):
        room = settings(hbm__stacks=1, hbm__stack_size=f"{kib}KiB")
        done = tvp.call("run", "job.yaml", "--timing-only", *options, *room)
        return done.stderr if done.returncode else ""

    # The least HBM with which the sizes pass, so that the ids are looked at.
    write_job(tvp, {**job, "ids": -job["ids"]})
    least = bisect(range(2**14), False, lo=1024, key=lambda kib: "outside" in error_with(kib))
    write_job(tvp, job)
    assert "does not fit" in error_with(least)
    assert error_with(2 * least) == ""


@pytest.mark.parametrize("platform", [(), NO_SPARSECORES], ids=["v4", "none"])
def test_a_bags_size_is_exact_in_bf16(tvp, platform):
    """bf16 would round 257 to 256. There are enough bags that their sizes are a large constant."""
    sizes = np.resize([257, 259], 16400)
    ids = {"count": int(sizes.sum())}
    job = {"table": np.ones((1, 1)), "ids": ids, "offsets": sizes.cumsum() - sizes}
    name = write_job(tvp, {**job, "combiner": "mean"})
    assert (tvp.run(name, {}, "--precision=bf16", *platform).outputs[0] == 1).all()
