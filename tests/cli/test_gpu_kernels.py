"""What nvcc and clang emit, and our own products, give NumPy's values on every generation."""

import numpy as np
import pytest
from gpu_jobs import CAPABILITIES, EXAMPLES, job, launch
from harness import normal, relative_error

CASES = {}


def case(first_capability=10):
    def add(function):
        CASES[function.__name__] = function, first_capability
        return function

    return add


def integers(low, high, *shape, dtype=np.int32):
    return np.random.default_rng(shape).integers(low, high, shape).astype(dtype)


def zeros(*shape, dtype=np.float32):
    return np.zeros(shape, dtype)


@case()
def saxpy(run):
    x, y = normal(1000), normal(1000, seed=1)
    assert (
        relative_error(run(8, 128, 999, 2.5, x, y)[1], np.append(2.5 * x[:-1] + y[:-1], y[-1]))
        < 1e-6
    )


@case()
def reduction(run):
    x = integers(-99, 99, 5000, dtype=np.float32)
    assert run(7, 128, 5000, x, zeros(7), shared_bytes=512)[1].sum() == x.sum()


@case()
def scan(run):
    x = integers(-99, 99, 3, 512)
    assert (run(3, 256, x, 0 * x)[1] == x.cumsum(1) - x).all()


@case(12)
def histogram(run):
    x = integers(0, 256, 9000, dtype=np.uint8) // 3
    assert (
        run(5, 256, 9000, x, zeros(256, dtype=np.uint32))[1] == np.bincount(x, minlength=256)
    ).all()


@case()
def transpose(run):
    x = normal(70, 45)
    assert (run([2, 3], [32, 8], 70, 45, 33, x, zeros(45, 70))[1] == x.T).all()


@case()
def stencil(run):
    x = integers(0, 99, 37, 50, dtype=np.float32)
    edged, weights = np.pad(x, 1, "edge"), np.outer([1, 2, 1], [1, 2, 1])
    expected = sum(w * edged[i : i + 37, j : j + 50] for (i, j), w in np.ndenumerate(weights))
    assert (run([4, 5], [16, 8], 37, 50, x, 0 * x)[1] == expected).all()


def compressed_rows(matrix):
    rows, cols = matrix.nonzero()
    return np.searchsorted(rows, np.arange(len(matrix) + 1)).astype(np.int32), cols.astype(np.int32)


@case()
def spmv(run):
    a, x = normal(150, 90), normal(90)
    a[normal(150, 90, seed=1) < normal(150, 1) + 1] = 0
    assert (
        relative_error(run(3, 64, 150, *compressed_rows(a), a[a != 0], x, zeros(150))[4], a @ x)
        < 1e-6
    )


@case(20)
def bfs(run):
    edges, start = normal(300, 300) > 2.4, np.where(np.arange(300) < 3, 0, -1).astype(np.int32)
    expected = start.copy()
    for level in range(300):
        expected[edges[expected == level].any(0) & (expected < 0)] = level + 1
    assert expected.max() > 5
    assert (run(1, 96, 300, *compressed_rows(edges), start)[2] == expected).all()


@case(30)
def softmax(run):
    x = 5 * normal(12, 100)
    powers = np.exp(x.astype(np.float64))
    assert (
        relative_error(run(3, 128, 100, x, 0 * x)[1], powers / powers.sum(1, keepdims=True)) < 1e-6
    )


@case()
def sgemm(run):
    a, b = normal(48, 64), normal(64, 32)
    assert relative_error(run([2, 3], [16, 16], 32, 64, a, b, zeros(48, 32))[2], a @ b) < 1e-6


@case(13)
def nbody(run):
    places = normal(64, 2).astype(np.float64)
    apart = places - places[:, None]
    expected = (apart / ((apart**2).sum(2, keepdims=True) + 0.01) ** 1.5).sum(1)
    assert relative_error(run(2, 32, 64, places, 0 * places)[1], expected) < 1e-14


@case()
def bitonic_sort(run):
    keys = integers(-(2**62), 2**62, 3, 128, dtype=np.int64)
    assert (run(3, 128, keys)[0] == np.sort(keys)).all()


@case(30)
def compaction(run):
    x = integers(-50, 50, 512)
    _, kept, (count,) = run(4, 128, x, 0 * x, zeros(1, dtype=np.int32))
    assert sorted(kept[:count]) == sorted(x[x > 0])


@case(53)
def haxpy(run):
    x, y = normal(256).astype(np.float16), normal(256, seed=1).astype(np.float16)
    assert (run(2, 64, 1.5, x, y)[1] == (1.5 * x.astype(np.float64) + y).astype(np.float16)).all()


@case()
def calls(run):
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    def collatz(n):
        return 0 if n <= 1 else 1 + collatz(3 * n + 1 if n % 2 else n // 2)

    expected = [(fibonacci, collatz)[t % 2](1 + t % 5 + 2 * (t % 3)) for t in range(40)]
    steps = [{"int8": 2}, {"int32": 1}, {"int32": 3}]
    assert run(1, 40, steps, zeros(40, dtype=np.int32))[0].tolist() == expected


@case()
def mandelbrot(run):
    top, left = np.mgrid[:32, :32] * 384 - np.array([6144, 8192])[:, None, None]
    x, y, steps, is_inside = 0 * top, 0 * top, 0 * top, True
    for _ in range(40):
        is_inside = is_inside & (x * x + y * y <= 4 << 24)
        steps += is_inside
        x, y = ((x * x - y * y >> 12) + left) * is_inside, ((x * y >> 11) + top) * is_inside
    assert (run(8, 128, 32, 40, zeros(32, 32, dtype=np.int16))[0] == steps).all()


@case(80)
def grid_sum(run):
    x, shift = integers(0, 99, 768), [{"int32": 3}, [{"int8": -1}, {"int64": 5}]]
    assert (
        run(6, 128, shift, x, zeros(1, dtype=np.int32), kernel="grid_sum<64>")[0] == x.sum() - 15
    ).all()


def tensor_product(run, grid, stored, sums, **more):
    a, b = integers(-4, 5, 48, 64), integers(-4, 5, 32, 64)
    assert (
        run(grid, 32, 32, 64, stored(a), stored(b), zeros(48, 32, dtype=sums), **more)[2] == a @ b.T
    ).all()


def bf16_bits(x):
    return (np.float32(x).view(np.uint32) >> 16).astype(np.uint16)


for name, capability, stored, sums in [
    ("fp16", 70, np.float16, np.float32),
    ("fp16_sums", 70, np.float16, np.float16),
    ("int8", 72, np.int8, np.int32),
    ("bf16", 80, bf16_bits, np.float32),
    ("tf32", 80, np.float32, np.float32),
]:
    CASES[f"wmma_gemm.{name}"] = (
        lambda run, name=name, stored=stored, sums=sums: tensor_product(
            run, [2, 3], stored, sums, kernel=f"gemm_{name}"
        ),
        capability,
    )


@case(80)
def mma_gemm(run):
    tensor_product(run, [4, 3], np.float16, np.float32)


class RefusedError(Exception):
    pass


@pytest.mark.parametrize("name", CASES)
def test_an_example_is_right_on_each_generation_or_refused(tvp, name):
    check, first_capability = CASES[name]
    ptx = EXAMPLES / f"{name.split('.')[0]}.ptx"
    for platform, capability in CAPABILITIES.items():

        def run(*arguments, platform=platform, capability=capability, **more):
            if capability >= first_capability:
                return launch(tvp, platform, ptx, *arguments, **more).outputs
            raise RefusedError(
                tvp.refusal("run", job(tvp, ptx, *arguments, **more), "-p", platform)
            )

        if capability >= first_capability:
            check(run)
            continue
        with pytest.raises(RefusedError, match=rf"{ptx.name}:\d+: .*needs sm_\d+.*sm_{capability}"):
            check(run)


@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("*.yaml")), ids=lambda file: file.stem)
def test_the_example_jobs_run(tvp, file):
    assert tvp.json("run", file, "-p", "gpu-v100")["gpu"]["warp_instructions"] > 0


PRODUCTS = [(platform, "fp32") for platform in CAPABILITIES] + [
    ("gpu-k40", "int8"),
    ("gpu-v100", "fp16"),
    ("gpu-v100", "int8"),
    ("gpu-t4", "fp16"),
    ("gpu-t4", "int8"),
    *[("gpu-a100", precision) for precision in ("bf16", "mixed", "int8")],
    *[("gpu-h100", precision) for precision in ("fp16", "bf16", "fp8")],
]


@pytest.mark.parametrize(("platform", "precision"), PRODUCTS)
def test_products_of_any_size_are_exact(tvp, platform, precision):
    for m, n, k in (1, 1, 1), (37, 131, 75), (256, 384, 64), (20, 24, 3000), (700, 8, 34):
        stored = np.int8 if precision == "int8" else np.float32
        a, b = integers(-4, 5, m, k, dtype=stored), integers(-3, 4, k, n, dtype=stored)
        options = "-p", platform, "--precision", precision, "--set", "gpu.sms=3"
        result = tvp.run(f"gemm:{m}x{n}x{k}", {"a": a, "b": b}, *options)
        assert result.report["precision"] == precision
        assert (result.outputs[0] == a.astype(np.int32) @ b).all(), (m, n, k)


def test_one_sweep_sets_a_tpu_beside_a_gpu(tvp):
    points = tvp.json("sweep", "gemm:256x256x256", "--vary", "platform=tpu-v4,gpu-k40,gpu-a100")[
        "points"
    ]
    assert all(point["seconds"] > 0 and point["energy_joules"] > 0 for point in points)
    assert points[1]["seconds"] > 3 * points[2]["seconds"]
