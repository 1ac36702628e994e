"""The hazard checker is silent on ordered programs, and names each planted fault."""

import json
import re

import pytest
from firmware import EXAMPLES, build, fails, passes, program
from harness import ROOT, make_model, node, normal, settings

CHECK = "--check-hazards"


def hazards_of(tvp, elf, *options):
    done = tvp.call("run", elf, CHECK, "--json", "-", *options)
    report = json.loads(done.stdout)
    assert done.returncode == int(report["hazards"] != []), done.stderr
    return report


# The example without one of its waits: what is found, and the two functions that pushed.
@pytest.mark.parametrize(
    ("wait", "kind", "functions"),
    [
        ("MULTIPLIED, mxus, step);", "write_after_read", {"load_panel", "multiply"}),
        ("MULTIPLIED, mxus, step - 1);", "write_after_read", {"load_tile", "multiply"}),
        ("TILE_LOADED, step + 1);", "write_after_read", {"load_tile", "multiply"}),
        ("STORED, step - 1);", None, {"multiply", "store_tile"}),
        ("MULTIPLIED, mxus, step + 1);", "write_after_read", {"multiply", "store_tile"}),
    ],
)
def test_the_matrix_product_without_a_wait_names_both_commands(tvp, wait, kind, functions):
    source, count = re.subn(
        rf"tvp_after\w*\(&\w+\.header, {re.escape(wait)}",
        "(void)step;",
        (EXAMPLES / "matmul.c").read_text(),
    )
    assert count == 1
    inputs = tvp.feed({"a:bfloat16": normal(768, 768), "b:bfloat16": normal(768, 768)})
    report = hazards_of(tvp, build(tvp, source, "-DSIZE=768"), *inputs, "--set=cores=1")
    pairs = [
        set(re.findall(r"command from pc \w+ <(\w+)", line))
        for line in report["error"].splitlines()
    ]
    assert functions in pairs
    assert kind is None or kind in {hazard["kind"] for hazard in report["hazards"]}


TOOLS = """
    TVP_ON_EVERY_CORE;
    TVP_IN_SMEM volatile uint64_t words[64];
    enum { A = TVP_QUEUE_DMA, B, NONE = 63 };
    #define AT(i) (TVP_ADDRESS(words) + 8 * (i))
    #define COPY(queue, target, source, waits, signals) { tvp_dma c; \\
      tvp_copy(&c, target, source, 8); \\
      if (waits != NONE) tvp_after(&c.header, waits, 1); \\
      tvp_then_on(&c.header, TVP_EVERY_CORE, signals); \\
      tvp_push(queue, &c); }
    #define IDLE() for (uint64_t until = tvp_cycles() + 5000; tvp_cycles() < until;) {}
    #define EVERY_OTHER(queue, first) { tvp_dma c; \\
        tvp_copy_rows(&c, AT(first), 16, AT(0), 0, 8, 8); tvp_push(queue, &c); }
    volatile int rung;
    void hear(void) { TVP_FLAG_ALARM(0) = TVP_FLAG_ALARM(1) = TVP_UART_IER = 0; rung = 1; }
    #define HANDLE() tvp_on_interrupt(TVP_SOURCE_FLAG, hear);
    #define ROUTE() TVP_PLIC_PRIORITY(TVP_SOURCE_FLAG) = 1; \\
        TVP_PLIC_ENABLE(0) = 1 << TVP_SOURCE_FLAG; TVP_WRITE_CSR(mie, 0x800);
    #define WFI() __asm__ volatile("wfi");
    #define CLAIM() (void)TVP_PLIC_CLAIM(0);
    #define COMPLETE() TVP_PLIC_CLAIM(0) = TVP_SOURCE_FLAG;
"""
ALARM = "TVP_FLAG_ALARM(0) = 1; COPY(A, AT(1), AT(0), NONE, 0)"
REARM = "TVP_FLAG_ALARM(0) = 2; COPY(A, AT(2), AT(0), NONE, 0) IDLE()"
CASES = {
    "a wait": ("COPY(A, AT(1), AT(0), NONE, 0) COPY(B, AT(2), AT(1), 0, 1)", []),
    "the core's wait": (
        "COPY(A, AT(1), AT(0), NONE, 0) tvp_await(0, 1); COPY(B, AT(2), AT(1), NONE, 1)",
        [],
    ),
    "polling": ("COPY(A, AT(1), AT(0), NONE, 0) while (!tvp_flag(0)) {} words[0] = words[1];", []),
    "a chain": (
        "COPY(A, AT(1), AT(0), NONE, 0) COPY(B, AT(3), AT(0), 0, 1) COPY(B, AT(2), AT(1), NONE, 2)",
        [],
    ),
    "the core's signal": ("COPY(A, AT(2), AT(1), 0, 1) words[1] = 1; tvp_flag_add(0, 1);", []),
    "a queue reads before it overwrites": (
        "words[1] = 1; COPY(A, AT(2), AT(0), NONE, 0) COPY(A, AT(0), AT(1), NONE, 0)",
        [],
    ),
    "interleaved bytes": ("EVERY_OTHER(A, 8) EVERY_OTHER(B, 9)", []),
    "one shared word": ("EVERY_OTHER(A, 8) EVERY_OTHER(B, 22)", ["write_after_write"]),
    "time is no sync": (
        "COPY(A, AT(1), AT(0), NONE, 0) IDLE() COPY(B, AT(2), AT(1), NONE, 1)",
        ["read_after_write"],
    ),
    "nor is one queue": (
        "COPY(A, AT(1), AT(0), NONE, 0) IDLE() COPY(A, AT(2), AT(1), NONE, 1)",
        ["read_after_write"],
    ),
    "too low a count": (
        "COPY(A, AT(3), AT(0), NONE, 0) COPY(A, AT(1), AT(0), NONE, 0)"
        "IDLE() COPY(B, AT(2), AT(1), 0, 1)",
        ["read_after_write"],
    ),
    "the core reads early": (
        "COPY(A, AT(1), AT(0), NONE, 0) IDLE() (void)words[1];",
        ["read_after_write"],
    ),
    "the core overwrites a source": (
        "COPY(A, AT(1), AT(0), NONE, 0) IDLE() words[0] = 2;",
        ["write_after_read"],
    ),
    "an alarm's interrupt": (f"{ALARM} HANDLE() TVP_SLEEP_UNTIL(rung); (void)words[1];", []),
    "an alarm that interrupts a loop": (f"{ALARM} HANDLE() while (!rung) {{}} (void)words[1];", []),
    "an alarm that only wakes": (f"{ALARM} ROUTE() WFI() (void)words[1];", []),
    "an alarm in mip": (f"{ALARM} ROUTE() while (!TVP_READ_CSR(mip)) {{}} (void)words[1];", []),
    "a claimed alarm": (f"{ALARM} ROUTE() while (!TVP_PLIC_CLAIM(0)) {{}} (void)words[1];", []),
    "a pending alarm": (f"{ALARM} while (!TVP_PLIC_PENDING(0)) {{}} (void)words[1];", []),
    "a ringing alarm": (f"{ALARM} while (!TVP_FLAGS_RINGING) {{}} (void)words[1];", []),
    "an alarm that nobody hears": (f"{ALARM} IDLE() (void)words[1];", ["read_after_write"]),
    "another interrupt": (
        f"{ALARM} IDLE() tvp_on_interrupt(TVP_SOURCE_UART, hear); TVP_UART_IER = 2;"
        "TVP_SLEEP_UNTIL(rung); (void)words[1];",
        ["read_after_write"],
    ),
    "an alarm at too low a count": (
        f"{ALARM} COPY(A, AT(2), AT(0), NONE, 0) IDLE() HANDLE() TVP_SLEEP_UNTIL(rung);"
        "(void)words[2];",
        ["read_after_write"],
    ),
    "either of two alarms": (
        f"{ALARM} TVP_FLAG_ALARM(1) = 1; COPY(B, AT(2), AT(0), NONE, 1) IDLE() HANDLE()"
        "TVP_SLEEP_UNTIL(rung); (void)words[1];",
        ["read_after_write"],
    ),
    **{
        name: (
            f"{ALARM} ROUTE() TVP_WRITE_CSR(mie, {mie}); TVP_MTIMECMP(0) = {compare}; IDLE() WFI()"
            f"{then} (void)words[1];",
            kinds,
        )
        for name, mie, compare, then, kinds in [
            ("the timer wakes, and the alarm is masked", 0x80, 0, "", ["read_after_write"]),
            ("the timer or the alarm wakes", 0x880, 0, "", ["read_after_write"]),
            ("mip says which woke", 0x880, 0, "while (!(TVP_READ_CSR(mip) & 0x800)) {}", []),
            ("a timer that has not rung", 0x880, 1_000_000, "", []),
            ("a timer that is masked", 0x800, 0, "", []),
        ]
    },
    "a write to mip": (
        f"{ALARM} ROUTE() IDLE() TVP_WRITE_CSR(mip, 0); (void)words[1];",
        ["read_after_write"],
    ),
    "a request that was never claimed": (
        f"{ALARM} ROUTE() WFI() {REARM} WFI() (void)words[2];",
        ["read_after_write"],
    ),
    "a request that is claimed late": (
        f"{ALARM} ROUTE() WFI() {REARM} CLAIM() (void)words[2];",
        ["read_after_write"],
    ),
    "a request that was completed too early": (
        f"{ALARM} ROUTE() WFI() CLAIM() COMPLETE() {REARM} WFI() (void)words[2];",
        ["read_after_write"],
    ),
    "an alarm that is set again before its completion": (
        f"{ALARM} ROUTE() WFI() CLAIM() {REARM} COMPLETE() WFI() (void)words[2];",
        [],
    ),
    "an alarm that is set again after its handler": (
        f"{ALARM} HANDLE() TVP_SLEEP_UNTIL(rung); rung = 0; {REARM} TVP_SLEEP_UNTIL(rung);"
        "(void)words[2];",
        [],
    ),
    "never written": ("COPY(A, AT(1), TVP_HBM + 64, NONE, 0)", ["never_written"]),
    "half written": ("COPY(A, AT(2), AT(0) + 4, NONE, 0)", ["never_written"]),
}


@pytest.mark.parametrize(("body", "kinds"), CASES.values(), ids=CASES)
def test_each_rule(tvp, body, kinds):
    report = hazards_of(tvp, program(tvp, f"words[0] = 1; {body}", TOOLS), "--set=cores=1")
    assert [hazard["kind"] for hazard in report["hazards"]] == kinds


def test_a_hazard_between_cores(tvp):
    body = """words[0] = 1; if (tvp_core() == 0) COPY(A, TVP_CMEM, AT(0), NONE, 0)
        else {{ IDLE() COPY(A, AT(1), TVP_CMEM, {}, 1) }}"""
    passes(tvp, program(tvp, body.format(0), TOOLS), CHECK)
    message = fails(tvp, program(tvp, body.format("NONE"), TOOLS), CHECK)
    assert re.search(
        r"core1.dma0 \(command .* reads CMEM .* which chip0.core0.dma0 \(command .* writes",
        message,
    )


def test_a_software_interrupt_passes_on_what_the_caller_has_waited_for(tvp):
    body = """words[0] = 1; tvp_on_call(hear);
        if (tvp_core() == 0) {{ COPY(A, TVP_CMEM, AT(0), NONE, 0) {} TVP_MSIP(1) = 1; }}
        else {{ TVP_SLEEP_UNTIL(rung); COPY(A, AT(1), TVP_CMEM, NONE, 1) }}"""
    passes(tvp, program(tvp, body.format("tvp_await(0, 1);"), TOOLS), CHECK)
    assert "reads CMEM" in fails(tvp, program(tvp, body.format("IDLE()"), TOOLS), CHECK)


def test_a_call_counts_only_if_the_one_before_it_has_been_cleared(tvp):
    body = """words[0] = 1; TVP_WRITE_CSR(mie, 8);
        if (tvp_core() == 0) {{
            TVP_MSIP(1) = 1; COPY(A, TVP_CMEM, AT(0), NONE, 0) tvp_await(0, 1); {} TVP_MSIP(1) = 1;
        }} else {{ {} IDLE() WFI() COPY(A, AT(1), TVP_CMEM, NONE, 1) }}"""
    cleared = body.format("while (TVP_MSIP(1)) {}", "WFI() TVP_MSIP(1) = 0;")
    passes(tvp, program(tvp, cleared, TOOLS), CHECK)
    assert "reads CMEM" in fails(tvp, program(tvp, body.format("", ""), TOOLS), CHECK)


def test_a_hazard_between_chips(tvp):
    source = (EXAMPLES / "ping.c").read_text().replace("tvp_await(ARRIVED, round);", "(void)round;")
    assert re.search(
        r"chip\d.core0.dma0 .* overwrites SMEM .* <inbox>",
        fails(tvp, build(tvp, source), CHECK, "--slice=2"),
    )


SMALL = settings(vmem__size="256KiB", cores=3, mxu__count=2, mxu__rows=32, mxu__cols=32)


@pytest.mark.parametrize(
    "arguments",
    [
        ["gemm:1000x700x900"],
        ["gemm:300x500x2000", *SMALL, "--precision=fp32"],
        ["gemm:512x512x512", "--timing-only", "-p", "tpu-v6e"],
        [ROOT / "examples/digits/digits.onnx"],
        [ROOT / "examples/digits/digits.onnx", *SMALL],
        [ROOT / "examples/embedding/training.yaml"],
        *[
            [f"{name}:100KB", "--slice", shape]
            for name in ("allreduce", "reducescatter", "allgather", "alltoall")
            for shape in ("3x2", "4x4x4")
        ],
    ],
    ids=lambda arguments: " ".join(str(word).split("/")[-1] for word in arguments[:3]),
)
def test_the_compilers_programs_pass(tvp, arguments):
    assert hazards_of(tvp, *arguments)["hazards"] == []


@pytest.mark.parametrize("parallel", ["data=7", "tensor=4"])
def test_a_model_on_a_slice_passes(tvp, parallel):
    nodes = [node("MatMul", "x u", "h"), node("Softmax", "h", "s"), node("MatMul", "s v", "y")]
    model = make_model(
        nodes, {"x": normal(7, 512)}, constants={"u": normal(512, 1024), "v": normal(1024, 511)}
    )
    assert hazards_of(tvp, tvp.save(model), "--parallel", parallel)["hazards"] == []


def test_too_many_chips_are_refused(tvp):
    assert "at most 64 chips" in tvp.refusal("run", "allreduce:1KB", "--slice=4x4x8", CHECK)
