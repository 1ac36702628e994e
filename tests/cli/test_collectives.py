"""Collectives on slices: their values on every chip, and their times."""

import math

import numpy as np
import pytest
from harness import fault_file, settings

KINDS = ["allreduce", "reducescatter", "allgather", "alltoall"]
PACKET = settings(ici__model="packet")
DEAD_LINK = "link: [0, 0, 0], port: x+"
DEAD_CHIP = "chip: [1, 2, 0]"


def expected_of(kind, x, elements):
    chips = len(x)
    shard = -(-elements // chips)
    if kind == "allgather":
        return np.tile(x.ravel()[:elements], (chips, 1))
    if kind == "allreduce":
        return np.tile(x.sum(0), (chips, 1))
    blocks = np.pad(x, [(0, 0), (0, chips * shard - elements)]).reshape(chips, chips, shard)
    return blocks.sum(0) if kind == "reducescatter" else blocks.swapaxes(0, 1).reshape(chips, -1)


def check(tvp, kind, shape, elements, *options, dead=0):
    """Small whole numbers add up exactly in any order."""
    chips = math.prod(map(int, shape.split("x"))) - dead
    row = -(-elements // chips) if kind == "allgather" else elements
    x = np.random.default_rng(0).integers(-999, 999, (chips, row)).astype(np.float32)
    result = tvp.run(f"{kind}:{4 * elements}", {"x": x}, "--slice", shape, *options)
    np.testing.assert_array_equal(result.outputs[0], expected_of(kind, x, elements))
    return result


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", ["4x4x4", "3x5"])
@pytest.mark.parametrize("fault", [None, DEAD_LINK, DEAD_CHIP])
def test_values_on_every_chip(tvp, kind, shape, fault):
    faults = [fault_file(tvp, fault)] if fault else []
    check(tvp, kind, shape, 10_007, *faults, dead=fault == DEAD_CHIP)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(8))
def test_any_platform_and_size_and_timing_only_gives_the_same_cycles(tvp, kind, seed):
    random = np.random.default_rng(seed)
    shape = ["1", "2", "4", "2x2x2", "4x3", "1x6x2", "2x4x3", "7"][seed]
    elements = int(random.choice([1, 50, 70_001, 700_001]))
    platform = settings(
        cores=random.integers(1, 4),
        dma__count=random.integers(1, 4),
        dma__in_flight=random.choice([1, 8]),
        scalar__queue_depth=random.choice([1, 32]),
        vmem__size=random.choice(["256KiB", "16MiB"]),
        pod__ring=random.choice([0, 2, 4]),
        ici__model=random.choice(["flow", "packet"]),
        ici__routing=random.choice(["dor", "adaptive"]),
    )
    cycles = check(tvp, kind, shape, elements, *platform).cycles
    assert tvp.time(f"{kind}:{4 * elements}", "--slice", shape, *platform).cycles == cycles


@pytest.mark.parametrize("kind", KINDS)
def test_values_on_a_twisted_torus(tvp, kind):
    check(tvp, kind, "4x4x8", 3001, "--twist")


def test_the_sums_are_made_on_the_vpus(tvp):
    units = check(tvp, "allreduce", "2x2", 100_000).report["units"]
    assert all(units[f"chip{chip}.core0.vpu"]["busy_cycles"] > 0 for chip in range(4))


def test_an_all_reduce_around_a_dead_chip_as_in_kumar_and_jouppi(tvp):
    x = np.delete(np.arange(1, 17, dtype=np.float32), 5)[:, None]
    result = tvp.run("allreduce:4", {"x": x}, "--slice=4x4", fault_file(tvp, "chip: [1, 1]"))
    assert result.outputs[0].tolist() == [[130]] * 15


def test_an_all_reduce_with_no_whole_line(tvp):
    check(tvp, "allreduce", "2x2", 999, fault_file(tvp, "chip: [0, 0]"), dead=1)
    diagonal = fault_file(tvp, *(f"chip: [{i}, {i}]" for i in range(4)))
    check(tvp, "allreduce", "4x4", 999, diagonal, *settings(pod__ring=4), dead=4)


@pytest.mark.parametrize("model", [(), PACKET], ids=["flow", "packet"])
def test_poor_links_change_the_time_and_not_the_sums(tvp, model):
    def run(how):
        return check(
            tvp, "allreduce", "2x2x2", 300_000, *model, fault_file(tvp, f"{DEAD_LINK}, {how}")
        )

    clean, noisy, slow = run("error_rate: 0"), run("error_rate: 0.02"), run("slowdown: 10")
    assert clean.report["slice"]["retries"] == 0 < noisy.report["slice"]["retries"]
    assert clean.cycles < noisy.cycles < slow.cycles
    broken = fault_file(tvp, f"{DEAD_LINK}, error_rate: 1")
    done = tvp.call("run", "allreduce:1MiB", "--slice=2x2x2", *model, broken)
    assert done.returncode == 1 and "link failure" in done.stderr


def test_two_entries_for_one_link_both_hold(tvp):
    def cycles(*entries):
        faults = fault_file(tvp, *(f"{DEAD_LINK}, {how}" for how in entries))
        return tvp.time("allreduce:1MiB", "--slice=2", faults).cycles

    assert cycles("error_rate: 0.1", "slowdown: 2") == cycles("error_rate: 0.1, slowdown: 2")


@pytest.mark.parametrize("model", ["flow", "packet"])
def test_a_collective_uses_both_lanes_of_a_link(tvp, model):
    report = tvp.time(
        "allreduce:2MiB", "--slice=2", "-p", "rockport", *settings(ici__model=model)
    ).report
    assert report["collective"]["bus_bytes_per_second"] == pytest.approx(6.25e9, rel=0.1)


def test_a_memory_fault_lies_in_the_first_chips_share(tvp):
    run = ("run", "allreduce:1KiB", "--slice=2x2")
    done = tvp.call(*run, fault_file(tvp, "tensor: x, byte: 20, bits: [3, 4]"))
    assert done.returncode == 1 and "tensor 'x'" in done.stderr
    assert "on the first chip" in tvp.refusal(
        *run, fault_file(tvp, "tensor: x, byte: 2000, bits: 3")
    )


def test_a_large_all_reduce_is_near_the_bandwidth_bound(tvp):
    report = tvp.time("allreduce:256MiB", "--slice=4x4x4").report
    bound = 2 * 2**28 * 63 / 64 / (6 * 43.4e9)
    assert 1 <= report["seconds"] / bound <= 1.25
    rates = report["collective"]
    assert rates["algorithm_bytes_per_second"] == pytest.approx(2**28 / report["seconds"])
    assert rates["bus_bytes_per_second"] == pytest.approx(6 * 43.4e9 * bound / report["seconds"])
    assert report["layers"][0]["bound"] == "ici"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("platform", "shape"), [("tpu-v4", "2x2x1"), ("tpu-v6e", "4x2"), ("tpu-v5p", "2x2x2")]
)
def test_the_time_of_a_byte_does_not_grow_with_the_size(tvp, kind, platform, shape):
    small, middle, large = (
        tvp.time(f"{kind}:{mib}MiB", "-p", platform, "--slice", shape).cycles / mib
        for mib in (256, 1024, 8192)
    )
    assert large <= 1.001 * middle and middle <= 1.001 * small


@pytest.mark.parametrize("kind", KINDS[:3])
def test_slabs_carry_each_byte_once(tvp, kind):
    """3 GiB and a little take several slabs, of which the last is shorter."""
    size = 3 * 2**30 + 4 * 4 * 1001
    report = tvp.time(f"{kind}:{size}", "--slice=2x2").report
    passes = 2 if kind == "allreduce" else 1
    assert report["slice"]["bytes"] == passes * 3 * size


@pytest.mark.parametrize(("kind", "passes"), zip(KINDS, [2, 1, 1, 0], strict=True))
def test_xla_shakes_hands_before_each_pass_round_the_rings(tvp, kind, passes):
    xla, tuned = (
        check(tvp, kind, "2x2", 4096, *settings(compiler__profile=name)).report
        for name in ("xla", "tuned")
    )
    signals = xla["slice"]["messages"] - tuned["slice"]["messages"]
    assert signals == passes * 4 * 2  # each chip has two neighbours
    assert xla["seconds"] - tuned["seconds"] == pytest.approx(passes * 1.7e-6, rel=0.1)


def test_a_measured_collective_shares_the_links_among_a_chips_devices(tvp):
    """A v7x has two devices a chip, and four chips of a cube are a square, not a line."""
    rows = ["v7x,2x2x1,4", "v7x,2x2x2,4", "v7x,2x2x1,8", "v5e,8x4,4"]
    (tvp.folder / "rows.csv").write_text(
        "chip,topology,group_size,operation,algorithm,input_bytes_per_device,microseconds\n"
        + "".join(f"{row},all_gather,xla,{2**20},1\n" for row in rows)
    )
    times = [row["simulated_seconds"] for row in tvp.json("validate", "rows.csv")["rows"]]
    square = tvp.time("allgather:8MiB", "-p", "tpu-v7x", "--slice=2x2").report["seconds"]
    line = tvp.time("allgather:4MiB", "-p", "tpu-v5e", "--slice=4").report["seconds"]
    assert times == pytest.approx([square, square, square, line], rel=0.001)
    text = (tvp.folder / "rows.csv").read_text()
    (tvp.folder / "rows.csv").write_text(text.replace("8x4,4", "8x4,5"))
    assert "groups of 5 do not divide 32 chips" in tvp.refusal("validate", "rows.csv")


@pytest.mark.parametrize(("shape", "published"), [("4x4x8", 1.63), ("4x8x8", 1.31)])
def test_the_twists_gain_in_an_all_to_all(tvp, shape, published):
    plain, twisted = (tvp.time("alltoall:8MiB", "--slice", shape, *t) for t in ((), ("--twist",)))
    assert plain.cycles / twisted.cycles == pytest.approx(published, rel=0.15)


@pytest.mark.parametrize("kind", KINDS)
def test_flow_is_near_packet(tvp, kind):
    flow, packet = (tvp.time(f"{kind}:16MiB", "--slice=4x4x4", *m).cycles for m in ((), PACKET))
    assert flow == pytest.approx(packet, rel=0.1)


@pytest.mark.parametrize(
    ("platform", "shape", "topology"),
    [
        ("tpu-v4", "4x4x2", "4x4x2 mesh"),
        ("tpu-v4", "4X4X4", "4x4x4 torus"),
        ("tpu-v5e", "16x2", "16x2 mesh that wraps in x"),
        ("awg-switch", "4x2", "4x2 mesh"),
    ],
)
def test_only_the_hardwares_wraparounds_exist(tvp, platform, shape, topology):
    report = tvp.time("allgather:1KiB", "-p", platform, "--slice", shape).report
    assert report["slice"]["topology"] == topology


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("allreduce:1MiB", "needs chips to run on"),
        ("allreduce:1MiB --slice=4x0", "is not a shape"),
        ("allreduce:1MiB --slice=16x16x20", "has 5120 chips, and the pod has 4096"),
        ("allreduce:1MiB --slice=99999999999x99999999999", "larger than any pod"),
        ("allreduce:1MiB --slice=2x2x2 -p tpu-v3", "needs 6 ports"),
        ("allreduce:1MiB --slice=64x64 -p tpu-v3", "the pod has 1024"),
        ("allreduce:1MiB --slice=4x4x4 --twist", "has no twist"),
        ("allreduce:1MiB --slice=2x2x4 --twist", "has no twist"),
        ("allreduce:1MiB --slice=16x16x16 --set=pod.switch_ports=64", "no optical switch reaches"),
        ("allreduce:1MiB --slice=4x4x4 --set=ici.model=packet --set=ici.vcs=1", "could deadlock"),
        ("allreduce:6 --slice=2", "4-byte floats"),
        ("allreduce:lots --slice=2", "is not a number"),
        ("allreduce:30GiB --slice=2 --timing-only", "does not fit"),
        ("allreduce:4GiB --slice=16x16x16", "use --timing-only"),
        ("allreduce:1MiB --slice=2 --parallel=data=2", "is for models"),
    ],
)
def test_a_bad_slice_or_size_is_refused(tvp, options, message):
    assert message in tvp.refusal("run", *options.split())


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("chip: [1, 0]", "unreachable from chip [2, 0, 0]: [0, 0, 0]"),
        ("link: [2, 0], port: +X", "unreachable from chip [0, 0, 0]: [3, 0, 0]"),
        ("chip: [4, 0, 0]", "faults.yaml:2: chip: x = 4 lies outside"),
        ("chip: 1", "takes a chip's coordinates"),
        ("link: [0, 0, 0], port: x-", "has no link at port x-"),
        ("link: [0, 0, 0]", "needs its port"),
        ("link: [0, 0, 0], port: x+, error_rate: 2", "takes 0 to 1"),
    ],
)
def test_a_bad_fault_is_refused(tvp, entry, message):
    assert message in tvp.refusal("run", "allreduce:1KiB", "--slice=4", fault_file(tvp, entry))


def test_all_reduces_that_overlap_are_right_with_one_slow_link(tvp):
    """The three axes' rings run at once, and chips far from the link get phases ahead."""
    slow = fault_file(tvp, "link: [1, 2, 3], port: z+, slowdown: 10")
    assert check(tvp, "allreduce", "4x4x8", 100_003, slow).cycles > (
        check(tvp, "allreduce", "4x4x8", 100_003).cycles
    )
