"""The error on v6e products that the fit has not seen, beside a roofline that is fitted likewise.

Each weight shape (N, K) is left out in turn. The fitted keys of `tpu-v6e`, and the roofline's
three figures, are fitted on the rows of the other shapes and then judged on the rows left out.
"""

import argparse
import csv
import json
import subprocess
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Mask = NDArray[np.bool_]
Point = tuple[str, ...]  # a setting from each row of GRID

PLATFORM = "tpu-v6e"
# A search starts from the first setting of each row, which has the mechanism off or as on a v4.
GRID = [
    [
        "compiler.preload=false compiler.tile_memory=0",
        *(f"compiler.preload=true compiler.tile_memory={size}MiB" for size in (16, 32, 64)),
    ],
    [f"mxu.weight_rows_per_cycle={rows}" for rows in (1, 2, 4, 8)],
    [f"hbm.efficiency={share}" for share in (0.8, 0.85, 0.9, 0.95)],
    [f"mxu.swap_latency={cycles}" for cycles in (0, 16, 32, 64)],
    [f"compiler.stream_rows={rows}" for rows in (0, 256, 512, 1024)],
]
# A launch only delays the start, so it is added to the times, and needs no runs of its own.
LAUNCH_SECONDS = np.linspace(0, 4e-6, 41)
ROOFLINE_EFFICIENCIES = np.linspace(0.4, 1, 61)


def error_sizes(predicted: Reals, measured: Reals) -> Reals:
    """In percent. The rows of the file lie along the last axis."""
    sizes: Reals = 100 * np.abs(predicted / measured - 1)
    return sizes


def with_best_launch(seconds: Reals, measured: Reals, training: Mask) -> tuple[float, Reals]:
    """The least mean error on the training rows, and all rows' times with that launch latency."""
    candidates = seconds + LAUNCH_SECONDS[:, None]
    errors = error_sizes(candidates[:, training], measured[training]).mean(axis=1)
    return float(errors.min()), candidates[errors.argmin()]


def fit_platform(simulate: Callable[[Point], Reals], measured: Reals, training: Mask) -> Reals:
    """Moves one key at a time to its best setting, until no move lowers the training error."""

    def error_at(point: Point) -> float:
        return with_best_launch(simulate(point), measured, training)[0]

    point: Point = tuple(settings[0] for settings in GRID)
    while True:
        start = point
        for row, settings in enumerate(GRID):
            moves = [(*point[:row], setting, *point[row + 1 :]) for setting in settings]
            point = min([point, *moves], key=error_at)
        if point == start:
            return with_best_launch(simulate(point), measured, training)[1]


def fit_roofline(compute: Reals, memory: Reals, measured: Reals, training: Mask) -> Reals:
    """`compute` and `memory` are each row's seconds at the peak rates."""
    fits = (
        with_best_launch(np.maximum(compute / of_mxu, memory / of_hbm), measured, training)
        for of_mxu in ROOFLINE_EFFICIENCIES
        for of_hbm in ROOFLINE_EFFICIENCIES
    )
    return min(fits, key=lambda fit: fit[0])[1]


def left_out_errors(fit: Callable[[Mask], Reals], measured: Reals, shapes: Sequence[Any]) -> Reals:
    """Each row's error under the fit that saw no row of its shape."""
    predicted = np.empty_like(measured)
    for shape in set(shapes):
        is_left_out = np.array([other == shape for other in shapes])
        predicted[is_left_out] = fit(~is_left_out)[is_left_out]
    return error_sizes(predicted, measured)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="bf16 products: m, n, k and microseconds")
    parser.add_argument("--program", default=Path(__file__).parents[2] / "build/bin/tensorvp")
    args = parser.parse_args()

    def report(*arguments: str) -> Any:
        done = subprocess.run([args.program, *arguments, "--json=-"], stdout=subprocess.PIPE)
        if done.returncode != 0:
            raise SystemExit(done.returncode)
        return json.loads(done.stdout)

    @cache
    def simulate(point: Point) -> Reals:
        settings = [f"--set={one}" for one in ("launch_latency=0", *" ".join(point).split())]
        rows = report("validate", str(args.file), "-p", PLATFORM, *settings)["rows"]
        return np.array([row["simulated_seconds"] for row in rows])

    preset = report("validate", str(args.file), "-p", PLATFORM)
    measured = np.array([row["measured_seconds"] for row in preset["rows"]])
    table = list(csv.DictReader(args.file.read_text(encoding="utf-8-sig").splitlines()))
    if len(table) != len(measured) or not {"m", "n", "k"} <= table[0].keys():
        parser.error(f"{args.file}: it needs commas, the titles m, n and k, and no skipped row")
    m, n, k = (np.array([float(row[size]) for row in table]) for size in "mnk")
    shapes = list(zip(n, k, strict=True))
    if len(set(shapes)) < 2:
        parser.error(f"{args.file}: it needs two weight shapes or more")

    chip = report("platforms", PLATFORM)
    compute = 2 * m * n * k / chip["peak_flops"]
    memory = 2 * (m * k + k * n + m * n) / chip["hbm_bytes_per_second"]
    fits: dict[str, Callable[[Mask], Reals]] = {
        "tensorvp": lambda training: fit_platform(simulate, measured, training),
        "roofline": lambda training: fit_roofline(compute, memory, measured, training),
    }
    print(f"{len(shapes)} rows, {len(set(shapes))} weight shapes; errors in percent")
    print(f"{'':10}{'left out: mean':>16}{'median':>8}{'worst':>8}{'fitted on all: mean':>22}")
    for name, fit in fits.items():
        errors = left_out_errors(fit, measured, shapes)
        fitted = error_sizes(fit(np.full(len(shapes), True)), measured).mean()
        print(f"{name:10}{errors.mean():16.1f}{np.median(errors):8.1f}{errors.max():8.1f}", end="")
        print(f"{fitted:22.1f}")
    print(f"{simulate.cache_info().currsize} points of the grid were simulated")


if __name__ == "__main__":
    main()
