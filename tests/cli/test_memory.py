"""`tensorvp memory`: patterns against DRAMsim3, and traces as other tools write them."""

import csv

import pytest
from harness import REFERENCE, ROOT, measures_memory, needs_reference, settings

STACK = ("-p", "hbm2-stack")


def play(tvp, pattern, *options):
    report = tvp.json("memory", "--pattern", pattern, *options)
    assert report["violations"] == 0
    return report


def replay(tvp, text, *options, name="a.trace"):
    (tvp.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    report = tvp.json("memory", name, *options)
    return {key: value for key, value in report.items() if key not in ("host", "workload")}


def share_of_peak(report):
    return report["bytes_per_second"] / report["peak_bytes_per_second"]


@needs_reference("hbm/dramsim3.csv")
def test_every_pattern_agrees_with_dramsim3(tvp):
    for row in csv.DictReader((REFERENCE / "hbm/dramsim3.csv").read_text().splitlines()):
        ours = play(
            tvp, row["pattern"], *STACK, "--load", row["load"], "--requests", row["requests"]
        )
        # DRAMsim3 leaves its last few writes in their buffer.
        slack = 0.01 if int(row["writes"]) else 0
        assert ours["cycles"] == pytest.approx(int(row["cycles"]), rel=slack), row
        assert ours["commands"]["activate"] == pytest.approx(
            int(row["activates"]), rel=5 * slack
        ), row
        assert ours["commands"]["refresh"] == int(row["refreshes"]), row
        if latency := row["mean_read_latency_cycles"]:
            assert ours["mean_read_latency_cycles"] == pytest.approx(
                float(latency), abs=0.051, rel=slack
            ), row
        if energy := row["pj_per_bit"]:
            assert ours["picojoules_per_bit"] == pytest.approx(float(energy), rel=0.01), row


@pytest.mark.parametrize(
    ("pattern", "limit"),
    [
        ("seq_read", 256e9),  # the pins
        ("random_read", 8 * 4 * 64 / 30e-9),  # tFAW
        ("stride_262144", 64 / 48e-9),  # tRC
    ],
)
def test_a_pattern_meets_the_rule_that_bounds_it(tvp, pattern, limit):
    rate = play(tvp, pattern, *STACK, "--requests=30000")["bytes_per_second"]
    assert 0.95 < rate / (limit * (1 - 260 / 3900)) < 1.005


def test_read_latency_from_a_closed_bank_a_hit_and_a_conflict(tvp):
    report = replay(tvp, "0x0 READ 0\n0x40 READ 100\n0x40000 READ 200\n", *STACK)
    assert report["mean_read_latency_cycles"] == (31 + 17 + 45) / 3
    bins = [
        (entry["from"], entry["to"], entry["reads"]) for entry in report["read_latency_histogram"]
    ]
    assert bins == [(16, 23, 1), (24, 31, 1), (32, 47, 1)]
    assert report["read_latency_percentiles"] == {"50": 31, "99": 45, "100": 45}
    assert (report["requests"], report["cycles"], report["row_hits"]) == (3, 245, 1)
    manual = (ROOT / "docs/memory.md").read_text()
    assert [field for field in report if f"`{field}`" not in manual] == []


def test_a_page_takes_one_activate_unless_pages_close(tvp):
    page = play(tvp, "seq_read", "--requests=32")
    assert (page["commands"]["activate"], page["row_hits"]) == (1, 31)
    closed = play(tvp, "seq_read", "--requests=32", "--set=hbm.controller.page_policy=closed")
    assert (closed["commands"]["activate"], closed["row_hits"]) == (32, 0)


@pytest.mark.parametrize(("size", "bursts"), [(4, 1), (32, 1), (128, 4)])
def test_a_read_moves_whole_bursts(tvp, size, bursts):
    report = replay(tvp, f"0: ({size}) read 0x400\n")
    assert (report["bytes_asked"], report["bytes_moved"]) == (size, 32 * bursts)


@pytest.mark.parametrize(
    ("ecc", "reads", "writes"), [("none", 0, 2), ("secded", 1, 2), ("inline", 2, 3)]
)
def test_a_partial_write_reads_first_and_a_run_drains(tvp, ecc, reads, writes):
    commands = replay(tvp, "0: (40) write 0x0\n", *settings(hbm__ecc=ecc))["commands"]
    assert (commands["read"], commands["write"]) == (reads, writes)


@pytest.mark.parametrize("pattern", ["seq_read", "seq_write"])
def test_a_v100_streams_near_its_peak(tvp, pattern):
    report = play(tvp, pattern, "-p", ROOT / "examples/memory/v100.yaml")
    assert report["peak_bytes_per_second"] == 900e9
    assert 0.85 < share_of_peak(report) < 0.95


def test_per_bank_refresh_lifts_the_cap(tvp):
    report = play(tvp, "seq_read", "--set=hbm.controller.refresh=per_bank")
    assert share_of_peak(report) > 1 - 260 / 3900


def test_inline_ecc_costs_capacity_and_accesses(tvp):
    k40 = ROOT / "examples/memory/k40.yaml"
    assert tvp.json("platforms", k40)["hbm_bytes"] == 11.25 * 2**30
    for pattern, bursts in ("seq_read", 16 / 15), ("random_read", 2):
        on, off = (play(tvp, pattern, "-p", k40, *settings(hbm__ecc=e)) for e in ("inline", "none"))
        assert on["bytes_moved"] / off["bytes_moved"] == pytest.approx(bursts, rel=0.001)
        assert on["cycles"] > off["cycles"]


def test_idle_time_costs_nothing(tvp):
    report = replay(tvp, f"0x0 READ {39 * 10**13 + 1000}\n", *STACK)
    assert (report["commands"]["refresh"], report["violations"]) == (8 * 10**11, 0)


@measures_memory
def test_memory_does_not_grow_with_a_trace(tvp):
    def peak(lines):
        (tvp.folder / "long").write_text("".join(f"{64 * i:#x} READ {i}\n" for i in range(lines)))
        return tvp.json("memory", "long", *STACK)["host"]["peak_bytes"]

    assert peak(500_000) < peak(1000) + 2**20


CLEAN = "0x1F40 READ 0\n0x80000 WRITE 0\n0x1F80 READ 0\n"


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.lower().rstrip(),
        CLEAN.replace("0x", "").replace(" ", "\t"),
        CLEAN.replace("WRITE", "P_MEM_WR").replace("\n", "  # why\n\n"),
        "My trace\n,,\nAddress,Op,Cycle\n" + CLEAN.replace(" ", ","),
        ",address,op,cycle\n0,0x1F40,READ,0\n1,0x80000,WRITE,0\n2,0x1F80,READ,0\n",
        ";Address;Op;Cycle\n;0x1F40;READ;0\n;0x80000;WRITE;0\n;0x1F80;READ;0\n",
        "Cycle,Address,Op\n0,0x1F40,READ\n0,0x80000,WRITE\n0,0x1F80,READ\n",
        "op clock addr\nREAD 0 0x1F40\nWRITE 0 0x80000\nREAD 0 0x1F80\n",
        "address_dec,op\n8000,READ\n0524288,WRITE\n8064,READ\n",
        "addr,op,bytes,cycle,note\n0x1F40,R,64,0,the first\n0x80000,W,64,0,\n0x1F80,R,64,0,\n",
        "LD 0x1F40\nST 524288\nLD 8064\n",
        "0x1F40 R\n0x80000 W\n0x1F80 R\n",
        "R 3,0,0,0,0,29\nW 0,0,0,0,2,0\nR 3,0,0,0,0,30\n",
        "# DRAMSys\n0: read 0x1F40\n0:\t(64) write 0x80000 0xAB12\n0: read 0x1f80\n",
    ],
)
def test_one_trace_as_each_tool_or_person_writes_it(tvp, typed):
    assert replay(tvp, typed, *STACK) == replay(tvp, CLEAN, *STACK)


@pytest.mark.parametrize("clock", ["1300.0", "1300.00", "1.3E+03", "1.300000000000000000e+03"])
def test_a_clock_written_as_a_float(tvp, clock):
    assert replay(tvp, f"0x0 READ {clock}\n", *STACK) == replay(tvp, "0x0 READ 1300\n", *STACK)


@pytest.mark.parametrize(
    "text",
    [
        "address,op,time_ns\n0x0,READ,1000",
        "Time (µs);Address;Op\n0,9999;0x0;READ",
        "addr op time [ps]\n0x0 READ 999001",
        "# addr op time_s\n0x0 READ 1e-6",
    ],
)
def test_a_time_becomes_the_first_clock_at_or_after_it(tvp, text):
    half_speed = *STACK, "--set=hbm.stack_bandwidth=128GB/s"
    assert replay(tvp, text, *half_speed) == replay(tvp, "0x0 READ 500", *half_speed)


def test_a_later_letter_shows_that_addresses_are_hexadecimal(tvp):
    rows = [f"{64 * i:x} READ 0\n" for i in range(9)]
    assert replay(tvp, "".join(rows)) == replay(tvp, "0x" + "0x".join(rows))


def test_a_relative_trace_counts_from_the_request_before(tvp):
    text = "10: read 0x0\n10: read 0x40\n"
    assert replay(tvp, text, *STACK, name="a.rstl")["cycles"] == 10 + 31 + 10 + 17


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0x40 RAED 5", "'raed' is not an operation"),
        ("FETCH 0x40", "'fetch' is not an operation"),
        ("0xZZ READ 5", "'0xzz' is not an address"),
        ("0x40 READ -5", "'-5' is not a clock"),
        ("0x40 READ 2.5", "'2.5' is not a clock"),
        ("0x40 READ nan", "'nan' is not a clock"),
        ("0x40 READ 1 2", "there is more than"),
        ("0x40", "a request is written as"),
        ("5: (0) read 0x40", "a request has 1 to"),
        ("5: (64)", "a DRAMSys request"),
        ("5: read 0x40 soon", "'soon' is not data"),
        ("R 8,0,0,0,0,0", "there is no channel 8"),
        ("0x200000000 READ 5", "64 bytes at address 0x200000000 lie past the capacity of 8 GiB"),
        ("0x1FFFFFFFFFFFFFFFF READ 5", "'0x1ffffffffffffffff' is not an address"),
        ("a\0b", "not plain text"),
        ("x" * 10**6, "a line may have at most"),
    ],
    ids=lambda text: text[:20].replace("\0", ""),
)
@pytest.mark.parametrize("before", ["# first\n", "0x0 READ 0\n"])
def test_a_bad_line_is_refused_with_place_and_cause(tvp, before, line, message):
    (tvp.folder / "a.trace").write_text(f"{before}{line}\n0x0 READ 9\n")
    assert f"a.trace:2: {message}" in tvp.refusal("memory", "a.trace", *STACK, "--json=out.json")
    assert not (tvp.folder / "out.json").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("address,op,core\n0x0,READ,64\n", "a.trace:1: the column 'core' is none of"),
        ("Title\naddress,op,time\n0x0,READ,64\n", "a.trace:2: the column 'time' has no unit"),
        ("address,cycle\n0x0,64\n", "a.trace:1: no column is called op"),
        ("address,op,cycle,time_ns\n0x0,READ,1,1\n", "a second column of times"),
        ("address,op\n0x0,READ,64\n", "a.trace:2: it has 3 fields"),
        ("address,op,cycle\n0,READ,0\n32,READ,0\n", "a.trace:3: the address '32' may be decimal"),
        ("address,op,cycle\n0x0,READ,\n", "a.trace:2: field 3 is missing"),
        ("address;op;time_ns\n0x0;READ;1.200\n", "a.trace:2: the '.' in '1.200' may group"),
        ("0 READ 0\n32 READ 0\n", "a.trace:2: the address '32' may be decimal"),
        ("5: read 64\n", "a.trace:1: the address '64' may be decimal"),
        ("cycle,op,address\n0,READ,64\n", "a.trace:2: the address '64' may be decimal"),
        ("0x40 RAED 5\naddress,op,clock\n0x0,READ,64\n", "a.trace:1: 'raed' is not"),
    ],
)
def test_a_header_hides_nothing(tvp, text, message):
    (tvp.folder / "a.trace").write_text(text)
    assert message in tvp.refusal("memory", "a.trace", *STACK)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--set=hbm.timing.tras=100", "--set hbm.timing.tras=100: hbm.timing.trc is"),
        ("--set=hbm.timing.trcdrd=90", "hbm.timing.tras is"),
        ("--set=hbm.timing.tccd_s=9", "hbm.timing.tccd_l is"),
        ("--set=hbm.timing.trtw=2", "a write's data would meet a read's"),
        ("--set=hbm.timing.trfc=9000", "refresh would leave no time"),
        ("--set=hbm.address_map=row:bank:column", "it lacks sid"),
        ("--set=hbm.address_map=row:rank", "'rank' is none of"),
        ("--set=hbm.height=6", "takes 4 or 8"),
        ("--set=hbm.bank_groups=16", "at most 64"),
        ("--load=fast", "saturated, serial or every_N"),
        ("--requests=0", "from 1 to"),
        ("a.trace", "either a trace or --pattern"),
    ],
)
def test_bad_settings(tvp, options, message):
    assert message in tvp.refusal("memory", "--pattern=seq_read", options)


def test_clocks_as_a_spreadsheet_saves_them(tvp):
    assert replay(tvp, "0x40,READ,120.0") == replay(tvp, "0x40 READ 120 # late")
    (tvp.folder / "a.trace").write_text("0x40,READ,#REF!")
    assert "'#ref!' is not a clock" in tvp.refusal("memory", "a.trace")
