"""The error against real TPUs, and the command that finds it."""

import csv
import json
import re
import runpy

import numpy as np
import pytest
from harness import ROOT, make_model, node, normal, settings

ROWS = "chip,m,k,n,dtype,out_dtype,microseconds\nv4,64,256,512,bf16,f32,2.5\nv5e,8,8,8,int8,,9\n"


def validate(tvp, text, *options):
    (tvp.folder / "rows.csv").write_bytes(text.encode())
    return tvp.json("validate", "rows.csv", *options)


def test_a_row_is_a_run_beside_a_roofline(tvp):
    report = validate(tvp, ROWS, "--csv", "out.csv")
    first, second = report["rows"]
    assert first["simulated_seconds"] == tvp.time("gemm:64x512x256").report["seconds"]
    assert first["roofline_seconds"] == pytest.approx(
        (2 * 256 * (64 + 512) + 4 * 64 * 512) / 1.2e12
    )
    assert first["error"] == pytest.approx(100 * (first["simulated_seconds"] / 2.5e-6 - 1))
    assert report["mape"] == pytest.approx((abs(first["error"]) + abs(second["error"])) / 2)
    assert [
        row["platform"] for row in csv.DictReader((tvp.folder / "out.csv").read_text().splitlines())
    ] == ["tpu-v4", "tpu-v5e"]
    assert {row["platform"] for row in validate(tvp, ROWS, "-p", "tpu-v3")["rows"]} == {"tpu-v3"}


def test_rows_as_a_spreadsheet_saves_them(tvp):
    typed = "\ufeffMy GEMMs;;\r\n;;\r\n" + ROWS.upper().replace(",", ";").replace(".", ",")
    assert validate(tvp, typed)["mape"] == validate(tvp, ROWS)["mape"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("v5e", "v9", ":3: 'tpu-v9' is neither"),
        ("256", "x", ":2: k is 'x'"),
        ("256", "", ":2: k is missing"),
        ("2.5", "0", "must be a number above 0"),
        ("2.5", "2,5", "it has 8 fields"),
        ("int8", "fp4", "dtype is bf16 or f32"),
        ("microseconds", "time", "no header names a column of times"),
        (",k,", ",note,", "no kind of measurement"),
        (",dtype", ",dtpye", ":1: the column 'dtpye' is not known; the nearest is 'dtype'"),
        ("chip", "sparsity", ":1: the column 'sparsity' is not known"),
        ("out_dtype", "time_us", "two columns are called microseconds"),
        ("out_dtype", "stride", "it is read as gemm, which has no stride"),
        ("out_dtype", "timer", "timer is device or host"),
        ("8,8,8", "900000,900000,8", ":3: the model does not fit"),
    ],
)
def test_bad_rows_are_refused(tvp, old, new, cause):
    (tvp.folder / "rows.csv").write_text(ROWS.replace(old, new))
    assert cause in tvp.refusal("validate", "rows.csv")


def test_preloading_puts_the_fetch_before_the_work(tvp):
    early, overlapped = (
        tvp.time("gemm:1024x4096x4096", "-p", "tpu-v6e", f"--set=compiler.preload={on}")
        for on in (True, False)
    )
    fetch = 2 * 4096**2 / 1492e9 * 1750e6
    assert (
        overlapped.report["layers"][0]["time"]["start"]
        < fetch / 2
        < fetch
        < early.report["layers"][0]["time"]["start"]
    )


def test_reduction_passes_read_a_softmaxs_input_three_times_for_the_same_values(tvp):
    x = {"x": normal(512, 1024)}
    model = make_model([node("Softmax", "x", "y")], x)
    fused, apart = (
        tvp.run(model, x, "--precision=mixed", *settings(compiler__reduction_passes=on))
        for on in (False, True)
    )
    assert (apart.total("hbm_read_bytes"), apart.total("hbm_write_bytes")) == (
        3 * x["x"].nbytes,
        x["x"].nbytes,
    )
    assert fused.total("hbm_read_bytes") == x["x"].nbytes
    assert (fused.outputs[0] == apart.outputs[0]).all()


def test_a_quicker_array_than_the_rtl_keeps_its_cycles_in_lockstep(tvp):
    options = settings(
        mxu__rows=32,
        mxu__cols=32,
        mxu__weight_rows_per_cycle=4,
        mxu__latency=20,
        mxu__swap_latency=3,
    )
    model, checked, plain = (
        tvp.run("gemm:9x300x200", {}, *options, *more)
        for more in (
            [],
            ["--set=mxu.model=lockstep"],
            settings(mxu__weight_rows_per_cycle=1, mxu__latency=0),
        )
    )
    assert model.cycles == checked.cycles < plain.cycles
    assert checked.report["cosim"]["macs_compared"] == 9 * 300 * 200


def test_no_column_is_silently_misread(tvp):
    header = "chip,name,batch,m,k,n,out_dtype,cycles,microseconds\n"
    report = validate(tvp, header + "v4,QKV,1,8,8,8,,99,2\nv4,many,64,8,8,8,,99,2\n")
    assert [(row["name"], row["measured_seconds"]) for row in report["rows"]] == [("QKV", 2e-6)]
    assert "batch of 1" in report["skipped"][0]["reason"]
    for text, cause in [
        (header + ",a,1,8,8,8,,99,2", "chip is missing"),
        (header + "v4,a,1,8,8,8,banana,99,2", "out_dtype"),
        ("chip,pattern,tile_kib,value,unit\nv4,read,256,0.8,us", "must be cycles"),
    ]:
        (tvp.folder / "rows.csv").write_text(text)
        assert cause in tvp.refusal("validate", "rows.csv")


def test_a_mark_that_may_group_thousands_is_not_guessed(tvp):
    def measured(separator, *times):
        rows = ["m n k microseconds", *(f"8 8 8 {time}" for time in times)]
        (tvp.folder / "rows.csv").write_text("\n".join(rows).replace(" ", separator))
        done = tvp.call("validate", "rows.csv", "--json=-")
        if done.returncode == 0:
            return round(1e6 * json.loads(done.stdout)["rows"][0]["measured_seconds"], 6)
        return re.search("rows.csv:2: .*(thousands)", done.stderr)[1]

    assert measured("\t", "1,339", "673") == measured(";", "1.339") == "thousands"
    assert measured("\t", "1.339", "0,5") == measured(";", "1,339", "2.5") == "thousands"
    assert measured("\t", "1,339", "0,5") == measured(";", "1.339", "2.5") == "thousands"
    assert measured("\t", "1.339") == measured(";", "1,339") == 1.339
    assert measured("\t", "1,3390") == measured(";", "1.3390") == 1.339
    (tvp.folder / "points.csv").write_text("clock\tcores\n1,050MHz\t1\n")
    assert "thousands" in tvp.refusal("sweep", "gemm:8x8x8", "--points=points.csv")


def test_other_titles_and_words(tvp):
    clean = validate(tvp, "chip,m,k,n,dtype,microseconds\nv6e,64,64,64,int8,3")
    typed = validate(tvp, "Platform,m,k,n,Precision,Time (us)\nTPU v6e,64,64,64,int8,3")
    assert typed["rows"] == clean["rows"]
    typed = validate(tvp, "name\tdevice\tm\tk\tn\ttype\ttime_us\n\tv6e\t64\t64\t64\tint8\t3")
    assert typed["rows"] == clean["rows"]
    rows = "m,n,k,trans_a,trans_b,time_us\n8,8,8,FALSE,0,3\n8,8,8,N,TRUE,3"
    report = validate(tvp, rows, "-p", "gpu-t4", "--precision=fp32")
    assert [row["place"] for row in report["skipped"]] == ["rows.csv:3"]


def test_a_gpu_column_names_the_platform(tvp):
    report = validate(tvp, "gpu,dtype,m,k,n,microseconds,Notes\na100_sxm,bf16,8,8,8,3,cold")
    assert report["rows"][0]["platform"] == "gpu-a100"


def test_sizes_alone_do_not_make_a_resnet(tvp):
    (tvp.folder / "rows.csv").write_text("batch,height,width,in_channels,cycles\n1,32,32,3,9")
    assert "kind is missing" in tvp.refusal("validate", "rows.csv")


def test_cross_validation_finds_planted_figures_and_hides_the_rows_left_out():
    script = runpy.run_path(str(ROOT / "tools/validate/cross_validate.py"))
    shapes = [0, 0, 1, 1, 2, 2]
    work = np.arange(1, 7) * 1e-6

    def simulate(point):
        return work * (1 if "mxu.swap_latency=32" in point else 2)

    def errors_on(measured):
        rows = script["Rows"](measured, np.ones(6), np.array(script["folds_of"](shapes)))
        return rows.left_out_errors(
            lambda training: script["fit_platform"](simulate, rows, training)
        )

    assert errors_on(work + 1e-6) == pytest.approx(np.zeros(6), abs=1e-9)
    # Only the last shape has the slow setting's times. A fit that saw it could follow them.
    measured = np.where(np.array(shapes) == 2, 2 * work, work)
    assert errors_on(measured)[4:] == pytest.approx([50, 50])


LAYERS = """model,phase,q_len,kv_len,hidden,heads,kv_heads,head_dim,\
intermediate,experts,top_k,microseconds
small,decode,1,64,1024,8,2,128,4096,0,0,20
small,prefill,512,512,1024,8,2,128,4096,0,0,50
mixture,decode,1,64,1024,8,2,128,4096,16,2,40
"""
OPERATIONS = "op,inputs,microseconds\nrope_q,[16 4 128] f32[16 128] f32[16 128],3\n"


def test_a_decoder_layer_reads_only_its_chosen_experts(tvp):
    dense, prefill, mixture = validate(tvp, LAYERS, "-p", "tpu-v6e")["rows"]
    assert [dense["name"], prefill["name"]] == ["small decode 64", "small prefill 512"]
    expert = 3 * 1024 * 4096 * 2 / 1490e9
    assert expert < mixture["simulated_seconds"] - dense["simulated_seconds"] < 2 * expert


@pytest.mark.parametrize(
    ("text", "old", "new", "cause"),
    [
        (LAYERS, "prefill", "train", ":3: phase is 'train', and must be one of prefill, decode"),
        (LAYERS, "512,512", "512,600", "q_len must be the same"),
        (LAYERS, "16,2,40", "16,17,40", "top_k must be from 1 to experts"),
        (LAYERS, "8,2,128", "8,3,128", "heads must be a multiple of kv_heads"),
        (OPERATIONS, "rope_q", "rope", "op is 'rope', and must be one of rmsnorm"),
        (OPERATIONS, "[16 4 128]", "[16 x 128]", "must be shapes such as"),
        (OPERATIONS, "[16 4 128]", "[16 128]", "rope_q takes 3 inputs, of 3, 2, 2 axes"),
        (OPERATIONS, "[16 4 128]", "[17 4 128]", "do not broadcast"),
        ("program,microseconds\na.onnx,3\n", "", "", "a.onnx does not exist"),
        ("program,microseconds\na.elf,3\n", "", "", "must be a .mlir or an .onnx file"),
        ("name,operations,microseconds\nf,x@w,3\n", "", "", "a folder that has f.mlir"),
    ],
)
def test_bad_layers_and_programs_are_refused(tvp, text, old, new, cause):
    (tvp.folder / "rows.csv").write_text(text.replace(old, new, 1))
    assert cause in tvp.refusal("validate", "rows.csv")


def test_a_row_may_name_a_program(tvp):
    model = tvp.save(make_model([node("Softmax", "x", "y")], {"x": normal(512, 1024)}))
    rows = validate(tvp, f"program,dtype,microseconds\n{model},f32,9\n{model},bf16,9\n")["rows"]
    assert [row["simulated_seconds"] for row in rows] == [
        tvp.time(model, *options).report["seconds"] for options in ([], ["--precision=bf16"])
    ]


def test_the_roofline_is_fitted_only_on_the_rows_that_are_marked(tvp):
    sizes = [1024, 2048, 4096, 8192]
    times = [1 + 2 * size**3 / 275.2512e6 / 0.5 for size in sizes[:3]] + [1e6]
    text = "m,n,k,microseconds,fitted\n" + "".join(
        f"{size},{size},{size},{time},{'yes' if size < 8192 else 'no'}\n"
        for size, time in zip(sizes, times, strict=True)
    )
    report = validate(tvp, text)
    assert (report["fitted"]["rows"], report["left_out"]["rows"]) == (3, 1)
    assert report["roofline"]["mxu_share"] == 0.5 and report["fitted"]["roofline"]["mape"] < 0.01
    assert report["left_out"]["mape"] == abs(report["rows"][3]["error"])
    assert "3 fitted: mean absolute" in tvp.call("validate", "rows.csv").stdout
    by_name = validate(tvp, text.replace("yes", ""), "--fitted", "GEMM [124]*")
    assert by_name["fitted"] == report["fitted"]
    assert "no row has such a name" in tvp.refusal("validate", "rows.csv", "--fitted=conv*")


def test_a_programs_open_sizes_are_given_or_noted(tvp):
    model = ROOT / "examples/digits/digits.onnx"
    given, left = validate(
        tvp, f"program,dims,microseconds\n{model},samples=450,20\n{model},,20\n"
    )["rows"]
    assert given["simulated_seconds"] == tvp.time(model, "--dim=samples=450").report["seconds"]
    assert "notes" not in given and "samples" in left["notes"][0]
    assert "taken as tpu-v4" in tvp.call("validate", "rows.csv").stderr
    (tvp.folder / "rows.csv").write_text(f"program,batch,microseconds\n{model},450,20\n")
    assert "takes no batch" in tvp.refusal("validate", "rows.csv")
