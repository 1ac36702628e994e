"""A plug-in's base-protocol target stands for the HBM, or is a window beside it."""

import numpy as np
import pytest
from checkpoints import Resuming, saving
from embedding_jobs import ragged, with_update, write_job
from firmware import STOCK, compile_c, fails, passes, program
from harness import ROOT, fault_file, make_model, measures_memory, node, normal, settings
from llm_models import llm_job, prompt_of, save_model
from plugin_blocks import FOLDER
from test_gdb import assert_in_order, debug, stub

DRAM = f"--plugin={FOLDER}/dram.so", "-p", ROOT / "examples/plugins/memory/chip.yaml"
BLOCKS = f"--plugin={FOLDER}/memory_blocks.so"
SRAM = BLOCKS, "--set=hbm.block=sram"
DIGITS = ROOT / "examples/digits/digits.onnx"
PRODUCT = "gemm:300x200x400"


def strided_model(tvp):
    """A gather, a transpose, a slice with steps and a scatter with repeated indices."""
    nodes = [
        node("Gather", "x ids", "rows"),
        node("Transpose", "rows", "turned"),
        node("Slice", "turned starts ends axes steps", "picked"),
        node("ScatterND", "x places rows", "scattered", reduction="add"),
    ]
    inputs = {"x": normal(50, 36), "ids": np.arange(90) * 7 % 50}
    inputs["places"] = inputs["ids"][:, None] // 2
    limits = {"starts": [35, 1], "ends": [0, 90], "axes": [0, 1], "steps": [-3, 5]}
    model = make_model(nodes, inputs, "turned picked scattered", limits)
    return [tvp.save(model), *tvp.feed(inputs)]


def language_model(tvp):
    save_model(tvp)
    return [llm_job(tvp, prompt_of(2, 9), generate=3), "--dump-tensor=logits"]


WORKLOADS = {
    "language model": language_model,
    "convolutions": lambda tvp: [DIGITS],
    "strides": strided_model,
    "sparsecores": lambda tvp: [write_job(tvp, with_update(ragged(), "adagrad"))],
    "seeded table": lambda tvp: [
        write_job(
            tvp,
            {
                "table": {"rows": 5000, "dim": 64},
                "ids": {"count": 512, "distribution": "uniform"},
                "bag_size": 8,
            },
        )
    ],
    "all-reduce": lambda tvp: ["allreduce:64KiB", "--slice=2x2x1"],
    "split product": lambda tvp: [PRODUCT, "--parallel=data=2,tensor=2"],
    "topology": lambda tvp: [ROOT / "examples/scalesim/lenet.csv"],
}


@pytest.mark.parametrize("name", WORKLOADS)
def test_values_and_traffic_are_those_of_the_built_in_hbm(tvp, name):
    workload, *options = WORKLOADS[name](tvp)
    expected = tvp.run(workload, {}, *options)
    for memory in DRAM, SRAM:
        actual = tvp.run(workload, {}, *options, *memory)
        assert [it.tobytes() for it in actual.outputs] == [it.tobytes() for it in expected.outputs]
        for field in "hbm_read_bytes", "hbm_write_bytes":
            assert actual.total(field) == expected.total(field) > 0
        assert actual.cycles != expected.cycles


@pytest.mark.parametrize("name", ["convolutions", "strides", "sparsecores", "all-reduce"])
def test_cycles_are_the_same_without_values_and_under_the_hazard_checker(tvp, name):
    words = ["run", *WORKLOADS[name](tvp), *DRAM]
    cycles = tvp.json(*words, "--outputs=out")["cycles"]
    assert tvp.json(*words, "--timing-only")["cycles"] == cycles
    assert tvp.json(*words, "--check-hazards")["cycles"] == cycles


def test_a_sweep_shows_that_the_memory_sets_the_time(tvp):
    weights = 4096 * 4096 * 2
    vary = "--vary=blocks.dram.bandwidth=50GB/s,100GB/s"
    points = tvp.json("sweep", "gemm:8x4096x4096", *DRAM, vary)["points"]
    for point, bandwidth in zip(points, (50e9, 100e9), strict=True):
        assert point["seconds"] == pytest.approx(weights / bandwidth, rel=0.03)
    report = tvp.json(
        "run", "gemm:8x4096x4096", *DRAM, "--timing-only", "--set=blocks.dram.queue=8"
    )
    assert report["seconds"] == pytest.approx(weights / (8 * 1024) * 227e-9, rel=0.1)
    assert report["layers"][0]["bound"] == "hbm"
    assert report["blocks"]["dram"]["counters"]["held_back"] > 1000


@measures_memory
def test_a_huge_table_is_timed_without_the_hosts_memory_and_refused_with_values(tvp):
    table, ids = {"rows": 50_000_000, "dim": 128}, {"count": 4000, "distribution": "uniform"}
    job = write_job(tvp, {"table": table, "ids": ids, "bag_size": 8})
    assert tvp.json("run", job, *DRAM, "--timing-only")["host"]["peak_bytes"] < 150e6
    assert "seeded table of 25600000000 bytes" in tvp.refusal("run", job, *DRAM, "--outputs=out")


def test_gdb_reads_and_writes_it(tvp):
    with stub(tvp, run_options=DRAM) as run:
        text = debug(tvp, run, "set var far[2] = 77; p far; b printf; c; p near; c")
    assert_in_order(text, "{0, 0, 77, 0}", "Breakpoint 1,", "{0, 0, 77, 0}", "exited normally")


def test_the_report_counts_the_bursts_and_their_energy(tvp):
    report = tvp.json("run", PRODUCT, *SRAM, "--slice=2", "--parallel=data=2")
    block = report["blocks"]["sram"]
    assert block["instances"] == 2
    assert block["commands"] == sum(report["units"][f"chip{n}.hbm"]["operations"] for n in (0, 1))
    assert block["energy_joules"] == pytest.approx(1e-9 * block["commands"])


@pytest.mark.parametrize("name", ["convolutions", "sparsecores", "all-reduce"])
def test_a_run_resumes_to_the_same_result(tmp_path, monkeypatch, name):
    monkeypatch.setenv("TENSORVP_PLUGIN_PATH", f"{FOLDER}/dram.so")
    tvp = Resuming(tmp_path, name, links=3)
    assert tvp.json("run", *WORKLOADS[name](tvp), "--set=hbm.block=dram", "--outputs", "out")


def test_a_checkpoint_is_refused_by_name_and_keeps_its_memory(tvp):
    assert "the block 'sram'" in tvp.refusal("run", PRODUCT, *SRAM, *saving("run.ckpt", 100))
    tvp.json("run", PRODUCT, *saving("run.ckpt", 100))
    assert "keeps the memory" in tvp.refusal("run", "run.ckpt", *SRAM)
    tvp.json("run", PRODUCT, *DRAM, *saving("run.ckpt", 100))
    assert "keeps the memory" in tvp.refusal("run", "run.ckpt", DRAM[0], "--set=hbm.block=none")


WINDOWS = """format: 1
extends: tpu-v4
windows: [rom, sram]
blocks:
  rom: {window_base: 0x20000000, window_size: 64KiB}
"""


def test_firmware_runs_from_a_rom_and_copies_through_a_window(tvp):
    (tvp.folder / "chip.yaml").write_text(WINDOWS)
    body = """
      long (*twice)(long) = (long (*)(long))0x20000000;
      volatile uint64_t* window = (volatile uint64_t*)TVP_USER_WINDOWS;
      window[1] = twice(window[0]);
      tvp_dma copy;
      tvp_copy(&copy, TVP_ADDRESS(box), TVP_USER_WINDOWS, 16);
      tvp_then(&copy.header, 0);
      tvp_push(TVP_QUEUE_DMA, &copy);
      tvp_await(0, 1);
      CHECK(box[1] == 42);"""
    elf = program(tvp, body, "TVP_IN_SMEM uint64_t box[4];")
    # add a0, a0, a0; ret
    (tvp.folder / "rom.bin").write_bytes(np.array([0x00A50533, 0x00008067], "<u4").tobytes())
    (tvp.folder / "word.bin").write_bytes((21).to_bytes(8, "little"))
    options = (
        BLOCKS,
        "-p",
        "chip.yaml",
        "--input=0x20000000=rom.bin",
        "--input=0x2000000000=word.bin",
    )
    report = passes(tvp, elf, *options, "--check-hazards", "--dump=0x2000000008:8=out.bin")
    assert (tvp.folder / "out.bin").read_bytes() == (42).to_bytes(8, "little")
    assert report["units"]["chip0.window_0x20000000"]["operations"] == 2


def test_firmware_that_is_linked_to_a_rom_starts_there(tvp):
    (tvp.folder / "chip.yaml").write_text(WINDOWS)
    source = ".globl _start\n_start: li t0, 0x40000018\n li t1, 7\n sd t1, (t0)\n"
    elf = compile_c(tvp, source, [*STOCK, "-nostdlib", "-Wl,-N,-Ttext=0x20000000"], "rom.S")
    assert "halted with status 7" in fails(tvp, elf, BLOCKS, "-p", "chip.yaml")
    assert "outside memory" in tvp.refusal("run", elf)


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        ("silent", "deadlock"),
        ("silent", "the memory 'chip0.hbm.memory_sram' has not answered a read of 256 bytes"),
        ("errs", "'chip0.hbm.memory_sram' answered a read of 256 bytes"),
        ("answers_twice", "memory_sram' answered a transaction that is not in flight"),
        ("throws", "a memory block has failed: Error: (E549) uncaught exception: out of order"),
    ],
)
def test_a_memory_that_goes_wrong_is_named(tvp, flaw, message):
    assert message in fails(tvp, "gemm:256x256x256", *SRAM, *settings(blocks__sram__flaw=flaw))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--set=blocks.sram.flaw=no_debug", "memory_sram' moves no bytes by transport_dbg"),
        ("--set=blocks.sram.flaw=bad_bursts", "'sram' has failed: a burst's boundary is a power"),
        ("--set=hbm.model=detailed", "hbm.model has no effect with a memory of your own"),
        ("--set=hbm.ecc=inline", "hbm.ecc has no effect"),
        ("--set=hbm.queue=4", "hbm.queue has no effect"),
        ("--memory-trace=trace.txt", "hbm.block=sram stands for it"),
        ("--check-memory", "hbm.block=sram stands for it"),
        ("--set=blocks.sram.window_size=4KiB", "has no effect on the hbm.block"),
        ("--set=windows=sram", "register it under a second name"),
        ("--set=windows=rom --set=blocks.rom.window_base=0x50000000", "a device lies between"),
        ("--set=windows=rom,dram", "overlaps the one at 0x2000000000"),
        ("-p gpu-a100", "unknown key 'hbm.block'"),
    ],
)
def test_what_would_be_ignored_or_cannot_work_is_refused(tvp, options, message):
    words = ["run", PRODUCT, *SRAM, DRAM[0], *options.split(), "--outputs=out"]
    assert message in tvp.refusal(*words)


def test_faults_are_planted_only_in_the_chips_own_memories(tvp):
    elf = program(tvp, "")
    in_hbm = fault_file(tvp, "memory: hbm, address: 0, bits: [0]")
    assert "no fault can be planted there" in tvp.refusal("run", elf, *SRAM, in_hbm)
    passes(tvp, elf, *SRAM, fault_file(tvp, "memory: vmem, address: 0, bits: [0]"))
    assert "hbm.block" in tvp.refusal("memory", "stream", *SRAM)
