"""The tensor cores against captures from silicon, through `mma` and through kernels."""

import csv

import numpy as np
import pytest
from gpu_jobs import EXAMPLES, kernel, launch
from harness import REFERENCE, needs_reference, normal, settings

CAPTURES = sorted((REFERENCE / "gpu/vectors").glob("*.csv"))


def hex_of(values):
    return " ".join(f"{bits:08x}" for bits in np.float32(values).reshape(-1).view(np.uint32))


def dots(tvp, platform, rows, *options, types="fp16:fp32"):
    lines = [",".join(map(hex_of, row)) for row in rows]
    (tvp.folder / "dots.csv").write_text("\n".join(["a,b,c", *lines]))
    return tvp.json("mma", "dots.csv", "--types", types, "-p", platform, *options)["d"]


@needs_reference("gpu/vectors")
@pytest.mark.parametrize("file", CAPTURES, ids=[file.stem for file in CAPTURES])
def test_every_capture_matches(tvp, file):
    gpu, inputs, sums = file.stem.split("_")
    with open(file) as text:
        expected = [row["d"] for row in csv.DictReader(text)]
    report = tvp.json("mma", file, "--types", f"{inputs}:{sums}", "-p", f"gpu-{gpu}")
    assert (report["d"], report["mismatches"]) == (expected, 0)


@needs_reference("gpu/vectors")
def test_the_captures_notice_one_bit_of_alignment(tvp):
    arguments = "mma", REFERENCE / "gpu/vectors/v100_fp16_fp32.csv", "--types", "fp16:fp32"
    assert tvp.json(*arguments, *settings(gpu__tensor__aligned_bits=24))["mismatches"] == 1200


@pytest.mark.parametrize(
    ("platform", "expected"),
    [
        ("gpu-v100", "34000000 3f800001 3f800000 3f800000 40a00000"),
        ("gpu-t4", "33800000 3f800001 3f800002 3f800000 40a00000"),
        ("gpu-a100", "33800000 3f800001 3f800002 3f800000 40a00000"),
        ("gpu-h100", "33800000 3f800001 3f800002 3f800001 40a00000"),
    ],
)
def test_the_directed_cases_of_fasi_and_others(tvp, platform, expected):
    ones, tiny = [1] * 4, [2**-24] * 4
    rows = [
        (1, 1, 2**-24 - 1),
        (ones, tiny, 1 - 2**-24),
        (ones, tiny, 1),
        ([0.5] * 4, tiny, 1),
        (ones, ones, 1 + 3 * 2**-23),
    ]
    assert dots(tvp, platform, rows) == expected.split()


def test_special_values(tvp):
    rows = [(0, np.inf, 1), ([1, -1], [np.inf] * 2, 0), (-2, np.inf, 5), (1, 1, -1)]
    assert dots(tvp, "gpu-a100", rows) == ["7fffffff", "7fffffff", "ff800000", "00000000"]


@pytest.mark.parametrize("platform", ["gpu-v100", "gpu-t4", "gpu-a100", "gpu-h100"])
@pytest.mark.parametrize(
    ("name", "sums"), [("gemm_fp16", np.float32), ("gemm_fp16_sums", np.float16)]
)
def test_a_kernel_gets_the_same_bits(tvp, platform, name, sums):
    a, b = normal(16, 64).astype(np.float16), normal(16, 64, seed=1).astype(np.float16)
    arguments = EXAMPLES / "wmma_gemm.ptx", 1, 32, 16, 64, a, b, np.zeros((16, 16), sums)
    c = launch(tvp, platform, *arguments, kernel=name).outputs[2]
    types = f"fp16:fp{8 * c.itemsize}"
    assert hex_of(c).split() == dots(tvp, platform, [(x, y, 0) for x in a for y in b], types=types)
    assert (c != (a.astype(np.float64) @ b.T).astype(sums)).any()


def test_turings_int4_fragments(tvp):
    a, b = np.random.default_rng(4).integers(-8, 8, (2, 8, 32))
    packed = [((m.reshape(32, 8) & 15) << 4 * np.arange(8)).sum(1) for m in (a, b)]
    body = """ld.global.u32 %r1, [%xi]; ld.global.u32 %r2, [%xi+128];
mma.sync.aligned.m8n8k32.row.col.s32.s4.s4.s32 {%r3, %r4}, {%r1}, {%r2}, {0, 0};
mad.wide.u32 %d0, %t, 8, %y; st.global.v2.u32 [%d0], {%r3, %r4};"""
    arguments = kernel(tvp, body), 1, 32, np.uint32(packed), np.zeros((8, 8), np.int32)
    assert (launch(tvp, "gpu-t4", *arguments).outputs[1] == a @ b.T).all()


@pytest.mark.parametrize(
    ("row", "options", "cause"),
    [
        ("3f800001,3f800000,00000000", [], "dots.csv:2: a: 3f800001"),
        ("3f800000 3f800000,3f800000,00000000", [], "as many values"),
        ("1.0,1.0,0.0", [], "hexadecimal"),
        ("3f800000,3f800000,00000000", ["-p", "gpu-p100"], "no tensor cores"),
    ],
)
def test_bad_vectors_are_refused(tvp, row, options, cause):
    (tvp.folder / "dots.csv").write_text(f"a,b,c\n{row}\n")
    assert cause in tvp.refusal("mma", "dots.csv", "--types", "fp16:fp32", *options)


def test_a_spreadsheets_zero(tvp):
    (tvp.folder / "dots.csv").write_text("a,b,c,d\n3f800000,40000000,0,40000000")
    assert tvp.call("mma", "dots.csv", "--types=fp16:fp32", "-p", "gpu-v100").returncode == 0
