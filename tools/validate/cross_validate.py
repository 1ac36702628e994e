"""The error on v6e measurements that the fit has not seen, beside a roofline fitted likewise.

Rows fall into groups: products by their weights' shape, decoder layers by their sizes, single
operations by their kind, softmaxes by their width, and each program by itself. The groups are dealt
into folds. Each fold is left out in turn, and the keys are fitted again on the others.
"""

import argparse
import csv
import json
import subprocess
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Mask = NDArray[np.bool_]
Point = tuple[str, ...]  # a setting from each row of GRID

PLATFORM = "tpu-v6e"
FOLDS = 5


def settings(key: str, *values: object) -> list[str]:
    return [f"{key}={value}" for value in values]


# A search starts from the first setting of each row, which has the mechanism off or as on a v4.
FOR_PRODUCTS = [
    [
        "compiler.preload=false compiler.tile_memory=0",
        *(f"compiler.preload=true compiler.tile_memory={size}MiB" for size in (32, 64)),
    ],
    settings("mxu.weight_rows_per_cycle", 1, 4, 8),
    settings("hbm.efficiency", 0.81, 0.91, 0.95),
    settings("mxu.swap_latency", 0, 16, 32),
    settings("compiler.stream_rows", 0, 512, 1024),
    settings("dma.latency", 264, 600, 900),
]
# These change no lone product, which saves running those again.
FOR_OTHERS = [
    settings("compiler.reduction_passes", "false", "true"),
    settings("compiler.wide_softmax", "false", "true"),
    settings("compiler.attention_block", 0, 1024, 2048),
    settings("compiler.tiled_layouts", "false", "true"),
    settings("compiler.packed_axes", 8, 1),
    settings("compiler.thin_products", "mxu", "lanes"),
    settings("compiler.scalars_on_chip", "true", "false"),
    settings("compiler.offload_gathers", "true", "false"),
    settings("compiler.scan_window", 0, 128),
    settings("dma.index_interval", 10, 20),
    settings("vpu.transcendental_interval", 2, 1),
    settings("vpu.cross_lane_interval", 8, 7),
    settings("vpu.cross_lane_latency", 79, 50),
]
GRID = FOR_PRODUCTS + FOR_OTHERS
# A launch only delays the start, so it is added to the times, and needs no runs of its own.
LAUNCH_SECONDS = np.linspace(0, 4e-6, 41)
ROOFLINE_SHARES = np.linspace(0.1, 1, 46)


@dataclass(frozen=True)
class Family:
    title: str
    file: str
    group_columns: Sequence[str]


FAMILIES = [
    Family("products", "v6e_gemm_bf16.csv", ["n", "k"]),
    Family("decoder layers", "v6e_decoder_layers.csv", ["hidden", "intermediate", "experts"]),
    Family("single operations", "v6e_layer_ops.csv", ["op"]),
    Family("softmax", "v6e_softmax.csv", ["cols"]),
    Family("JAX programs", "v6e_jax_programs.csv", ["name"]),
]


@dataclass(frozen=True)
class Rows:
    measured: Reals
    weights: Reals  # so that each family counts the same in a fit
    folds: NDArray[np.int64]

    def errors(self, predicted: Reals) -> Reals:
        """Their sizes, in percent. The rows lie along the last axis."""
        sizes: Reals = 100 * np.abs(predicted / self.measured - 1)
        return sizes

    def with_best_launch(self, seconds: Reals, training: Mask) -> tuple[float, Reals]:
        """The least error on the training rows, and all rows' times with that launch latency."""
        candidates = seconds + LAUNCH_SECONDS[:, None]
        errors = self.errors(candidates) @ (self.weights * training)
        return float(errors.min()), candidates[errors.argmin()]

    def left_out_errors(self, fit: Callable[[Mask], Reals]) -> Reals:
        """Each row's error under the fit that saw no row of its fold."""
        predicted = np.empty_like(self.measured)
        for fold in np.unique(self.folds):
            is_left_out = self.folds == fold
            predicted[is_left_out] = fit(~is_left_out)[is_left_out]
        return self.errors(predicted)


def folds_of(groups: Sequence[Hashable]) -> list[int]:
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    return [numbers[group] % FOLDS for group in groups]


def fit_platform(simulate: Callable[[Point], Reals], rows: Rows, training: Mask) -> Reals:
    """Moves one key at a time to its best setting, until no move lowers the training error."""

    def error_at(point: Point) -> float:
        return rows.with_best_launch(simulate(point), training)[0]

    point: Point = tuple(choices[0] for choices in GRID)
    while True:
        start = point
        for row, choices in enumerate(GRID):
            moves = [(*point[:row], setting, *point[row + 1 :]) for setting in choices]
            point = min([point, *moves], key=error_at)
        if point == start:
            return rows.with_best_launch(simulate(point), training)[1]


def fit_roofline(compute: Reals, memory: Reals, rows: Rows, training: Mask) -> Reals:
    """`compute` and `memory` are each row's seconds at the peak rates."""
    fits = (
        rows.with_best_launch(np.maximum(compute / of_mxu, memory / of_hbm), training)
        for of_mxu in ROOFLINE_SHARES
        for of_hbm in ROOFLINE_SHARES
    )
    return min(fits, key=lambda fit: fit[0])[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurements", type=Path, help="the folder of the v6e's files")
    parser.add_argument("programs", type=Path, help="the folder that write_programs.py has filled")
    parser.add_argument("--program", default=Path(__file__).parents[2] / "build/bin/tensorvp")
    args = parser.parse_args()

    @cache
    def validate(file: str, point: Point) -> list[Any]:
        keys = ["launch_latency=0", *" ".join(point).split()]
        command = [args.program, "validate", args.measurements / file, "-p", PLATFORM, "--json=-"]
        command += [f"--set={key}" for key in keys]
        command += ["--programs", args.programs] if "programs" in file else []
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        if done.returncode != 0:
            raise SystemExit(done.returncode)
        return list(json.loads(done.stdout)["rows"])

    def column(field: str, point: Point = ()) -> Reals:
        points = [point[: len(FOR_PRODUCTS)], *[point] * (len(FAMILIES) - 1)]
        files = (validate(family.file, own) for family, own in zip(FAMILIES, points, strict=True))
        return np.array([row[field] for file in files for row in file])

    folds: list[int] = []
    sizes = []
    for family in FAMILIES:
        text = (args.measurements / family.file).read_text(encoding="utf-8-sig")
        table = list(csv.DictReader(text.splitlines()))
        if len(table) != len(validate(family.file, ())):
            parser.error(f"{family.file}: it needs commas, and no skipped row")
        folds += folds_of([tuple(row[name] for name in family.group_columns) for row in table])
        sizes.append(len(table))
    rows = Rows(column("measured_seconds"), 1 / np.repeat(sizes, sizes), np.array(folds))

    compute, memory = column("peak_compute_seconds"), column("peak_memory_seconds")
    ours = rows.left_out_errors(
        lambda training: fit_platform(lambda at: column("simulated_seconds", at), rows, training)
    )
    roofline = rows.left_out_errors(lambda training: fit_roofline(compute, memory, rows, training))
    print("left out, in percent  rows   mean  median  worst  roofline")
    for family, end, size in zip(FAMILIES, np.cumsum(sizes), sizes, strict=True):
        own, baseline = ours[end - size : end], roofline[end - size : end]
        print(f"{family.title:20}{size:6}{own.mean():7.1f}{np.median(own):8.1f}", end="")
        print(f"{own.max():7.1f}{baseline.mean():10.1f}")


if __name__ == "__main__":
    main()
