"""Cycles and counters, against what the platform allows."""

import pytest
from harness import make_model, measures_memory, node, normal, settings
from onnx import TensorProto

MIB = 2**20


def shares_of_peak(tvp, result, *platform):
    """Of the MXUs, and of HBM."""
    peaks, seconds = tvp.json("platforms", *platform), result.report["seconds"]
    return (
        2 * result.total("macs") / seconds / peaks["peak_flops"],
        result.total("hbm_bytes") / seconds / peaks["hbm_bytes_per_second"],
    )


@pytest.mark.parametrize("preset", ["tpu-v3", "tpu-v4", "tpu-v5e", "tpu-v6e"])
@pytest.mark.parametrize(
    ("m", "n", "k"),
    [(1, 1, 1), (4096, 4096, 4096), (1, 9000, 9000), (50000, 100, 3), (7, 5, 10**6)],
)
def test_no_product_beats_the_roofline(tvp, preset, m, n, k):
    result = tvp.time(f"gemm:{m}x{n}x{k}", "-p", preset)
    assert result.total("macs") == m * n * k
    assert result.total("hbm_bytes") >= 2 * (m * k + k * n) + 4 * m * n
    assert max(shares_of_peak(tvp, result, preset)) < 1
    assert result.total("cycles") == result.cycles


def test_a_large_product_fills_every_mxu(tvp):
    result = tvp.time("gemm:8192x8192x8192")
    assert shares_of_peak(tvp, result, "tpu-v4")[0] > 0.85
    mxus = [unit for name, unit in result.report["units"].items() if "mxu" in name]
    assert len(mxus) == 8
    assert min(unit["busy_cycles"] for unit in mxus) > 0.85 * result.cycles
    assert result.report["layers"][0]["bound"] == "mxu"


def test_a_thin_product_fills_hbm(tvp):
    result = tvp.time("gemm:8x8192x8192")
    assert 2 * 8192**2 / result.report["seconds"] > 0.7 * 1200e9
    assert result.report["layers"][0]["bound"] == "hbm"


def test_a_huge_product_counts_without_overflow(tvp):
    assert tvp.time("gemm:16384x16384x16384").total("macs") == 2**42


@measures_memory
def test_a_huge_product_takes_little_memory(tvp):
    assert tvp.time("gemm:32768x32768x32768").report["host"]["peak_bytes"] < 300e6


@pytest.mark.parametrize("option", ["--timing-only", "--set=scalar.quantum=0"])
def test_host_side_choices_change_no_cycle(tvp, option):
    platform = settings(vmem__size="256KiB", scalar__queue_depth=2)
    full, other = (tvp.run("gemm:300x500x700", {}, *platform, *more) for more in ([], [option]))
    assert other.report["units"] == full.report["units"]
    assert other.cycles == full.cycles


def test_a_grouped_convolution_shows_its_low_utilisation(tvp):
    x = {"x": normal(1, 8, 6, 6)}
    model = make_model([node("Conv", "x w", "y", group=8)], x, "y", {"w": normal(8, 1, 3, 3)})
    result = tvp.run(model, x, "--set=compiler.thin_products=mxu")
    assert result.outputs[0].shape == (1, 8, 4, 4)
    assert result.total("macs") == 1152
    assert 0 < result.report["layers"][0]["utilisation"] < 0.001


def test_a_batch_shares_one_read_of_the_weights(tvp):
    x = {"x": (TensorProto.FLOAT, ["batch", 512])}
    model = make_model([node("MatMul", "x w", "y")], x, constants={"w": normal(512, 512)})
    for batch in 1, 64:
        result = tvp.time(model, "--dim", f"batch={batch}")
        assert result.total("macs") == batch * 512 * 512
        activations = result.total("hbm_read_bytes") - 4 * 512 * 512
        assert activations in (4 * batch * 512, 8 * batch * 512)  # each core may read them


def test_a_small_vmem_reads_operands_again(tvp):
    def bytes_read(vmem):
        options = ["--precision=int8", *settings(cores=1, vmem__size=vmem)]
        return tvp.time("gemm:1024x1024x1024", *options).total("hbm_read_bytes")

    assert bytes_read("16MiB") == 2 * MIB
    assert bytes_read("256KiB") > 4 * MIB


def test_activations_stay_on_chip_when_they_fit(tvp):
    nodes = [node("MatMul", "x w", "hidden"), node("MatMul", "hidden w", "y")]
    model = make_model(nodes, {"x": normal(4096, 256)}, constants={"w": normal(256, 256)})
    assert tvp.time(model).total("hbm_write_bytes") == 4 * MIB
    assert tvp.time(model, "-p", "tpu-v5e").total("hbm_write_bytes") == 4 * MIB
    cramped = settings(cmem__size=0, vmem__size="1MiB")
    assert tvp.time(model, *cramped).total("hbm_write_bytes") == 8 * MIB


def test_loads_hide_behind_the_products(tvp):
    """Eight or more tiles take about one load, all the products and one store."""
    platform = settings(cores=1, mxu__count=1, vmem__size="2MiB", hbm__stack_bandwidth="72GB/s")
    result = tvp.time("gemm:4096x256x1024", *platform, "--set=compiler.profile=tuned")
    (layer,) = result.report["layers"]
    tiles = result.report["units"]["chip0.core0.mxu0"]["operations"]
    loading = layer["hbm_bytes"] / (0.81 * 4 * 72e9) * 1.05e9
    assert tiles >= 8
    assert 0.8 < loading / layer["mxu_cycles"] < 1
    assert result.cycles < layer["mxu_cycles"] + 3 * loading / tiles + 2000


def test_more_bandwidth_never_costs_cycles(tvp):
    rates = [f"{4**power}GB/s" for power in range(9)]
    runs = [tvp.time("gemm:2048x2048x2048", *settings(hbm__stack_bandwidth=r)) for r in rates]
    cycles = [run.cycles for run in runs]
    assert cycles == sorted(cycles, reverse=True)
    assert cycles[0] > 50 * cycles[-1]
    for (layer,) in (run.report["layers"] for run in runs):
        assert layer["mxu_cycles"] <= layer["cycles"]
        assert layer["utilisation"] <= 1
