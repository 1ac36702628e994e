"""Jobs on a pod, with optical switches and with fixed wiring."""

import itertools
import json

import pytest
from harness import ROOT, settings

HOUR = 3600


def place(tvp, plan, *options):
    (tvp.folder / "jobs.yaml").write_text(json.dumps(plan))
    return tvp.json("pod", "jobs.yaml", "--set=pod.switch_time=0", *options)


def test_a_checkerboard_of_free_cubes_is_of_use_only_with_switches(tvp):
    dead = [cube for cube in range(64) if (cube + cube // 4 + cube // 16) % 2]
    plan = {"jobs": [{"slice": "4x4x8", "duration": "1h"}] * 17}
    report = place(tvp, {**plan, "failures": [{"cube": cube} for cube in dead]})
    assert [job["start_seconds"] for job in report["optical"]["jobs"]] == [0] * 16 + [HOUR]
    assert report["static"]["finished"] == 0
    assert (report["cubes"], report["switches"]) == (64, 48)


def test_a_failed_cube_is_swapped_for_a_spare(tvp):
    plan = {
        "checkpoint": "1h",
        "jobs": [{"slice": "16x16x12", "duration": "10h"}],
        "failures": [{"cube": 20, "at": "150min", "repair": "1d"}],
    }
    optical, static = (place(tvp, plan)[wiring] for wiring in ("optical", "static"))
    (job,) = optical["jobs"]
    assert job["cubes"] == [*range(20), 48, *range(21, 48)]
    assert (job["restarts"], job["end_seconds"]) == (1, 10.5 * HOUR)
    assert optical["utilisation"] == pytest.approx(0.75)
    assert optical["goodput"] == pytest.approx(0.75 * 10 / 10.5)
    assert static["restarts"] == 1 and optical["fragmentation"] == 0 < static["fragmentation"]


def test_jobs_that_run_together_share_no_cube_and_no_switch_port(tvp):
    report = tvp.json("pod", ROOT / "examples/pod/week.yaml", "--circuits")
    jobs = [job for job in report["optical"]["jobs"] if job["restarts"] == 0]
    for job in jobs:
        job["ports"] = {(switch, port) for switch, *ports in job["circuits"] for port in ports}
        assert len(job["ports"]) == 96 * len(job["cubes"])
    for a, b in itertools.combinations(jobs, 2):
        if a["start_seconds"] < b["end_seconds"] and b["start_seconds"] < a["end_seconds"]:
            assert not set(a["cubes"]) & set(b["cubes"]) and not a["ports"] & b["ports"]
    assert report["optical"]["goodput"] > report["static"]["goodput"]


@pytest.mark.parametrize("one_to_many", [False, True])
def test_one_to_many_switches_join_what_small_switches_keep_apart(tvp, one_to_many):
    plan = {"jobs": [{"slice": "8x8x20", "duration": "1h"}] * 3}
    small = settings(pod__switch_ports=64, pod__one_to_many=one_to_many)
    assert place(tvp, plan, *small)["optical"]["seconds"] == (1 if one_to_many else 2) * HOUR


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("jobs:\n  - {slice: 4x4x5, duration: 1h}", "jobs.yaml:2: the switches join whole cubes"),
        ("jobs:\n  - {slice: 4x4x4, twist: true, duration: 1h}", "has no twist"),
        ("jobs:\n  - {slice: 32x32x32, duration: 1h}", "larger than any pod"),
        ("jobs:\n  - {slice: 4x4x4, duration: 5}", "is not a time in s, min, h or d"),
        ("jobs:\n  - {slice: 4x4x4, duration: '1:30'}", "is not a time in s, min, h or d"),
        ("jobs:\n  - {slice: 4x4x4, duration: 1h30}", "is not a time in s, min, h or d"),
        ("jobs:\n  - {slice: 4x4x4, duration: 3M}", "is not a time in s, min, h or d"),
        ("jobs:\n  - {slice: 4x4x4}", "'duration' is missing"),
        ("failures: {cube: 64}", "there is no cube 64"),
        ("job: []", "the nearest is 'jobs'"),
        ("checkpoint: 1h", "it needs 'jobs:'"),
        (
            "random_jobs: {count: 99999999, slice: 4x4x4, mean_gap: 1s, mean_duration: 1s}",
            "at most",
        ),
    ],
)
def test_a_bad_plan_is_refused(tvp, text, message):
    (tvp.folder / "jobs.yaml").write_text(text)
    assert message in tvp.refusal("pod", "jobs.yaml")


@pytest.mark.parametrize(
    "duration",
    ["2H", "2 hours", "120m", "120 Minutes", "7200 sec", "1h60min", "1 h 59 min 60 s", "1:59:60"],
)
def test_a_time_as_people_type_it(tvp, duration):
    report = place(tvp, {"jobs": [{"slice": "4x4x4", "duration": duration}]})
    assert report["optical"]["jobs"][0]["end_seconds"] == 2 * HOUR
