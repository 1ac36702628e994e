"""A compiler profile is apart from the chip, and single keys override it."""

import pytest
from harness import settings

FROM_V4_ON = "v4", "v4i", "v5e", "v5p", "v6e", "v7x", "8t", "8i"


def habits(tvp, platform, **keys):
    listed = tvp.json("platforms", platform, *settings(**keys))["keys"]
    return {
        name.removeprefix("compiler."): key["text"]
        for name, key in listed.items()
        if name.startswith("compiler.")
    }


def test_every_preset_from_v4_on_has_the_same_compiler(tvp):
    first, *others = (habits(tvp, f"tpu-{name}") for name in FROM_V4_ON)
    assert first["profile"] == "xla"
    assert others == [first] * len(others)
    assert habits(tvp, "tpu-v2") == habits(tvp, "tpu-v3") != first


@pytest.mark.parametrize("profile", ["xla", "xla-2020", "tuned"])
def test_a_profile_is_the_same_on_any_chip(tvp, profile):
    on_v3, on_v6e, on_scalesim = (
        habits(tvp, name, compiler__profile=profile) for name in ("tpu-v3", "tpu-v6e", "scalesim")
    )
    assert on_v3 == on_v6e == on_scalesim


def test_a_key_overrides_its_profile_in_either_order(tvp):
    keys = {"compiler__stream_rows": 64, "compiler__profile": "xla-2020"}
    expected = habits(tvp, "tpu-v3") | {"stream_rows": "64"}
    assert habits(tvp, "tpu-v4", **keys) == expected
    assert habits(tvp, "tpu-v4", **dict(reversed(keys.items()))) == expected


def test_a_later_profile_replaces_a_files_habits(tvp):
    (tvp.folder / "own.yaml").write_text("format: 1\ncompiler: {stream_rows: 64}\n")
    assert habits(tvp, "own.yaml")["stream_rows"] == "64"
    assert habits(tvp, "own.yaml", compiler__profile="tuned")["stream_rows"] == "0"


def test_profiles_can_be_swept(tvp):
    vary = "--vary", "compiler.profile=xla,tuned"
    xla, tuned = tvp.json("sweep", "gemm:1024x4096x4096", "-p", "tpu-v6e", *vary)["points"]
    assert tuned["cycles"] < xla["cycles"]


def test_an_unknown_profile_is_refused(tvp):
    assert "xla-2020" in tvp.refusal("run", "gemm:8x8x8", *settings(compiler__profile="gcc"))


def test_a_compiled_program_reports_the_habits_that_made_it(tvp):
    older = "--set", "compiler.profile=xla-2020"
    tvp.json("compile", "gemm:64x64x64", *older, "-o", "gemm.elf")
    compiled = tvp.json("run", "gemm.elf")["resolved_platform"]
    assert compiled == tvp.json("run", "gemm:64x64x64", *older)["resolved_platform"]
