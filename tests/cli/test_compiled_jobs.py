"""Programs of format 2: slices, jobs, collectives and topologies, whole and damaged."""

import json
import re

import numpy as np
import onnx
import pytest
from harness import ROOT, Tensorvp, fault_file
from recorded_runs import RUNS

FORMAT_2 = ROOT / "tests/formats/serve-on-2-chips.format2.elf"
BAGS = (
    "{kind: embedding, table: {rows: 4000000, dim: 32}, ids: {count: 40}, bag_size: 4, "
    "gradient: seeded, optimizer: {name: sgd, learning_rate: 0.1}}"
)


class CompilingFirst(Tensorvp):
    """Gives `run` the compiled program, and of the options only the platform and the inputs."""

    def run(self, workload, inputs=None, *options):
        if isinstance(workload, onnx.ModelProto):
            workload = self.save(workload)
        words = [*map(str, options), *self.feed(inputs or {})]
        self.json("compile", workload, *words, "-o", "p.elf")
        kept = re.findall(r"(-p|--set|--input)[ =](\S+)", " ".join(words))
        return super().run("p.elf", {}, *(word for pair in kept for word in pair))


@pytest.mark.parametrize(
    "name",
    [
        "digits --precision fp32",
        "digits --parallel data=2,tensor=2",
        "two towers --parallel data=2,tensor=2",
        "graph 7101 on a slice",
        "serve",
        "serve int8",
        "serve --parallel tensor=2",
        "train --parallel fsdp=2,tensor=2",
        "serve 8B -p tpu-v6e --timing-only",
        "bags adam",
        "bags adam --slice 2x2x1",
        "bags lookup -p tpu-v5e",
        "alltoall:1MiB --slice 2x2x1",
        "allreduce:1MiB --slice 4x4x4",
        "lenet -p tpu-v4",
    ],
)
def test_a_program_runs_as_its_source_does(tvp, name):
    direct, compiled = RUNS[name](tvp), RUNS[name](CompilingFirst(tvp.folder))
    assert [a.tobytes() for a in compiled.outputs] == [a.tobytes() for a in direct.outputs]
    for result in direct, compiled:
        for field in "workload", "host", "notes":
            del result.report[field]
    assert compiled.report == direct.report


def compile_bags(tvp, *options):
    (tvp.folder / "job.yaml").write_text(BAGS)
    tvp.json("compile", "job.yaml", *options, "-o", "p.elf")
    return tvp.folder / "p.elf"


@pytest.mark.parametrize("options", [[], ["--slice=2x1x1"]])
def test_a_seeded_table_takes_no_room_in_the_file(tvp, options):
    assert compile_bags(tvp, "--seed=5", *options).stat().st_size < 100_000
    direct = tvp.run("job.yaml", {}, "--seed=5", *options)
    for ours, theirs in zip(tvp.run("p.elf").outputs, direct.outputs, strict=True):
        np.testing.assert_array_equal(ours, theirs)
    assert "drawn with --seed 5" in tvp.refusal("run", "p.elf", "--seed=6")
    assert "its own inputs" in tvp.refusal("run", "p.elf", "--input=ids=p.elf")


def test_a_stored_program_of_format_2_still_runs(tvp):
    result = tvp.run(FORMAT_2)
    assert result.report["slice"]["tensor"] == 2 and result.report["llm"]["token_seconds"] > 0
    np.testing.assert_array_equal(result.outputs[0], [[31, 31]])


def test_a_program_keeps_to_its_slice(tvp):
    tvp.json("compile", "gemm:64x512x256", "--slice=2x2x1", "--parallel=tensor=2", "-o", "p.elf")
    tvp.json("run", "p.elf", "--slice=2x2x1", "--parallel=data=2,tensor=2")
    for option in "--slice=4x1x1", "--parallel=data=4":
        assert "for --slice 2x2 --parallel data=2,tensor=2" in tvp.refusal("run", "p.elf", option)
    tvp.json("compile", "gemm:8x8x8", "-o", "one.elf")
    assert "compiled for one chip" in tvp.refusal("run", "one.elf", "--slice=2x1x1")


def test_dead_links_are_compiled_in_and_poor_ones_are_not(tvp):
    link = "link: [0, 0, 0], port: x+"
    sums = "allreduce:64KiB", "--slice=2x2x1"
    tvp.json("compile", *sums, "-o", "whole.elf")
    poor = fault_file(tvp, f"{link}, slowdown: 10")
    assert tvp.time("whole.elf", poor).cycles == tvp.time(*sums, poor).cycles
    dead = fault_file(tvp, link)
    assert "other working chips or links" in tvp.refusal("run", "whole.elf", dead)
    tvp.json("compile", *sums, dead, "-o", "p.elf")
    assert tvp.time("p.elf", dead).cycles == tvp.time(*sums, dead).cycles
    assert "other working chips or links" in tvp.refusal("run", "p.elf")


@pytest.mark.parametrize("workload", ["job.yaml", "allreduce:4KiB"])
def test_a_listing_takes_jobs_and_collectives(tvp, workload):
    (tvp.folder / "job.yaml").write_text(BAGS)
    assert len(tvp.json("compile", workload, "--slice=2x1x1", "--listing")["listing"]) > 100


@pytest.mark.parametrize(
    "workload, options",
    [
        ("gemm:64x512x256", "--parallel=tensor=2"),
        (ROOT / "examples/scalesim/lenet.csv", "--timing-only"),
    ],
)
def test_a_listing_takes_slices_and_topologies(tvp, workload, options):
    assert "contract" in tvp.json("compile", workload, options, "--listing")["listing"]


def with_manifest(program, change):
    """The manifest is the last but one section, and the table of sections ends the file."""
    start, size = np.frombuffer(program, "<u8", 2, len(program) - 2 * 64 + 24).tolist()
    manifest = json.loads(program[start : start + size])
    change(manifest)
    text = json.dumps(manifest).encode()
    moved = bytearray(program + text)
    at = len(program) - 2 * 64 + 24
    moved[at : at + 16] = np.uint64([len(program), len(text)]).tobytes()
    return moved


def set_field(path, value):
    def change(manifest):
        *steps, last = [int(step) if step.isdigit() else step for step in path.split("/")]
        for step in steps:
            manifest = manifest[step]
        manifest[last] = value

    return change


def test_a_manifest_that_is_only_moved_still_runs(tvp):
    (tvp.folder / "p.elf").write_bytes(with_manifest(FORMAT_2.read_bytes(), lambda _: None))
    assert tvp.time("p.elf").cycles == tvp.time(FORMAT_2).cycles


@pytest.mark.parametrize(
    "path, value",
    [
        ("sharing/ways", [0, 2]),
        ("sharing/ways", [2, 2]),
        ("sharing/ranks", [[0, 0]]),
        ("sharing/ranks/1", [0, 7]),
        ("launches/1/step", 99),
        ("launches/0/arguments", [0] * 9),
        ("steps/0/ram/size", 1 << 40),
        ("steps/0/ram/offset", 1),
        ("steps/1/layer_fields", [1 << 30]),
        ("steps/0/hbm_bytes", 1 << 50),
        ("steps", "none"),
        ("inputs/0/blocks", [-1, 0]),
        ("inputs/0/address", 0),
        ("outputs/0/picked_rows", [5, 1 << 50]),
        ("padding", [[1 << 63, 1 << 63]]),
        ("layers/0/ops", []),
        ("workload/llm/steps", 0),
        ("workload/slice/tensor", 3),
        ("workload/slice/shape", 2),
        ("workload/collective", {"name": "broadcast", "bytes": 4}),
        ("given_inputs/x", {"type": "int32", "shape": [999], "bytes": {"offset": 0, "size": 4}}),
    ],
)
def test_a_damaged_manifest_is_refused(tvp, path, value):
    (tvp.folder / "p.elf").write_bytes(with_manifest(FORMAT_2.read_bytes(), set_field(path, value)))
    assert re.search("p.elf: .*(damaged|outside)", tvp.refusal("run", "p.elf"))


@pytest.mark.parametrize("name", ["serve", "train --parallel tensor=2", "lenet -p tpu-v4"])
def test_each_step_and_layer_is_checked_for_hazards(tvp, name):
    class Checking(Tensorvp):
        def run(self, workload, inputs=None, *options):
            return super().run(workload, inputs, *options, "--check-hazards")

    assert RUNS[name](Checking(tvp.folder)).report["hazards"] == []


def test_a_hazard_in_a_later_step_is_found(tvp):
    program = bytearray(FORMAT_2.read_bytes())
    (data,) = np.frombuffer(program, "<u8", 1, len(program) - 3 * 64 + 24).tolist()
    steps = []
    with_manifest(program, lambda manifest: steps.extend(manifest["steps"]))
    first = data + steps[-1]["ram"]["offset"]
    for at in range(first, first + steps[-1]["entry"] - 0x8000_0000, 8):
        # A matrix command's template starts with its kind, its flags and its size.
        if program[at] == 3 and 72 <= int.from_bytes(program[at + 2 : at + 4], "little") <= 512:
            program[at + 16 : at + 64] = bytes(48)  # its waits
    (tvp.folder / "p.elf").write_bytes(program)
    assert tvp.json("run", FORMAT_2, "--check-hazards")["hazards"] == []
    done = tvp.call("run", "p.elf", "--check-hazards")
    assert done.returncode == 1 and "with no sync between them" in done.stderr
