"""Each error that the manual and the reports publish is the one that the measurements give."""

import re

import pytest
from harness import REFERENCE, ROOT, needs_reference

MEASURED = REFERENCE / "tpu/measured"
MANUAL = (ROOT / "docs/validation.md").read_text()
ON_V6E = ["-p", "tpu-v6e"]
# A run whose report gives the error of that file, where one does.
FILES = {
    "v6e_gemm_bf16": ["gemm:8x8x8", *ON_V6E],
    "v6e_decoder_layers": None,
    "v6e_layer_ops": None,
    "v6e_softmax": None,
    "v6e_ffn_bf16": None,
    "v6e_attention_bf16": None,
    "v3_kernels": ["gemm:8x8x8", "-p", "tpu-v3"],
    "gemm_other": ["gemm:8x8x8"],
    "collectives": ["allreduce:1KiB", "--slice=2"],
    "v4_dma_fits": None,
    "v4_ici_fits": None,
    "v4_dma_overlap": None,
    "v4_ici_contention": None,
    "hbm_copy": None,
}
# These hold whatever the manual says.
LIMITS = {
    "v6e_gemm_bf16": ("mape", 5),
    "v6e_ffn_bf16": ("mape", 20),
    "v3_kernels": ("median_error", 15),
    "v4_ici_fits": ("worst_error", 10),
    "v4_ici_contention": ("median_error", 5),
    "v4_dma_overlap": ("median_error", 15),
    "hbm_copy": ("mape", 5),
    "collectives": ("median_error", 30),
}


@needs_reference("tpu/measured")
@pytest.mark.parametrize("file", FILES)
def test_the_manual_gives_the_error_against_silicon(tvp, file):
    report = tvp.json("validate", MEASURED / f"{file}.csv", *ON_V6E * file.startswith("v6e"))
    assert (
        f"| {len(report['rows'])} | {report['mape']:.1f}% | {report['median_error']:.1f}% |"
        in MANUAL
    )
    if file in LIMITS:
        field, limit = LIMITS[file]
        assert report[field] <= limit
    if FILES[file]:
        told = tvp.time(*FILES[file]).report["measured_error"]["mean_percent"]
        assert told == pytest.approx(report["mape"], abs=1)


@needs_reference("tpu/measured")
def test_a_v4s_copies_are_within_a_tenth_but_for_the_poor_fits_into_cmem(tvp):
    rows = tvp.json("validate", MEASURED / "v4_dma_fits.csv")["rows"]
    assert len(rows) == 108
    misses = [row["name"] for row in rows if abs(row["error"]) > 10]
    assert len(misses) <= 5 and all(name.startswith("hbm to cmem") for name in misses)


@needs_reference("tpu/measured")
@pytest.mark.parametrize(
    ("file", "habit", "least"),
    [("v6e_gemm_bf16", "preload=false", 9), ("v6e_softmax", "reduction_passes=false", 25)],
)
def test_it_notices_a_missing_mechanism(tvp, file, habit, least):
    report = tvp.json("validate", MEASURED / f"{file}.csv", *ON_V6E, f"--set=compiler.{habit}")
    assert report["mape"] > least
    assert file != "v6e_gemm_bf16" or round(report["roofline"]["mape"]) == 32


def test_resnet_50_on_a_v3_is_as_far_from_mlperfs_time_as_the_manual_says(tvp):
    rows = (
        "chip,kind,batch,height,width,in_channels,microseconds\nv3,resnet50,256,224,224,3,62592\n"
    )
    (tvp.folder / "rows.csv").write_text(rows)
    error = tvp.json("validate", "rows.csv")["rows"][0]["error"]
    assert abs(error) < 25 and re.search(rf"MLPerf.*{re.escape(f'{error:+.0f}%')}", MANUAL)


def test_a_report_gives_the_error_of_its_kind_of_work(tvp):
    def error_of(*options):
        return tvp.time(*options).report.get("measured_error")

    assert error_of("gemm:8x8x8", *ON_V6E)["text"].endswith("for products on a real tpu-v6e")
    assert "not measured" in error_of("gemm:8x8x8", *ON_V6E, "--set=mxu.rows=64")["text"]
    assert "this precision" in error_of("gemm:8x8x8", *ON_V6E, "--precision=int8")["text"]
    assert error_of("gemm:8x8x8", "-p", "tpu-v5p")["presets"] == ["tpu-v6e"]
    assert error_of(str(ROOT / "examples/digits/digits.onnx"), *ON_V6E)["work"] == "JAX programs"
    assert error_of("gemm:8x8x8", "--set=compiler.profile=tuned") is None
