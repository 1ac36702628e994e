"""Sweeps: their order, their errors, their processes and their journal."""

import csv
import itertools
import json
import subprocess
import time

import numpy as np
import pytest
from harness import PROGRAM, make_model, node, normal
from onnx import TensorProto

GRID = ["gemm:300x400x500", "--vary", "mxu.rows=16,0,128", "--vary", "Platform=tpu-v4, tpu-v6e"]
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n"]


def test_each_point_is_a_run_and_an_impossible_one_is_a_row(tvp):
    points = tvp.json("sweep", *GRID, "--set=cores=1", "--csv=out.csv")["points"]
    table = list(csv.DictReader((tvp.folder / "out.csv").read_text().splitlines()))
    combinations = itertools.product(["16", "0", "128"], ["tpu-v4", "tpu-v6e"])
    for point, row, (rows, platform) in zip(points, table, combinations, strict=True):
        assert point["set"] == {"mxu.rows": rows, "platform": platform}
        if rows == "0":
            assert (
                "1 to 1024" in point["error"] == row["error"].removeprefix("'")
                and "cycles" not in point
            )
            continue
        run = tvp.time(GRID[0], "-p", platform, "--set=cores=1", f"--set=mxu.rows={rows}").report
        for field in "cycles", "seconds", "energy_joules":
            assert point[field] == run[field] == float(row[field])
    assert [file.name for file in tvp.folder.iterdir()] == ["out.csv"]


def test_processes_and_ranks_give_the_same_table(tvp):
    tables = set()
    for launcher, jobs in ([], 1), ([], 3), ([*MPIRUN, "2"], 1), ([*MPIRUN, "3"], 2):
        command = [
            *launcher,
            PROGRAM,
            "sweep",
            *GRID,
            "--vary=cores=1,2,3",
            f"--jobs={jobs}",
            "--csv=out.csv",
        ]
        text = subprocess.check_output(command, cwd=tvp.folder, timeout=120)
        tables.add((text, (tvp.folder / "out.csv").read_text()))
    assert len(tables) == 1


def test_dimensions_job_fields_precisions_slices_and_several_workloads(tvp):
    model = tvp.save(
        make_model(
            [node("MatMul", "x w", "y")],
            {"x": (TensorProto.FLOAT, ["Batch", 512])},
            constants={"w": normal(512, 512)},
        )
    )
    points = tvp.json(
        "sweep", model, "gemm:8x8x8", "--vary=dim.Batch=2,4096", "--vary=precision=bf16,FP32"
    )["points"]
    assert points[3]["cycles"] == tvp.time(model, "--dim=Batch=4096", "--precision=fp32").cycles
    assert (
        points[4]["cycles"] == points[6]["cycles"] and points[4]["set"]["workload"] == "gemm:8x8x8"
    )

    job = "kind: embedding\ntable: {{rows: 1000, dim: {}}}\nids: {{count: 640}}\nbag_size: 8\n"
    (tvp.folder / "job.yaml").write_text(job.format(8))
    swept = tvp.json("sweep", "job.yaml", "--vary=job.table.dim=8,512")["points"][1]
    (tvp.folder / "job.yaml").write_text(job.format(512))
    assert swept["cycles"] == tvp.time("job.yaml").cycles

    (tvp.folder / "points.csv").write_text(
        "Splits\nSlice;parallel;clock\n2;data=2;1,5GHz\n\n2x2;data=2,tensor=2;1GHz\n"
    )
    points = tvp.json("sweep", model, "--dim=Batch=8", "--points=points.csv")["points"]
    assert points[0]["set"] == {"slice": "2", "parallel": "data=2", "clock": "1.5GHz"}
    assert (
        points[1]["cycles"]
        == tvp.time(
            model, "--dim=Batch=8", "--slice=2x2", "--parallel=tensor=2", "--set=clock=1GHz"
        ).cycles
    )


def test_outputs_and_failures_of_the_chip(tvp):
    points = tvp.json(
        "sweep", "gemm:8x8x8", "--vary=dma.latency=0,9000", "--max-cycles=5000", "--outputs=out"
    )["points"]
    assert "still running" in points[1]["error"]
    np.testing.assert_array_equal(
        np.load(tvp.folder / "out/point0/c.npy"), tvp.run("gemm:8x8x8").outputs[0]
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--vary=mxu.rowz=1,2"], "unknown key 'mxu.rowz'; the nearest is 'mxu.rows'"),
        (["--vary=dim.batch=1"], "unknown key 'dim.batch'"),
        (["--vary=cores"], "KEY=A,B,C"),
        (["--vary=cores=1,,2"], "a value is missing"),
        (["--vary=cores=1", "--vary=CORES=2"], "varied twice"),
        (["--vary=cores=1", "--set=corez=1"], "unknown key 'corez'"),
        (["-p", "tpu-v99"], "tpu-v99"),
        (["--vary=cores=1", "--set=clock=banana"], "--set clock=banana"),
        (["--vary=cores=1", "--faults=missing.yaml"], "missing.yaml"),
        (["--vary=cores=1", "--input=a=missing.npy"], "missing.npy"),
        (["--vary=cores=1", "--slice=banana"], "banana"),
        (["--vary=cores=1", "--dim=n=3"], "--dim n=3"),
        (["--vary=cores=1", "--html=."], "it is a folder"),
        (["--vary=cores=1", "--html=-"], "only --json"),
        (["missing.onnx"], "missing.onnx"),
        (
            [f"--vary={key}={','.join('1' * 101)}" for key in ("cores", "seed", "clock")],
            "1000000 points",
        ),
    ],
)
def test_bad_input_is_refused_before_any_run(tvp, arguments, cause):
    assert cause in tvp.refusal("sweep", "gemm:8x8x8", *arguments, "--csv=out.csv")
    assert not list(tvp.folder.iterdir())


def test_a_killed_sweep_goes_on_where_it_was(tvp):
    (tvp.folder / "chip.yaml").write_text("format: 1\nextends: base.yaml\n")
    (tvp.folder / "base.yaml").write_text("format: 1\n")
    command = [
        "sweep",
        "gemm:16384x16384x16384",
        "-p",
        "chip.yaml",
        "--vary=dma.latency=" + ",".join(map(str, range(12))),
        "--jobs=1",
        "--json=out.json",
    ]
    journal = tvp.folder / "out.json.journal"
    with subprocess.Popen([PROGRAM, *command], cwd=tvp.folder) as sweep:
        while sweep.poll() is None and (not journal.exists() or journal.read_text().count("}") < 4):
            time.sleep(0.005)
        sweep.kill()
    kept = journal.read_text()
    assert not (tvp.folder / "out.json").exists()

    def finish(text):
        journal.write_text(text)
        assert tvp.call(*command).returncode == 0 and not journal.exists()
        return json.loads((tvp.folder / "out.json").read_text())

    whole, resumed = finish(""), finish(kept + '1f {"cycles":')
    assert (resumed["points"], resumed["resumed"]) == (whole["points"], kept.count("}"))
    assert finish(kept.replace('"cycles":', '"cycles":9', 1))["points"] != whole["points"]
    (tvp.folder / "base.yaml").write_text("format: 1\nclock: 1GHz\n")
    assert finish(kept)["resumed"] == 0


def test_one_column_of_points_keeps_its_spaces_and_is_not_overwritten(tvp):
    (tvp.folder / "points.csv").write_text("clock\n1.2 GHz\n# 3 GHz\n2 GHz\n")
    command = ["sweep", "gemm:8x8x8", "--points=points.csv"]
    assert "would be overwritten" in tvp.refusal(*command, "--csv=./points.csv")
    points = tvp.json(*command)["points"]
    assert [point["cycles"] / point["seconds"] for point in points] == pytest.approx([1.2e9, 2e9])


@pytest.mark.parametrize(
    "text",
    [
        ",mxu.rows\n0,64\n1,32\n",
        "mxu.rows;Notes\n64;as built\n32;\n",
        "Comment,mxu.rows\n#1 baseline,64\n# so\n,32\n",
        "\tmxu.rows\n0\t64\n1\t32\n",
        'Unnamed: 0,mxu.rows,Notes\n0,64,"one\r\ntwo, three"\n1,32,5" wide\n',
    ],
)
def test_an_index_and_remarks_beside_the_points(tvp, text):
    (tvp.folder / "points.csv").write_text(text)
    points = tvp.json("sweep", "gemm:8x8x8", "--points=points.csv")["points"]
    assert [point["set"] for point in points] == [{"mxu.rows": "64"}, {"mxu.rows": "32"}]


@pytest.mark.parametrize("remark", ["2.5x faster", "1.5B"])
def test_a_remark_does_not_say_what_a_mark_means(tvp, remark):
    (tvp.folder / "points.csv").write_text(f"Notes;clock\n{remark};1.050 MHz\n")
    assert "thousands" in tvp.refusal("sweep", "gemm:8x8x8", "--points=points.csv")


@pytest.mark.parametrize("row", ['a,"16,777,216"', "a;16.777.216", "a;16 777 216", "a\t16'777'216"])
def test_a_point_with_grouped_digits(tvp, row):
    (tvp.folder / "points.csv").write_text(f"Notes{row[1]}vmem.size\n{row}\n")
    [point] = tvp.json("sweep", "gemm:8x8x8", "--points=points.csv")["points"]
    assert point["set"] == {"vmem.size": "16777216"}
