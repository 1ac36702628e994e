"""The JAX programs that were timed on a real v6e."""

import subprocess
import sys

import pytest
from harness import REFERENCE, ROOT, Tensorvp, needs_reference


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    script = ROOT / "tools/validate/write_programs.py"
    subprocess.run([sys.executable, script, folder], check=True, env={"JAX_PLATFORMS": "cpu"})
    return folder


@needs_reference("tpu/measured")
@pytest.mark.parametrize(("file", "worst"), [("v6e_jax_programs", 50), ("v6e_vgg11", 25)])
def test_the_manual_gives_their_error(programs, file, worst):
    measured = REFERENCE / f"tpu/measured/{file}.csv"
    report = Tensorvp(programs).json("validate", measured, "-p", "tpu-v6e", "--programs", programs)
    figures = f"| {len(report['rows'])} | {report['mape']:.1f}% | {report['median_error']:.1f}% |"
    assert figures in (ROOT / "docs/validation.md").read_text() and report["worst_error"] < worst


@pytest.mark.parametrize("name", ["1p_Flash_Attention", "4p_Sparse_Attention", "3p_MLA_Attention"])
def test_tuned_finds_their_attention_and_its_mask(programs, name):
    usual, tuned = (
        Tensorvp(programs).time(
            f"{name}.mlir", "-p", "tpu-v6e", f"--set=compiler.profile={profile}"
        )
        for profile in ("xla", "tuned")
    )
    assert tuned.total("hbm_bytes") < usual.total("hbm_bytes") / 2
    assert tuned.total("macs") < 0.95 * usual.total("macs")
