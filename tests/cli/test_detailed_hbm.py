"""Workloads on the command-level HBM, and the fast model beside it."""

import numpy as np
import pytest
from harness import ROOT, make_model, node, normal, settings

DETAILED = (*settings(hbm__model="detailed"), "--check-memory")


def gather(rows, width, count):
    ids = np.random.default_rng(0).integers(0, rows, count)
    model = make_model(
        [node("Gather", "table ids", "y")], {"table": (1, [rows, width]), "ids": ids}
    )
    return model, {"ids": ids}


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("-p", "tpu-v6e"),
        ("-p", "hbm2-stack"),
        ("-p", ROOT / "examples/memory/k40.yaml"),
        settings(hbm__controller__refresh="per_bank", hbm__controller__page_policy="closed"),
        settings(hbm__address_map="row bank column sid group stack channel pseudo", hbm__latency=0),
        settings(hbm__scrub_rate="5GB/s", hbm__controller__write_queue=1, hbm__queue=1),
    ],
    ids=str,
)
def test_values_stay_and_timing_only_gives_the_same_cycles(tvp, options):
    detailed = tvp.run("gemm:100x201x300", {}, *DETAILED, *options)
    assert detailed.outputs[0].tobytes() == tvp.run("gemm:100x201x300").outputs[0].tobytes()
    assert detailed.cycles == tvp.time("gemm:100x201x300", *DETAILED, *options).cycles
    assert detailed.report["hbm"]["bytes_moved"] >= detailed.total("hbm_bytes")


@pytest.mark.parametrize("preset", ["tpu-v4", "tpu-v5e", "tpu-v6e"])
@pytest.mark.parametrize("product", ["gemm:8x4096x4096", "gemm:4096x64x4096"])
def test_fast_is_near_detailed_on_memory_bound_products(tvp, preset, product):
    fast, detailed = (tvp.time(product, "-p", preset, *model).cycles for model in ((), DETAILED))
    assert fast == pytest.approx(detailed, rel=0.05)


@pytest.mark.parametrize(
    ("preset", "width"),
    [*(("tpu-v4", w) for w in (4, 16, 64, 512)), ("tpu-v6e", 4), ("tpu-v6e", 64)],
)
def test_fast_is_near_detailed_on_random_gathers(tvp, preset, width):
    model, ids = gather(10**6, width, 20_000)
    options = ("--timing-only", "-p", preset)
    fast, detailed = (tvp.run(model, ids, *options, *m).cycles for m in ((), DETAILED))
    assert fast == pytest.approx(detailed, rel=0.15)


@pytest.mark.parametrize("width", [128, 256, 512, 1024])
@pytest.mark.parametrize("sparsecores", [2, 0])
def test_fast_is_near_detailed_where_gathers_and_writes_take_turns(tvp, width, sparsecores):
    model, ids = gather(10**6, width, 20_000)
    options = ("--timing-only", "--precision=bf16", "-p", "tpu-v6e")
    options += (f"--set=sparsecore.count={sparsecores}",)
    fast, detailed = (tvp.run(model, ids, *options, *m).cycles for m in ((), DETAILED))
    assert fast == pytest.approx(detailed, rel=0.06)


def test_a_read_does_not_wait_for_a_whole_stream_of_later_writes(tvp):
    """The reads are in rows of one bank, so most still wait when the write buffer is full."""

    def longest_wait(writes):
        lines = [f"R 0,0,0,0,{row},0" for row in range(24)]
        lines += [f"W 0,0,{1 + i % 3},0,{i // 96},{i // 3 % 32}" for i in range(writes)]
        (tvp.folder / "mix.trace").write_text("\n".join(lines))
        report = tvp.json("memory", "mix.trace", "-p", "tpu-v6e")
        return report["read_latency_percentiles"]["100"]

    assert longest_wait(8000) == longest_wait(2000)


def test_scrubbing_takes_bandwidth(tvp):
    options = (*DETAILED, *settings(hbm__efficiency=1))
    plain = tvp.time("gemm:8x2048x2048", *options)
    scrubbed = tvp.time("gemm:8x2048x2048", *options, *settings(hbm__scrub_rate="200GB/s"))
    assert scrubbed.cycles > plain.cycles
    assert scrubbed.report["ecc"]["scrubbed_bytes"] > 0


def test_a_runs_trace_replays(tvp):
    model = make_model([node("Relu", "x", "y")], {"x": normal(32, 256)})
    run = tvp.time(model, *DETAILED, "--memory-trace=run.trace", "--precision=fp32")
    lines = [line.split() for line in (tvp.folder / "run.trace").read_text().splitlines()]
    assert sorted(int(address, 16) for address, _, _ in lines) == list(range(0, 65536, 32))
    clocks = [int(clock) for _, _, clock in lines]
    assert clocks == sorted(clocks)
    replayed = tvp.json("memory", "run.trace")
    assert (replayed["reads"], replayed["writes"]) == (1024, 1024)
    assert replayed["bytes_moved"] == run.report["hbm"]["bytes_moved"]
