"""What NVIDIA's compiler emits gives the results of the same C++ on the host, or of NumPy."""

import ctypes
import shutil
import subprocess

import numpy as np
import pytest
from gpu_jobs import launch
from harness import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc on the PATH")


def compiled(tvp, source, *options):
    command = ["nvcc", "-arch=sm_80", "-ptx", "-o", "k.ptx", *options, source]
    subprocess.run(command, cwd=tvp.folder, check=True)
    return "k.ptx"


@pytest.mark.parametrize("option", ["-lineinfo", "-G"])
def test_integer_code_gives_the_hosts_results(tvp, option):
    source, count = ROOT / "tests/gpu/integers.cu", 96
    chance = np.random.default_rng(4)
    given = chance.integers(0, 2**64, (count, 4), np.uint64)
    given >>= chance.choice(np.array([0, 0, 30, 60, 63], np.uint64), given.shape)
    given[::3, 3] = 0
    right = np.zeros((count, 32), np.uint64)
    library = tvp.folder / "host.so"
    subprocess.run(["c++", "-xc++", "-shared", "-fPIC", "-o", library, source], check=True)
    ctypes.CDLL(str(library)).integers(given.ctypes, right.ctypes, count)
    ptx = compiled(tvp, source, option)
    got = launch(tvp, "gpu-a100", ptx, 1, count, given, np.zeros_like(right)).outputs[1]
    np.testing.assert_array_equal(got, right)


def test_the_math_library_keeps_its_error_bounds(tvp):
    """Its doubles refine rcp.approx.ftz.f64 and rsqrt.approx.ftz.f64."""
    functions = {
        "log": np.log,
        "log1p": np.log1p,
        "rsqrt": lambda x: 1 / np.sqrt(x),
        "cbrt": np.cbrt,
        "tan": np.tan,
        "atan": np.arctan,
        "asinh": np.arcsinh,
        "tanh": np.tanh,
    }
    calls = "".join(f"*y++ = {name}(v);" for name in functions)
    (tvp.folder / "k.cu").write_text(
        f"""__global__ void k(const double* x, double* y) {{
        const double v = x[threadIdx.x]; y += {len(functions)} * threadIdx.x; {calls} }}"""
    )
    x = np.concatenate([np.geomspace(1e-320, 1e308, 64), np.linspace(0.01, 9, 64)])
    right = np.stack([function(x.astype(np.longdouble)) for function in functions.values()], 1)
    right = right.astype(np.float64)
    got = launch(tvp, "gpu-a100", compiled(tvp, "k.cu"), 1, len(x), x, 0 * right).outputs[1]
    np.testing.assert_array_max_ulp(got, right, 3)
