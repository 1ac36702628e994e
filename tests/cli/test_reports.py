import json
import os
import pty
import subprocess

import pytest
from harness import PROGRAM, ROOT, make_model, node, normal


def test_the_json_has_the_documented_fields(tvp):
    report = tvp.run("gemm:8x16x32").report
    assert (report["schema"], report["platform"]) == (1, "tpu-v4")
    assert report["seconds"] == report["cycles"] / 1.05e9
    output = {"name": "c", "file": "out/c.npy", "shape": [8, 16], "dtype": "float32"}
    assert report["outputs"] == [output]
    manual = (ROOT / "docs/running.md").read_text()
    fields = [*report, *report["layers"][0], *report["host"], *report["units"]["chip0.core0.mxu0"]]
    assert [field for field in fields if f"`{field}`" not in manual] == []


def test_the_table_has_units_and_keeps_names_as_text(tvp):
    model = make_model([node("Relu", "x", "y", name="a\x1b[2Jb\nc")], {"x": normal(4)})
    text = tvp.call("run", tvp.save(model)).stdout
    assert all(heading in text for heading in ("cycles", "MXU use %", "HBM KiB", "bound"))
    assert "a?[2Jb?c" in text


def test_the_progress_bar_shows_only_on_a_terminal(tvp):
    command = ["run", "gemm:2048x2048x2048", "--precision=fp32"]
    assert "%" not in tvp.call(*command).stderr
    ours, theirs = pty.openpty()
    with subprocess.Popen([PROGRAM, *command], stdout=subprocess.DEVNULL, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        while b"%" not in shown:
            shown += os.read(ours, 1000)
        process.kill()
    assert b"\r\x1b[K[" in shown


def test_the_manual_lists_the_operator_table(tvp):
    assert tvp.call("operators").stdout in (ROOT / "docs/operators.md").read_text()


def test_the_manual_lists_the_platform_keys(tvp):
    keys = tvp.json("platforms", "tpu-v4")["keys"]
    rows = [f"| `{name}` | {key['meaning']} | {key['legal']} |\n" for name, key in keys.items()]
    assert "".join(rows) in (ROOT / "docs/platforms.md").read_text()
    keys = tvp.json("platforms", "gpu-v100")["keys"]
    rows = [f"| `{name}` | {key['meaning']} | {key['legal']} |\n" for name, key in keys.items()]
    own = "".join(row for row in rows if not row.startswith("| `hbm."))
    assert own in (ROOT / "docs/gpu-platforms.md").read_text()


def test_the_demo_classifies_real_digits(tvp):
    folder = ROOT / "examples/digits"
    inputs = [f"--input={name}={folder / name}.npy" for name in ("images", "labels")]
    accuracy = tvp.run(folder / "digits.onnx", {}, *inputs).outputs[0]
    assert 97 < accuracy < 100


@pytest.mark.parametrize("platform, key", [("tpu-v6e", "dma.latency=77"), ("gpu-t4", "clock=1GHz")])
def test_the_resolved_platform_repeats_the_run(tvp, platform, key):
    first = tvp.json("run", "gemm:96x64x64", "-p", platform, "--set", key)
    assert first["version"] == tvp.call("--version").stdout.strip()
    (tvp.folder / "chip.yaml").write_text(json.dumps(first["resolved_platform"]))
    again = tvp.json("run", "gemm:96x64x64", "-p", "chip.yaml")
    for field in "cycles", "energy", "layers", "resolved_platform":
        assert again[field] == first[field]
