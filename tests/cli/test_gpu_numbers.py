"""A GPU computes with the numbers and in the precision that it was given, or refuses them."""

import json

import numpy as np
import pytest
from gpu_jobs import CAPABILITIES

AS_FLOAT, AS_INTEGER = "add.f32 %r, %v, %v;", "add.s32 %r, %v, %v;"
WITH_BF16 = "fma.rn.bf16 %h, %v, %v, %v;"


def write_job(tvp, declared="u32", argument="0", use="", buffer="dtype: uint64, shape: [1]"):
    """Its kernel copies the argument to y. The YAML is text, since the spelling is under test."""
    (tvp.folder / "k.ptx").write_text(
        f""".version 8.0\n.target sm_80\n.address_size 64
.entry k(.param .u64 y, .param .{declared} v) {{
.reg .b64 %y; .reg .b32 %r; .reg .b16 %h; .reg .{declared} %v;
ld.param.u64 %y, [y]; ld.param.{declared} %v, [v]; {use} st.global.{declared} [%y], %v; ret; }}"""
    )
    (tvp.folder / "job.yaml").write_text(
        f"""kind: kernel\nptx: k.ptx\ngrid: 1\nblock: 1\nargs: [y, {argument}]
buffers:\n  y: {{dtype: uint64, shape: [1], output: true}}\n  z: {{{buffer}, output: true}}\n"""
    )
    return "job.yaml"


@pytest.mark.parametrize(
    ("declared", "argument", "use", "bits"),
    [
        ("u32", "010", "", 10),
        ("u32", "-0x10", "", 2**32 - 16),
        ("u32", "1e3", "", 1000),
        ("u64", "18_446_744_073_709_551_615", "", 2**64 - 1),
        ("s8", "-128", "", 128),
        ("f32", "2", "", 0x40000000),
        ("f32", "-.inf", "", 0xFF800000),
        ("f32", "+0.5f", "", 0x3F000000),
        ("b32", "2", AS_FLOAT, 0x40000000),
        ("b32", "0x2", AS_FLOAT, 2),
        ("b32", "2.0", AS_INTEGER, 2),
        ("b32", "2.0", "", 0x40000000),
        ("b32", "{float32: 2}", "", 0x40000000),
        ("b16", "0.5", WITH_BF16, 0x3F00),
        ("b16", "{float16: 0.5}", "", 0x3800),
    ],
)
def test_an_argument_reaches_the_kernel(tvp, declared, argument, use, bits):
    run = tvp.run(write_job(tvp, declared, argument, use), {}, "-p", "gpu-a100")
    assert run.outputs[0].tolist() == [bits]


@pytest.mark.parametrize(
    ("declared", "argument", "use", "cause"),
    [
        ("u32", "4294967296", "", "does not fit"),
        ("u32", "-2147483649", "", "does not fit"),
        ("s32", "2147483648", "", "does not fit"),
        ("b64", "18446744073709551616", "", "does not fit"),
        ("u64", "1.2345678901234567e18", "", "exact"),
        ("u32", "1+2", "", "neither a number"),
        ("b8", "{int8: 200}", "", "does not fit in int8"),
        ("b8", "{uint8: -1}", "", "does not fit in uint8"),
        ("b8", "{bool: 2}", "", "does not fit in bool"),
        ("f32", "1e39", "", "too large"),
        ("f32", "1e-60", "", "too small"),
        ("f64", "1e400", "", "range"),
        ("f32", "{int32: 2}", "", "one float"),
        ("b32", "1.5", AS_INTEGER, "whole number"),
        ("b16", "2", WITH_BF16, "with its type"),
        ("b16", "{float16: 70000}", "", "too large"),
    ],
)
def test_an_argument_that_its_type_cannot_hold_is_refused(tvp, declared, argument, use, cause):
    message = tvp.refusal("run", write_job(tvp, declared, argument, use), "-p", "gpu-a100")
    assert "argument 2" in message
    assert cause in message


@pytest.mark.parametrize(
    ("dtype", "fill", "value"),
    [("int64", 2**53 + 1, 2**53 + 1), ("int32", "010", 10), ("uint8", "0xff", 255)],
)
def test_a_fill_is_exact(tvp, dtype, fill, value):
    file = write_job(tvp, buffer=f"dtype: {dtype}, shape: [2], fill: {fill}")
    assert tvp.run(file, {}, "-p", "gpu-a100").outputs[1].tolist() == [value, value]


@pytest.mark.parametrize(
    ("buffer", "cause"),
    [
        ("dtype: float16, shape: [1], fill: 1e5", "too large for float16"),
        ("dtype: uint8, shape: [1], fill: 256", "does not fit in uint8"),
        ("dtype: int32, shape: [1], fill: .nan", "whole number"),
        ("dtype: float16, file: z.npy", "100000 at position 1"),
        ("dtype: int16, file: z.npy", "100000 at position 1"),
    ],
)
def test_a_buffer_that_its_type_cannot_hold_is_refused(tvp, buffer, cause):
    np.save(tvp.folder / "z.npy", np.array([1, 100_000]))
    assert cause in tvp.refusal("run", write_job(tvp, buffer=buffer), "-p", "gpu-a100")


@pytest.mark.parametrize(
    ("precision", "value"),
    [("fp16", 65520), ("fp16", 1e-9), ("fp8", -500), ("fp8", np.inf)],
)
def test_an_operand_that_the_precision_cannot_hold_is_refused(tvp, precision, value):
    given = tvp.feed({"b": np.full((16, 16), value, np.float32)})
    message = tvp.refusal(
        "run", "gemm:16x16x16", "-p", "gpu-h100", "--precision", precision, *given
    )
    assert "input 'b' is stored as" in message and "cannot hold" in message


def test_an_operand_may_round_to_the_largest_half(tvp):
    a = np.full((16, 16), 65519, np.float32)
    run = tvp.run("gemm:16x16x16", {"a": a, "b": np.eye(16, dtype=np.float32)}, "-p", "gpu-v100")
    assert (run.outputs[0] == 65504).all()


@pytest.mark.parametrize("platform", ["gpu-p100", "gpu-v100", "gpu-a100", "gpu-h100"])
def test_a_product_runs_in_the_precision_that_was_asked_for_or_not_at_all(tvp, platform):
    since = {"fp32": 10, "int8": 10, "fp16": 70, "bf16": 80, "mixed": 80, "fp8": 89}
    command = "run", "gemm:16x16x16", "-p", platform
    for precision, capability in since.items():
        done = tvp.call(*command, "--precision", precision, "--json", "-")
        if CAPABILITIES[platform] >= capability:
            assert json.loads(done.stdout)["precision"] == precision
        else:
            assert done.returncode == 2
            assert f"--precision {precision}" in done.stderr
    default = {"gpu-p100": "fp32", "gpu-v100": "fp16"}.get(platform, "bf16")
    assert tvp.json(*command)["precision"] == default
