"""Synthetic traffic, beside BookSim2."""

import csv

import pytest
from harness import REFERENCE, fault_file, needs_reference, settings


def play(tvp, topology, shape, traffic, load, *options):
    words = f"-p noc-router --topology {topology} --shape {shape} --traffic {traffic} --load {load}"
    report = tvp.json("network", *words.split(), *options)
    assert all(point["injected"] == point["delivered"] > 0 for point in report["points"])
    return report


@needs_reference("network/booksim2.csv")
@pytest.mark.parametrize("regime", ["low", "middle", "overload"])
def test_the_router_agrees_with_booksim(tvp, regime):
    rows = [
        row
        for row in csv.DictReader((REFERENCE / "network/booksim2.csv").open())
        if row["regime"] == regime
    ]
    rows = [row for row in rows if regime != "overload" or row["traffic"] == "uniform"]
    assert rows
    for row in rows:
        report = play(tvp, *list(row.values())[:4])
        if regime == "overload":
            assert report["accepted"] == pytest.approx(float(row["accepted"]), rel=0.15), row
        else:
            latency, limit = float(row["mean_packet_latency_cycles"]), {"low": 0.02, "middle": 0.1}
            assert report["mean_latency_cycles"] == pytest.approx(latency, rel=limit[regime]), row


def test_a_curve_rises_from_the_closed_form_to_saturation(tvp):
    low, middle, high = play(tvp, "mesh", "4x4", "uniform", "0.01,0.4,1")["points"]
    assert low["mean_hops"] == pytest.approx(2.5, rel=0.02)
    assert low["mean_latency_cycles"] == pytest.approx(5 * 2.5 + 10, rel=0.02)
    assert low["mean_latency_cycles"] < middle["mean_latency_cycles"] < high["mean_latency_cycles"]
    assert [point["saturated"] for point in (low, middle, high)] == [False, False, True]


def test_an_overloaded_torus_ends_and_says_so(tvp):
    done = tvp.call("network", "-p", "noc-router", "--shape=10x10", "--load=1", "--cycles=1000")
    assert done.returncode == 0 and "saturated" in done.stdout


@pytest.mark.parametrize(
    ("topology", "traffic", "load"), [("mesh", "transpose", 0.3), ("torus", "tornado", 0.25)]
)
def test_adaptive_routing_beats_dimension_order_on_adversarial_traffic(
    tvp, topology, traffic, load
):
    fixed, adaptive = (
        play(tvp, topology, "8x8", traffic, load, "--cycles=2000", *settings(ici__routing=rule))
        for rule in ("dor", "adaptive")
    )
    assert adaptive["accepted"] > 1.15 * fixed["accepted"]


def test_overload_with_holes_and_errors_loses_nothing(tvp):
    faults = fault_file(tvp, "chip: [1, 1]", "link: [2, 2], port: y-")
    errors = settings(ici__error_rate=0.01)
    assert play(tvp, "torus", "4x4", "uniform", 1, "--cycles=1000", faults, *errors)["retries"] > 0


def test_the_switch_of_gratings_blocks_on_a_transpose(tvp):
    def accepted(traffic):
        options = ("--traffic", traffic, "--load=0.8", "--cycles=3000", "--set=ici.awg.ports=8")
        return tvp.json("network", "-p", "awg-switch", "--set=ici.awg.tuning=0", *options)[
            "accepted"
        ]

    assert accepted("uniform") > 0.7
    assert accepted("transpose") == pytest.approx(1 / 8, rel=0.05)


def test_priority_shields_gpcnets_small_messages(tvp):
    def impact(size):
        options = ("--traffic=gpcnet", f"--set=ici.priority_size={size}")
        report = tvp.json("network", "-p", "noc-router", *options)
        assert (report["canary_nodes"], report["congestor_nodes"]) == (13, 51)
        assert report["injected"] == report["delivered"]
        return report["canaries"]["ring_latency"]["congestion_impact"]["mean"]

    assert 0.99 < impact(64) < 1.1 < 2 < impact(0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--load=0", "is not above 0"),
        ("--load=much", "is not a number"),
        ("--shape=4x8 --traffic=transpose", "first two sides are equal"),
        ("--shape=4x4x4 --twist", "has no twist"),
        ("--shape=3x3 --traffic=gpcnet", "at least 10 nodes"),
        ("--shape=4x4x4 -p tpu-v3", "needs 6 ports"),
        ("--shape=32x32 -p awg-switch", "has 256 ports"),
        ("--cycles=100000000", "million packets"),
    ],
)
def test_bad_options(tvp, options, message):
    assert message in tvp.refusal("network", *options.split())
