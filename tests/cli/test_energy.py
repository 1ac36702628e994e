"""Energy, area, where the cycles go, and `compare`."""

import json

import pytest
from harness import ROOT, settings

DIGITS = ROOT / "examples/digits/digits.onnx"


@pytest.mark.parametrize(
    ("precision", "picojoules"), [("bf16", 0.59), ("fp32", 6 * 0.59), ("int8", 0.1), ("fp8", 0.45)]
)
def test_energy_is_events_times_the_table(tvp, precision, picojoules):
    result = tvp.time("gemm:100x200x300", f"--precision={precision}", "--set=energy.hbm_byte=1nJ")
    energy = result.report["energy"]
    assert energy["dynamic_joules"]["mxu"] == pytest.approx(6e6 * picojoules * 1e-12)
    assert energy["dynamic_joules"]["hbm"] == pytest.approx(result.total("hbm_bytes") * 1e-9)
    assert sum(energy["static_joules"].values()) == pytest.approx(
        90 * result.report["seconds"], rel=0.01
    )


@pytest.mark.parametrize(
    ("arguments", "parts"),
    [
        ([DIGITS], {"mxu", "vpu", "vmem", "cmem"}),
        ([ROOT / "examples/embedding/training.yaml"], {"sparsecore"}),
        (["allreduce:1MiB", "--slice=3x2"], {"ici", "vpu"}),
        (["alltoall:64KiB", "--slice=2x2x2", "--set=ici.model=packet"], {"ici"}),
        ([ROOT / "examples/scalesim/lenet.csv", "-p", "tpu-v6e"], {"mxu"}),
    ],
)
def test_parts_units_links_and_layers_add_up(tvp, arguments, parts):
    result = tvp.time(*arguments)
    report = result.report
    dynamic, static = (
        sum(report["energy"][kind].values()) for kind in ("dynamic_joules", "static_joules")
    )
    spenders = [*report["units"].values(), *report.get("slice", {}).get("links", [])]
    assert dynamic == pytest.approx(sum(one["energy_joules"] for one in spenders))
    assert (
        report["energy_joules"] == pytest.approx(dynamic + static) == result.total("energy_joules")
    )
    assert parts | {"hbm", "scalar"} <= {
        part for part, joules in report["energy"]["dynamic_joules"].items() if joules
    }
    assert all(sum(layer["time"].values()) == layer["cycles"] for layer in report["layers"])


def test_values_cost_no_more_energy_than_timing_only(tvp):
    assert tvp.run(DIGITS).report["energy_joules"] == tvp.time(DIGITS).report["energy_joules"]


def test_a_v4_at_full_rate_draws_about_its_published_most(tvp):
    report = tvp.time("gemm:8192x8192x8192").report
    assert report["energy_joules"] / report["seconds"] == pytest.approx(192, rel=0.15)


def test_area_follows_the_design(tvp):
    plain, larger = (
        tvp.json("platforms", "tpu-v4", *options)
        for options in ([], settings(mxu__rows=256, vmem__size="32MiB"))
    )
    assert 500 < plain["area_mm2"] < 600
    assert larger["area_mm2"] - plain["area_mm2"] == pytest.approx(
        8 * 128**2 * 0.00067 + 32 * 0.875
    )
    assert larger["static_watts"] > plain["static_watts"]


@pytest.mark.parametrize(
    ("workload", "options", "cause"),
    [
        ("gemm:8192x8192x8192", [], "busy"),
        ("gemm:8192x8192x8192", settings(hbm__stack_bandwidth="10GB/s", hbm__write_rate=2), "load"),
        ("gemm:8192x8192x128", settings(hbm__write_rate=0.05), "store"),
        (
            "gemm:8192x8192x8192",
            settings(vpu__lanes=8, vpu__sublanes=1, vmem__read_ports=1),
            "vmem",
        ),
        ("gemm:8x8x8", settings(launch_latency="1ms"), "start"),
        ("allreduce:1MiB", ["--slice=4"], "network"),
    ],
)
def test_a_planted_bottleneck_is_the_largest_cause(tvp, workload, options, cause):
    time = tvp.time(workload, *options).report["layers"][0]["time"]
    assert max(time, key=time.get) == cause


def test_compare_says_which_layers_changed_and_why(tvp):
    (tvp.folder / "net.csv").write_text("same,8,8,8\nwide,8,8192,8192\ngone,8,8,8\n")
    tvp.call("run", "net.csv", "--timing-only", "--json=a.json")
    (tvp.folder / "net.csv").write_text("same,8,8,8\nwide,8,16384,8192\nnew,8,8,8\n")
    tvp.call("run", "net.csv", "--timing-only", "--json=b.json")
    wide, *rest = tvp.json("compare", "a.json", "b.json")["layers"]
    assert wide["name"] == "wide" and "HBM bytes x2" in wide["why"]
    assert {layer["name"]: layer["why"] for layer in rest} == {
        "gone": ["only in A"],
        "new": ["only in B"],
    }
    tvp.call("run", "net.csv", "--timing-only", "--json=a.json", "--set=hbm.stacks=1")
    assert "waiting for load -" in tvp.call("compare", "a.json", "b.json").stdout
    assert tvp.json("compare", "a.json", "a.json")["layers"] == []

    run = json.loads((tvp.folder / "a.json").read_text())
    for damaged in [
        "",
        "[]",
        "[" * 99999,
        json.dumps({**run, "layers": [1]}),
        json.dumps({**run, "schema": 2}),
    ]:
        (tvp.folder / "bad.json").write_text(damaged)
        assert "bad.json" in tvp.refusal("compare", "a.json", "bad.json")
