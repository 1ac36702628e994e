"""Single PTX statements and declarations give the values that the PTX ISA defines."""

import random
import struct

import numpy as np
import pytest
from gpu_jobs import job, kernel, launch, words

ALL_ONES = 2**64 - 1


def values_of(tvp, bodies, head="", platform="gpu-h100", **more):
    """Runs each body in one thread, and gives what each leaves in the 64-bit %d0."""
    code = "\n".join(
        f"{{ {body} st.global.u64 [%y+{8 * i}], %d0; }}" for i, body in enumerate(bodies)
    )
    results = np.zeros(len(bodies), np.uint64)
    run = launch(tvp, platform, kernel(tvp, code, head), 1, 1, words(), results, **more)
    return run.outputs[1].tolist()


def check(tvp, table, *arguments, **more):
    got = values_of(tvp, list(table), *arguments, **more)
    assert dict(zip(table, got, strict=True)) == {
        body: value & ALL_ONES for body, value in table.items()
    }


def double(value):
    return struct.unpack("<Q", struct.pack("<d", value))[0]


def test_chains_with_a_carry_are_wide_arithmetic(tvp):
    """The flag after a subtraction is 1 if it did not borrow, whichever instruction reads it."""
    chance, table = random.Random(1), {}
    for _ in range(24):
        a, b = (chance.choice([0, 1, 2**32, ALL_ONES, chance.getrandbits(64)]) for _ in range(2))
        low, high = f"{a % 2**32}, {b % 2**32}", f"{a >> 32}, {b >> 32}"
        join = "mov.b64 %d0, {%r0, %r1};"
        subtract = f"sub.cc.u32 %r0, {low}; subc.cc.u32 %r1, {high};"
        add = f"add.cc.u32 %r0, {low}; addc.cc.u32 %r1, {high};"
        table[subtract + join] = a - b
        table[add + join] = a + b
        table[subtract + "addc.u64 %d0, 0, 0;"] = int(a >= b)
        table[subtract + "madc.lo.u64 %d0, 2, 3, 0;"] = 6 + (a >= b)
        table[subtract + "subc.u64 %d0, 0, 0;"] = -(a < b)
        table[add + "subc.u64 %d0, 0, 0;"] = (a + b >> 64) - 1
    check(tvp, table)


def test_gross_approximations_of_doubles_use_high_words_alone(tvp):
    nan, inf = 0x7FFFFFFF << 32, float("inf")
    rows = [
        ("rcp", double(3.0), 0x3FD55555 << 32),
        ("rcp", double(2.0) + 0xFFFFFFFF, double(0.5)),
        ("rcp", double(-1e-308), double(-inf)),
        ("rcp", double(-1.7e308), double(-0.0)),
        ("rcp", 0xFFF80000_00000001, nan),
        ("rsqrt", double(4.0) + 0xFFFFFFFF, double(0.5)),
        ("rsqrt", double(2.0), 0x3FE6A09E << 32),
        ("rsqrt", double(-1e-308), double(-inf)),
        ("rsqrt", double(inf), 0),
        ("rsqrt", double(-1.0), nan),
    ]
    table = {f"{name}.approx.ftz.f64 %d0, 0d{a:016X};": right for name, a, right in rows}
    check(tvp, {**table, f"rsqrt.approx.f64 %d0, 0d{1:016X};": double(2.0**537)})


def test_modifiers_and_operands_that_alias(tvp):
    widen, both = "cvt.u64.u32 %d0, %r0;", "selp.u64 %d0, 1, 0, %p0; @%p1 add.u64 %d0, %d0, 2;"
    start = "mov.pred %p0, 1; mov.pred %p1, 0;"
    check(
        tvp,
        {
            f"{start} @%p0 setp.ne.u32 %p0|%p1, 0, 0; {both}": 2,
            f"{start} @!%p1 setp.eq.u32 %p1|%p0, 0, 0; {both}": 2,
            f"{start} @%p0 setp.eq.and.u32 %p1|%p0, 0, 0, %p0; {both}": 2,
            f"{start} @!%p0 setp.ne.u32 %p0|%p1, 0, 0; {both}": 1,
            "mov.u32 %r1, 5; mov.u32 %r01, 6; cvt.u64.u32 %d0, %r1;": 6,
            "abs.f64 %d0, 0dFFF0000000000001;": 0xFFF0000000000001,
            f"min.xorsign.abs.f32 %r0, -4.0, 2.0; {widen}": 0xC0000000,
            f"max.xorsign.abs.f32 %r0, -4.0, -2.0; {widen}": 0x40800000,
            "mov.u32 %r1, 0xC0003C00; mov.u32 %r2, 0x3C00C400;"
            f"max.xorsign.abs.f16x2 %r0, %r1, %r2; {widen}": 0xC000C400,
            f"mov.u32 %r0, %total_smem_size; {widen}": 128,
            "mov.u64 %d0, 1; .loc 1 2 3 mov.u64 %d0, 2;": 2,
        },
        '.file 1 "C:\\\\a \\"b\\".cu", 0, 0',
        shared_bytes=4,
    )


def test_a_conversion_flushes_what_is_tiny_at_full_precision(tvp):
    """The thresholds are those that the machine code of ptxas 13.0 for sm_90 compares with."""
    rows = [
        ("rn.ftz", 0x380FFFFF_EFFFFFFF, 0),
        ("rn.ftz", 0x380FFFFF_F0000000, 0x00800000),
        ("rp.ftz", 0x380FFFFF_E0000000, 0),
        ("rp.ftz", 0x380FFFFF_E0000001, 0x00800000),
        ("rm.ftz", 0xB80FFFFF_E0000000, 0x80000000),
        ("rm.ftz", 0xB80FFFFF_E0000001, 0x80800000),
        ("rz.ftz", 0x380FFFFF_FFFFFFFF, 0),
        ("rn", 0x380FFFFF_EFFFFFFF, 0x00800000),
    ]
    body = "cvt.{}.f32.f64 %r0, 0d{:016X}; cvt.u64.u32 %d0, %r0;"
    check(tvp, {body.format(mode, a): right for mode, a, right in rows})


def test_code_for_tesla_flushes_subnormals_on_any_gpu(tvp):
    body = "add.f32 %r0, 0f00000001, 0f00000001; cvt.u64.u32 %d0, %r0;"
    assert values_of(tvp, [body]) == [2]
    assert values_of(tvp, [body], ".target sm_13") == [0]


CONSTANTS = {
    "2 + 3 * 4 - 010 - 0b11 + 0x1e+1": 34,
    "1 << 2 + 1 | 1 & 3 ^ 2": 11,
    "(0xF0 & 0xCC) ^ ~0xAA & 0xFF": 0x95,
    "100 / 10 / 5 - 1 - 1": 0,
    "-7 / 2": -3,
    "-7 / 2U": 2**63 - 4,
    "-7 % 5": (2**64 - 7) % 5,
    "-8 >> 1": -4,
    "-8 >> 1U": -4,
    "-8U >> 60": 15,
    "~0 >> 63": 1,
    "(.s64)~0 >> 63": -1,
    "(.u64)-1 >> 63": 1,
    "0x8000000000000000 >> 63": 1,
    "(.s64)0x8000000000000000 / -1": 2**63,
    "(-1 < 0) + 2 * (-1 < 0U) + 4 * (1 <= 1 == 2 >= 2) + 8 * (1 != 1)": 5,
    "!5 + !0 * 2 + (3 && 4) * 4 + (0 || 0)": 6,
    "0 ? 1 : 0 ? 2 : 3": 3,
    "(1 ? -1 : 0U) >> 63": 1,
    "WARP_SZ * 2": 64,
    "1.5 > .5": 1,
    ".5e+1 * (1. - 0d3FE0000000000000) / -2e0": double(-1.25),
}


def test_constant_expressions_as_operands_and_as_initial_values(tvp):
    check(tvp, {f"mov.b64 %d0, {text};": value for text, value in CONSTANTS.items()})
    head = f".global .b64 table[] = {{{', '.join(CONSTANTS)}}};"
    loads = {f"ld.global.b64 %d0, [table+{i}*8];": v for i, v in enumerate(CONSTANTS.values())}
    check(tvp, loads, head)


def test_initialisers(tvp):
    def masks(value):
        return ", ".join(f"{0xFF << shift:#x}({value})" for shift in range(0, 64, 8))

    head = f""".extern .const .u32 pair[2];
.global .align 8 .u8 short_rows[2][2 * 2] = {{{{1}}, {{2, 3}}}};
.global .align 8 .u8 open_rows[][4] = {{{{4}}, {{5}}}};
.global .align 8 .u8 bytes[] = {{{masks("0x1122334455667700 + 0x88")}}};
.global .align 8 .u8 pointer[] = {{{masks("generic(pair)+4")}}};
.global .u32 offset = pair+4;
.const .u32 first = 1, pair[2] = {{7, 8}};"""
    table = {
        "ld.global.u64 %d0, [short_rows];": 0x0302_00000001,
        "ld.global.u64 %d0, [open_rows];": 0x05_00000004,
        "ld.global.u64 %d0, [bytes];": 0x1122334455667788,
        "ld.global.u64 %d0, [pointer]; ld.u32 %d0, [%d0];": 8,
        "ld.global.u32 %r0, [offset]; ld.const.u32 %d0, [%r0];": 8,
        "ld.const.u32 %d0, pair[2 - 1];": 8,
        "mov.u64 %d0, pair[1]; ld.const.u32 %d0, [%d0];": 8,
    }
    check(tvp, table, head)


@pytest.mark.parametrize("space", ["global", "const", "shared", "local"])
def test_an_address_before_a_variable_is_below_it(tvp, space):
    """As in a loop that counts down, or an array whose first index is 1."""
    declaration = f".{space} .u32 v" + (" = 7;" if space in ("global", "const") else ";")
    head, start = ("", declaration) if space == "local" else (declaration, "")
    start += "" if "=" in declaration else f"st.{space}.u32 [v], 7;"
    before = f"{start} cvta.{space}.u64 %d1, v+-4;"
    table = {
        f"{start} mov.u64 %d0, v+-4; ld.{space}.u32 %d0, [%d0+4];": 7,
        f"{before} ld.u32 %d0, [%d1+4];": 7,
        f"{before} cvta.{space}.u64 %d0, v; sub.u64 %d0, %d0, %d1;": 4,
        f"{before} cvta.to.{space}.u64 %d1, %d1; mov.u64 %d0, v; sub.u64 %d0, %d0, %d1;": 4,
        f"{start} mov.u64 %d0, v+0x180000000; mov.u64 %d1, v; sub.u64 %d0, %d0, %d1;": 3 << 31,
    }
    check(tvp, table, head)


def test_the_windows_of_generic_addresses(tvp):
    spaces = {"global": "g", "const": "c", "shared": "s", "local": "l", "param": "x"}
    table = {}
    for tested in spaces:
        test = f"isspacep.{tested} %p0, %d1; selp.u64 %d0, 1, 0, %p0;"
        table[f"mov.u64 %d1, 0; {test}"] = int(tested == "global")
        for space, name in spaces.items():
            holds = space == tested or (space, tested) == ("param", "global")
            table[f".local .u32 l; cvta.{space}.u64 %d1, {name}; {test}"] = int(holds)
    check(tvp, table, ".global .u32 g; .const .u32 c; .shared .u32 s;")


def test_only_atomics_on_global_memory_flush_subnormals(tvp):
    table = {}
    for space, name, right in [("shared", "s", 2), ("global", "g", 0)]:
        for add in [f"red.{space}.add.f32 [{name}]", "atom.add.f32 _, [%d1]", "red.add.f32 [%d1]"]:
            start = f"cvta.{space}.u64 %d1, {name}; st.u32 [%d1], 1;"
            table[f"{start} {add}, 0f00000001; ld.u32 %d0, [%d1];"] = right
    check(tvp, table, ".global .f32 g; .shared .f32 s;")


def test_device_functions(tvp):
    head = """.func (.reg .f64 r) sum(.reg .f64 a, .reg .s64 b) {
  cvt.rn.f64.s64 r, b; add.f64 r, r, a; ret; }
.func (.reg .u64 r) misalignment() {
  .local .align 256 .b8 v[4]; mov.u64 r, v; and.b64 r, r, 255; ret; }
.func (.reg .u64 r) parameter(.reg .u64 a) {
  cvta.param.u64 r, a; ld.u64 r, [r]; ld.param::entry.u64 a, [a]; add.u64 r, r, a; ret; }"""
    table = {
        "call (%d0), sum, (0.5, -(1 << 40));": double(0.5 - 2**40),
        ".local .u32 odd; st.local.u32 [odd], 0; call (%d0), misalignment;": 0,
        "mov.u64 %d1, y; call (%d0), parameter, (%d1); mad.lo.s64 %d0, %y, -2, %d0;": 0,
    }
    check(tvp, table, head)


def test_threads_meet_at_a_barrier_through_opposite_guards(tvp):
    body = """setp.lt.u32 %p0, %t, 40; setp.ge.u32 %p1, %t, 0;
@%p0 barrier.red.popc.u32 %r1, 0, %p1; @!%p0 barrier.red.popc.u32 %r1, 0, %p1;
st.global.u32 [%yi], %r1;"""
    run = launch(tvp, "gpu-v100", kernel(tvp, body), 1, 64, words(), words(64))
    assert run.outputs[1].tolist() == [64] * 64


def test_a_managed_variable_starts_on_the_host(tvp):
    def faults(attribute):
        ptx = kernel(tvp, "st.global.u32 [v], 1;", f".global {attribute} .u32 v;")
        return launch(tvp, "gpu-v100", ptx, 1, 1, words(), words()).report["gpu"]["page_faults"]

    assert (faults(""), faults(".attribute(.managed)")) == (0, 1)


def test_a_job_may_define_an_extern_variable(tvp):
    given = {"v": {"dtype": "uint32", "shape": [1], "fill": 9}}
    check(tvp, {"ld.global.u32 %d0, [v];": 9}, ".extern .global .u32 v;", variables=given)


CALLEE = ".func f(.reg .u64 a) { ret; }"


@pytest.mark.parametrize(
    ("head", "body", "cause"),
    [
        ("", "mov.u32 %r0, 1 / (2 - 2);", "divided by zero"),
        ("", "mov.f32 %f0, 1 + 1.5;", "cannot mix"),
        ("", "mov.f32 %f0, 0f3F800000 * 2.0;", "0f constant"),
        ("", "mov.f64 %d0, 0f3F800000;", "32 bits"),
        ("", f"mov.u32 %r0, {'(' * 5000}1{')' * 5000};", "nest"),
        ("", "add.f16x2 %r0, %r0, 1;", "cannot be a .f16x2"),
        ("", "mov.u32 %r0, %tid.x+1;", "offset"),
        ("", "ld.u32 %r0, [1.5];", "whole number"),
        ("", "ld.global.u64 %d0, [x];", ".param memory"),
        ("", "setp.lo.s32 %p0, %r0, %r1;", "unsigned"),
        ("", "mad.wide.sat.s32 %d0, %r0, %r0, %d0;", ".sat"),
        ("", "add.cc.sat.s32 %r0, %r0, %r0;", ".sat"),
        ("", "add.ftz.f64 %d0, %d0, %d0;", ".ftz"),
        ("", "sqrt.approx.f64 %d0, %d0;", "approximate"),
        (".global .u32 v;", "mov.u32 %r0, v;", "does not fit"),
        (".global .u32 v[2];", "ld.global.u32 %r0, v[%r0];", "not a constant"),
        (".global .u32 v, p = generic(v);", "", "does not fit"),
        (".global .u8 v[2] = {0xFFF(1)};", "", "mask"),
        (".global .u8 v[2][2] = {{1, 2, 3}};", "", "a row of v"),
        (".global .u8 v[2][1 << 31] = {{1}, {2}};", "", "initial values"),
        (".global .attribute(.unified(1, 2)) .u32 v;", "", ".unified"),
        (".extern .global .u32 v;", "ld.global.u32 %r0, [v];", ".extern"),
        (".target sm_10, map_f64_to_f32", "", "map_f64_to_f32"),
        (CALLEE, "call f, (%r0);", "8 bytes"),
        (CALLEE, "call f;", "1 parameters"),
    ],
    ids=lambda text: text[:24],
)
def test_what_would_be_misread_is_refused(tvp, head, body, cause):
    file = job(tvp, kernel(tvp, body, head), 1, 1, words(), words())
    message = tvp.refusal("run", file, "-p", "gpu-h100")
    assert "k.ptx:" in message
    assert cause in message
