"""A --set, and an option of a command, is honoured or refused with its cause."""

import numpy as np
import pytest
from firmware import example
from harness import fault_file, make_model, node, normal, settings


@pytest.mark.parametrize(
    ("options", "cause", "way_out"),
    [
        ("hbm.controller.page_policy=closed", "hbm.model=fast", "hbm.model=detailed"),
        ("hbm.energy.read=1nJ", "hbm.model=fast", "hbm.model=detailed"),
        ("hbm.timing.rl=10", "hbm.model=fast", "hbm.model=detailed"),
        ("hbm.timing.trfcsb=99", "refresh=all_bank", "hbm.controller.refresh=per_bank"),
        ("hbm.model=detailed hbm.controller.check_cache=4", "hbm.ecc=secded", "hbm.ecc=inline"),
        ("hbm.ecc=none hbm.scrub_rate=1GB/s", "hbm.ecc=none", "hbm.ecc=secded"),
        ("ici.vcs=4", "ici.model=flow", "ici.model=packet"),
        ("cores=1 sync_latency=9", "cores=1", "cores=2"),
        ("mxu.dataflow=os compiler.stream_rows=64", "mxu.dataflow=os", "mxu.dataflow=ws"),
        ("compiler.preload_cores=1 compiler.preload=true", "cores=2", "compiler.preload_cores=2"),
    ],
)
def test_the_refusal_names_a_way_out_that_works(tvp, options, cause, way_out):
    command = ["run", "gemm:8x8x8", *(f"--set={option}" for option in options.split())]
    message = tvp.refusal(*command)
    assert f"--set {options.split()[-1]}: " in message
    assert cause in message and f"add --set {way_out}" in message
    assert tvp.json(*command, f"--set={way_out}")["cycles"] > 0


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("run gemm:8x8x8 --set=ici.hop_latency=20ns", "at least the 58.99ns"),
        ("run gemm:8x8x8 --set=hbm.model=detailed --set=hbm.latency=5ns", "to open a row"),
        ("run gemm:8x8x8 --set=dma.posted_cycles=400", "which is 306"),
        ("run gemm:8x8x8 -p gpu-v100 --set=gpu.tlb.l1_reach=1MiB", "at least gpu.tlb.page"),
        ("run gemm:8x8x8 -p gpu-p100 --set=gpu.tensor.macs=512", "gpu.capability=60"),
        ("memory --pattern=seq_read --set=hbm.timing.tccd_s=1", "2 clocks of a burst"),
        ("memory --pattern=seq_read --set=hbm.model=fast", "must be detailed"),
        ("memory --pattern=seq_read --set=hbm.efficiency=0.5", "no effect on 'memory'"),
        ("network --set=ici.model=flow --set=ici.vcs=2", "ici.model=flow"),
        ("network -p awg-switch --topology=mesh", "a switch takes their place"),
        ("campaign gemm:8x8x8 --set=hbm.ecc=none", "with it and with none"),
        ("campaign gemm:8x8x8 --set=energy.bf16_mac=1pJ", "no effect on 'campaign'"),
        ("pod jobs.yaml --circuits", "needs --json"),
        ("pod jobs.yaml --set=ici.topology=boardfly", "Boardfly"),
        ("mma d.csv --types=fp16:fp32 --seed=2", "no --seed"),
        ("mma d.csv --types=e4m3:fp32 -p gpu-h100 --instruction=wmma", "has no fp8"),
        ("mma d.csv --types=e4m3:fp32 -p gpu-h100 --set=gpu.tensor.block=4", "--instruction mma"),
        ("run gemm:8x8x8 --set=host.bandwidth=1GB/s", "for the library"),
        (
            "run gemm:8x8x8 --set=compiler.preload=true --set=compiler.preload_cores=1",
            "compiler.preload_cores=1",
        ),
        ("cosim --set=cores=1", "no effect on 'cosim'"),
        ("platforms tpu-v3 -p tpu-v4", "excludes"),
        ("platforms --seed=2", "no --seed"),
        ("operators -p tpu-v3", "no -p or --set"),
        ("compare a.json b.json --set=cores=1", "no -p or --set"),
    ],
)
def test_what_would_be_clamped_or_passed_over_is_refused(tvp, command, cause):
    assert cause in tvp.refusal(*command.split())


def test_a_campaign_refuses_faults_of_links(tvp):
    faults = fault_file(tvp, "link: [0, 0, 0], port: x+")
    assert "--slice" in tvp.refusal("campaign", "gemm:8x8x8", faults)


def test_a_file_may_describe_the_chip_for_every_model(tvp):
    text = "format: 1\nhbm.controller.page_policy: closed\nici.vcs: 4\nici.hop_latency: 1ns\n"
    (tvp.folder / "chip.yaml").write_text(text)
    detailed = settings(hbm__model="detailed")
    assert tvp.time("gemm:64x64x64", "-p", "chip.yaml").cycles == tvp.time("gemm:64x64x64").cycles
    assert (
        tvp.time("gemm:64x64x64", "-p", "chip.yaml", *detailed).report["hbm"]["row_hit_rate"] == 0
    )


def test_the_listing_takes_any_key_and_says_which_are_in_effect(tvp):
    keys = tvp.json("platforms", "tpu-v4", "--set=ici.vcs=4")["keys"]
    assert keys["ici.vcs"]["value"] == 4 and "ici.model=flow" in keys["ici.vcs"]["obstacle"]
    assert "obstacle" not in keys["ici.flit"]


def test_a_sweep_fails_only_the_rows_whose_model_does_not_read_the_key(tvp):
    varied = "--vary=hbm.model=fast,detailed", "--vary=hbm.controller.page_policy=open,closed"
    points = tvp.json("sweep", "gemm:64x64x64", *varied)["points"]
    assert ["hbm.model=fast" in point.get("error", "") for point in points] == [1, 1, 0, 0]
    assert points[2]["cycles"] != points[3]["cycles"]


def test_a_timing_may_move_with_the_one_that_it_bounds(tvp):
    slow = settings(hbm__timing__trrd_s=90, hbm__timing__trrd_l=90)
    assert tvp.time("gemm:8x2048x2048", *slow).cycles > tvp.time("gemm:8x2048x2048").cycles


@pytest.mark.parametrize("model", ["tlm", "lockstep"])
def test_a_long_mxu_latency_is_a_deeper_pipeline(tvp, model):
    small = settings(cores=1, mxu__count=1, mxu__rows=8, mxu__cols=8, mxu__model=model)
    plain, deep = (
        tvp.run("gemm:4x8x24", {}, *small, *settings(mxu__latency=cycles)) for cycles in (0, 3015)
    )
    # Each of the three folds along k waits for the sums of the one before.
    assert deep.cycles - plain.cycles == 3 * 3000
    assert deep.outputs[0].tobytes() == plain.outputs[0].tobytes()


def test_a_files_latency_is_the_users_and_a_presets_is_not(tvp):
    def latency(lines):
        (tvp.folder / "chip.yaml").write_text(f"format: 1\nextends: tpu-v6e\nmxu: {{{lines}}}")
        return tvp.json("platforms", "chip.yaml")["keys"]["mxu.latency"]["value"]

    assert latency("rows: 32, cols: 32") == 63
    assert latency("rows: 32, cols: 32, latency: 166") == latency("rows: 128") == 166


@pytest.mark.parametrize("options", [[], settings(cmem__size=0), settings(cores=3)], ids=str)
def test_several_cores_wait_for_a_preloaded_operand(tvp, options):
    nodes = [node("MatMul", "x w", "h"), node("MatMul", "h w", "y")]
    model = make_model(nodes, {"x": normal(64, 1024)}, constants={"w": normal(1024, 1024)})
    common = "--precision=bf16", "--check-hazards", *options
    early, plain = (
        tvp.run(model, {}, *common, *settings(compiler__preload=on)) for on in (True, False)
    )
    np.testing.assert_array_equal(early.outputs[0], plain.outputs[0])
    fetch = 2 * 1024**2 / 1200e9 * 1050e6
    assert early.report["layers"][0]["time"]["start"] > fetch
    assert early.report["layers"][1]["hbm_read_bytes"] < plain.report["layers"][1]["hbm_read_bytes"]


def test_the_compilers_keys_cannot_change_a_program_that_is_compiled(tvp):
    habit = "--set=compiler.stream_rows=64"
    tvp.json("compile", "gemm:512x128x128", habit, "-o", "p.elf")
    assert tvp.time("p.elf").cycles == tvp.time("p.elf", habit).cycles
    assert "compile it again" in tvp.refusal("run", "p.elf", "--set=compiler.stream_rows=8")
    assert "no effect on firmware" in tvp.refusal("run", example(tvp, "hello"), habit)
