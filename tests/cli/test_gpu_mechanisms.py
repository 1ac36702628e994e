"""The generations differ by mechanism, and microbenchmarks recover the published figures."""

import csv

import numpy as np
import pytest
from gpu_jobs import CAPABILITIES, EXAMPLES, failure, kernel, launch, repeated, words
from harness import REFERENCE, needs_reference, normal, settings
from microbenchmarks import Gpu

FMAS = "".join(f"fma.rn.f32 %f{i % 8}, %f{i % 8}, %f9, %f9;" for i in range(100))
CHAIN = "fma.rn.f32 %f0, %f0, %f9, %f9;" * 100


def cycles(tvp, platform, body, threads):
    return launch(tvp, platform, kernel(tvp, body), 1, threads, words(), words()).cycles


def figures(result):
    return result.report["layers"][-1]["gpu"]


def test_a_spin_lock_inside_a_warp_ends_from_volta_on(tvp):
    arguments = EXAMPLES / "spin_lock.ptx", 2, 64, words(1), words(1)
    for platform in "gpu-v100", "gpu-t4", "gpu-h100":
        assert launch(tvp, platform, *arguments).outputs[1] == 128
    error = failure(tvp, "gpu-p100", *arguments)
    assert all(part in error for part in ("deadlock", "spin_lock.ptx:", "thread (", "one pc"))
    with_pcs = settings(gpu__issue__thread_pcs="true")
    assert launch(tvp, "gpu-p100", *arguments, options=with_pcs).outputs[1] == 128


def test_a_spin_loop_with_a_divergent_pause_ends_too(tvp):
    body = """spin: mov.u32 %r1, %t; pause: shr.u32 %r1, %r1, 1; setp.ne.u32 %p0, %r1, 0;
@%p0 bra pause;
atom.cas.b32 %r0, [%x], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra spin;
ld.volatile.u32 %r0, [%y]; add.u32 %r0, %r0, 1; st.volatile.u32 [%y], %r0;
atom.exch.b32 %r0, [%x], 0;"""
    assert launch(tvp, "gpu-v100", kernel(tvp, body), 1, 32, words(), words()).outputs[1][0] == 32


def test_lanes_meet_again_after_a_loop_of_volatile_loads(tvp):
    body = """mad.lo.u32 %r1, %t, 4, 1; next: mad.wide.u32 %d0, %r1, 4, %x;
ld.volatile.u32 %r0, [%d0];
sub.u32 %r1, %r1, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra next; activemask.b32 %r0;
st.u32 [%yi], %r0;"""
    assert (
        launch(tvp, "gpu-v100", kernel(tvp, body), 1, 32, words(200), words()).outputs[1]
        == 2**32 - 1
    ).all()


def test_each_shuffle_waits_for_its_own_members(tvp):
    shuffle = "add.u32 %r2, %t, {}; shfl.sync.bfly.b32 %r3, %r2, 1, 31, %r1; bra done;"
    body = f"""setp.lt.u32 %p0, %t, 16; selp.b32 %r1, 0xffff, 0xffff0000, %p0;
and.b32 %r0, %t, 1; setp.eq.u32 %p1, %r0, 1;
@%p1 bra odd; {shuffle.format(100)} odd: @%p0 bra low;
{shuffle.format(300)} low: {shuffle.format(200)} done: st.u32 [%yi], %r3;"""
    expected = [(t ^ 1) + (100 if t % 2 else 200 if t < 16 else 300) for t in range(32)]
    assert (
        launch(tvp, "gpu-v100", kernel(tvp, body), 1, 32, words(), words()).outputs[1].tolist()
        == expected
    )


def test_a_doubles_nan_keeps_its_payload(tvp):
    body = """ld.f64 %d0, [%x]; abs.f64 %d1, %d0; add.f64 %d2, %d0, 0d3FF0000000000000;
st.v2.f64 [%y], {%d1, %d2};"""
    nans = np.full(2, 0x7FF8000000000123, np.uint64)
    assert (
        launch(tvp, "gpu-v100", kernel(tvp, body), 1, 1, nans, 0 * nans).outputs[1] == nans
    ).all()


def test_mad_and_fma_differ_in_the_last_bit(tvp):
    def result(platform, a, c):
        body = f"mad.rn.f32 %f0, 0f{a:08x}, 0f{a:08x}, 0f{c:08x}; st.global.f32 [%y], %f0;"
        return launch(tvp, platform, kernel(tvp, body), 1, 1, words(), words()).outputs[1][0]

    for a, c, mad, fma in [
        (0x3F800801, 0xBF800000, 0x3A001000, 0x3A001401),
        (0x3F800800, 0xBF801000, 0, 0x33800000),
        (0x3F800801, 0x00800000, 0x3F801002, 0x3F801003),
    ]:
        assert (result("gpu-g80", a, c), result("gpu-fermi", a, c)) == (mad, fma)


@pytest.mark.parametrize(("platform", "warps"), [("gpu-g80", 4), ("gpu-p100", 12), ("gpu-v100", 8)])
def test_more_warps_hide_latency(tvp, platform, warps):
    one, enough, twice = (
        cycles(tvp, platform, repeated(20, CHAIN), 32 * n) for n in (1, warps, 2 * warps)
    )
    assert enough < 1.1 * one
    assert twice > 1.5 * one


@pytest.mark.parametrize("platform", ["gpu-fermi", "gpu-p100", "gpu-v100"])
def test_a_divergent_branch_takes_twice_as_long(tvp, platform):
    def run(bit):
        sides = f"@%p0 bra other; {FMAS} bra joined; other: {FMAS} joined:"
        body = f"and.b32 %r0, %t, {bit}; setp.eq.u32 %p0, %r0, 0; {repeated(20, sides)}"
        return launch(tvp, platform, kernel(tvp, body), 1, 512, words(), words())

    by_warp, by_lane = run(32), run(1)
    assert by_lane.cycles / by_warp.cycles == pytest.approx(2, rel=0.06)
    assert (figures(by_warp)["divergent_branches"], figures(by_lane)["divergent_branches"]) == (
        0,
        320,
    )
    assert figures(by_lane)["active_lanes"] == pytest.approx(0.5, abs=0.02)


def test_integer_instructions_cost_pascal_time_and_turing_none(tvp):
    mixed = "".join(
        f"{fma};" + (f"add.u32 %r{i % 8}, %r{i % 8}, %t;" if i * 36 % 100 < 36 else "")
        for i, fma in enumerate(FMAS.split(";")[:-1])
    )
    assert mixed.count("add.u32") == 36
    for platform, ratio in ("gpu-p100", 1.36), ("gpu-t4", 1):
        plain, both = (cycles(tvp, platform, repeated(20, body), 512) for body in (FMAS, mixed))
        assert both / plain == pytest.approx(ratio, abs=0.03)


def test_fp64_blocks_fermis_other_scheduler(tvp):
    body = repeated(10, "fma.rn.f64 %d0, %d1, %d2, %d2; fma.rn.f32 %f0, %f1, %f9, %f9;" * 30)
    arguments = kernel(tvp, body), 1, 1024, words(), words()
    runs = [
        launch(
            tvp,
            "gpu-fermi",
            *arguments,
            options=settings(gpu__issue__fp64_blocks=blocks, gpu__lanes__fp64=16),
        )
        for blocks in ("true", "false")
    ]
    assert runs[0].cycles > 1.3 * runs[1].cycles


def test_compressible_data_moves_fewer_bytes(tvp):
    ptx = kernel(tvp, "ld.global.u32 %r0, [%xi]; st.global.u32 [%yi], %r0;")

    def read_bytes(platform, x):
        result = launch(tvp, platform, ptx, 256, 256, x, 0 * x)
        assert (result.outputs[1] == x).all()
        return result.total("hbm_read_bytes") / x.nbytes

    smooth, noise = np.arange(65536, dtype=np.int32) + 10**9, normal(65536)
    assert read_bytes("gpu-t4", smooth) == pytest.approx(0.25, abs=0.05)
    assert read_bytes("gpu-t4", noise) == pytest.approx(1, abs=0.07)
    assert read_bytes("gpu-v100", smooth) == 1


@pytest.mark.parametrize(
    ("platform", "in_order", "shifted", "strided"),
    [("gpu-g80", 4, 32, 32), ("gpu-fermi", 4, 8, 32), ("gpu-v100", 4, 5, 32)],
)
def test_each_generation_coalesces_by_its_rule(tvp, platform, in_order, shifted, strided):
    def sectors(stride, offset):
        body = f"mad.wide.u32 %d0, %t, {stride}, %x; ld.global.u32 %r0, [%d0+{offset}];"
        return figures(launch(tvp, platform, kernel(tvp, body), 1, 32, words(1024), words()))[
            "sectors"
        ]

    assert (sectors(4, 0), sectors(4, 4), sectors(32, 0)) == (in_order, shifted, strided)


@pytest.mark.parametrize(
    ("stride", "conflicts"), [(0, 0), (4, 0), (8, 1), (12, 0), (128, 31), (132, 0)]
)
def test_bank_conflicts(tvp, stride, conflicts):
    body = f"mul.lo.u32 %r0, %t, {stride};" + repeated(100, "ld.volatile.shared.u32 %r1, [%r0];")
    result = launch(tvp, "gpu-v100", kernel(tvp, body), 1, 32, words(), words(), shared_bytes=8192)
    assert figures(result)["bank_conflicts"] == 100 * conflicts
    assert result.cycles > 100 * (conflicts + 1)


@pytest.mark.parametrize(
    ("block", "more", "blocks", "limit"),
    [
        (256, {"registers": 32}, 8, "warps"),
        (32, {}, 32, "blocks"),
        (256, {"registers": 37}, 6, "registers"),
        (128, {"shared_bytes": 20000}, 4, "shared memory"),
    ],
)
def test_occupancy_is_that_of_nvidias_calculator(tvp, block, more, blocks, limit):
    found = figures(launch(tvp, "gpu-v100", kernel(tvp, ""), 1, block, words(), words(), **more))
    assert (found["blocks_per_sm"], found["occupancy_limit"]) == (blocks, limit)


def test_values_past_fermis_63_registers_are_spilled(tvp):
    loads = "".join(f"ld.volatile.global.u32 %r{i + 1}, [%xi+{128 * i}];" for i in range(100))
    stores = "".join(f"st.volatile.global.u32 [%yi+{128 * i}], %r{100 - i};" for i in range(100))
    x = np.arange(3200, dtype=np.uint32).reshape(100, 32)
    fermi, kepler = (
        launch(tvp, name, kernel(tvp, loads + stores), 1, 32, x, 0 * x)
        for name in ("gpu-fermi", "gpu-k40")
    )
    assert (fermi.outputs[1] == x[::-1]).all()
    assert figures(fermi)["registers"] <= 63 < 100 <= figures(kepler)["registers"] <= 112
    assert figures(fermi)["spilled_registers"] >= 37 > figures(kepler)["spilled_registers"] == 0


# fp32, fp64, fp16 and tensor TFLOP/s, from NVIDIA's white papers or their lanes and clocks.
PEAKS = {
    "gpu-g80": {"ffma": 0.346},
    "gpu-fermi": {"ffma": 1.34, "dfma": 0.672},
    "gpu-k40": {"ffma": 5.0, "dfma": 1.68},
    "gpu-maxwell": {"ffma": 6.8, "dfma": 0.21},
    "gpu-p100": {"ffma": 10.6, "dfma": 5.3, "hfma2": 21.2},
    "gpu-v100": {"ffma": 15.7, "dfma": 7.8, "hfma2": 31.4, "tensor": 125},
    "gpu-t4": {"ffma": 8.1, "dfma": 0.254, "hfma2": 16.2, "tensor": 65, "tensor_int8": 130},
    "gpu-a100": {"ffma": 19.5, "dfma": 9.7, "hfma2": 78, "tensor": 312, "tensor_int8": 624},
    "gpu-h100": {"ffma": 66.9, "dfma": 33.5, "hfma2": 133.8, "tensor": 989, "tensor_int8": 1979},
}


@pytest.mark.parametrize("platform", CAPABILITIES)
def test_microbenchmarks_recover_the_peak_rates(tvp, platform):
    gpu = Gpu(platform)
    rates, keys = gpu.rates(), gpu.keys
    expected = {name: 1e12 * peak for name, peak in PEAKS[platform].items()}
    expected["shared"] = keys["gpu.shared.width"] * keys["gpu.sms"] * keys["clock"]
    expected["dram_copy"] = (
        keys["hbm.efficiency"] * keys["hbm.stacks"] * keys["hbm.stack_bandwidth"]
    )
    expected["dram_copy"] *= 15 / 16 if keys["hbm.ecc"] == "inline" else 1
    assert rates == pytest.approx(expected, rel=0.1)


@needs_reference("gpu/measured")
@pytest.mark.parametrize(
    ("platform", "boards"),
    [
        ("gpu-p100", ["P100 PCIe"]),
        ("gpu-v100", ["V100 PCIe", "Titan V"]),
        ("gpu-t4", ["T4", "RTX 2080"]),
    ],
)
def test_microbenchmarks_recover_the_published_latencies(platform, boards):
    with open(REFERENCE / "gpu/measured/published_latency.csv") as file:
        published = {
            row["quantity"]: float(row["value"])
            for row in csv.DictReader(file)
            if row["gpu"] in boards
        }
    found = Gpu(platform).latencies()
    assert {name: found[name] for name in published} == pytest.approx(published, rel=0.1)
