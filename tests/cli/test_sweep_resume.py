"""A sweep that starts again reuses a point only if running it would give the same."""

import json
import os
import shutil
import subprocess

import numpy as np
import onnx
import pytest
from harness import PROGRAM, make_model, node

SWEEP = "sweep", "m.onnx", "--input=x=x.npy", "--vary=seed=1,2", "--outputs=out"


def save_model(tvp, side):
    """y = x w, with ones in both, and w in a file of its own."""
    x, w = np.ones((1, side), np.float32), np.ones((side, side), np.float32)
    model = make_model([node("MatMul", "x w", "y")], {"x": x}, constants={"w": w})
    onnx.save(model, str(tvp.folder / "m.onnx"), save_as_external_data=True, location="w.bin")
    np.save(tvp.folder / "x.npy", x)
    return w


def leave_journal(tvp, *command, program=PROGRAM):
    """Runs all points, and fails at the very end, where the table is printed."""
    with open("/dev/full", "w") as full:
        done = subprocess.run([program, *command, "--json=s.json"], cwd=tvp.folder, stdout=full)
    assert done.returncode == 2 and (tvp.folder / "s.json.journal").exists()


def resume(tvp, *command):
    done = tvp.call(*command, "--json=s.json")
    assert done.returncode == 0, done.stderr
    return json.loads((tvp.folder / "s.json").read_text())


def first_values(tvp):
    return [np.load(tvp.folder / f"out/point{i}/y.npy")[0, 0] for i in range(2)]


# The larger file is past the size up to which contents are hashed.
@pytest.mark.parametrize("side", [32, 2112])
@pytest.mark.parametrize("is_edited", [False, True])
def test_weights_that_keep_their_size_and_time(tvp, side, is_edited):
    weights, file = save_model(tvp, side), tvp.folder / "w.bin"
    leave_journal(tvp, *SWEEP)
    if is_edited:
        before = file.stat()
        (2 * weights).tofile(file)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert resume(tvp, *SWEEP)["resumed"] == (0 if is_edited else 2)
    assert first_values(tvp) == [side * (2 if is_edited else 1)] * 2


@pytest.mark.parametrize("spoil", [os.remove, lambda file: np.save(file, np.zeros((1, 32), "f"))])
def test_an_output_that_is_gone_or_replaced(tvp, spoil):
    save_model(tvp, 32)
    leave_journal(tvp, *SWEEP)
    spoil(tvp.folder / "out/point1/y.npy")
    assert (resume(tvp, *SWEEP)["resumed"], first_values(tvp)) == (1, [32, 32])


def test_a_failed_write_ends_the_sweep_and_is_no_result(tvp):
    save_model(tvp, 32)
    (tvp.folder / "out").mkdir()
    (tvp.folder / "out/point1").write_text("in the way")
    assert "point 1: cannot write" in tvp.refusal(*SWEEP, "--jobs=1", "--json=s.json")
    (tvp.folder / "out/point1").unlink()
    assert (resume(tvp, *SWEEP)["resumed"], first_values(tvp)) == (1, [32, 32])


def test_each_point_depends_on_its_own_files_even_missing_ones(tvp):
    command = "sweep", "gemm:64x64x64", "--vary=platform=same.yaml,edited.yaml,late.yaml"
    for name, text in ("same", ""), ("edited", "extends: base.yaml"), ("base", "clock: 1GHz"):
        (tvp.folder / f"{name}.yaml").write_text(f"format: 1\n{text}\n")
    leave_journal(tvp, *command)
    for name, text in ("same", ""), ("base", "clock: 2GHz"), ("late", "clock: 3GHz"):
        (tvp.folder / f"{name}.yaml").write_text(f"format: 1\n{text}\n")
    report = resume(tvp, *command)
    clocks = [point["cycles"] / point["seconds"] for point in report["points"][1:]]
    assert (report["resumed"], clocks) == (1, pytest.approx([2e9, 3e9]))


def test_another_option_or_program(tvp):
    command = "sweep", "gemm:8x8x8", "--vary=cores=1,2"
    leave_journal(tvp, *command)
    assert resume(tvp, *command, "--precision=fp32")["resumed"] == 0
    other = shutil.copy(PROGRAM, tvp.folder / "other")
    leave_journal(tvp, *command, program=other)
    with open(other, "ab") as file:
        file.write(b"built again")
    subprocess.run([other, *command, "--json=s.json"], cwd=tvp.folder, check=True)
    assert json.loads((tvp.folder / "s.json").read_text())["resumed"] == 0


def test_notes_reach_each_form_of_a_row_and_outlive_a_restart(tvp):
    command = "sweep", "gemm:8x8x8", "--vary=seed=7,8", "--outputs=out"
    leave_journal(tvp, *command)
    text = tvp.call(*command, "--json=s.json", "--csv=/dev/stderr", "--html=s.html")
    assert text.returncode == 0
    report = json.loads((tvp.folder / "s.json").read_text())
    for i, seed in enumerate([7, 8]):
        notes = tvp.json("run", "gemm:8x8x8", f"--seed={seed}")["notes"]
        assert report["points"][i]["notes"] == notes != []
        assert notes[0] in text.stdout.splitlines()[i + 1]
        assert notes[0] in text.stderr.splitlines()[i - 2]
        assert notes[0] in (tvp.folder / "s.html").read_text()
    assert report["resumed"] == 2
