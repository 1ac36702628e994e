"""Writes embedding jobs, and works out their results in float64."""

import json

import numpy as np
from harness import normal


def ragged(rows=300, width=20, bags=50, longest=30, seed=0):
    """Skewed ids, with empty bags at both ends and between."""
    random = np.random.default_rng(seed)
    sizes = random.integers(1, longest + 1, bags) * (random.random(bags) > 0.2)
    sizes[[0, -1]] = 0
    return {
        "table": normal(rows, width, seed=seed),
        "ids": (rows * random.random(sizes.sum()) ** 3).astype(np.int64),
        "offsets": sizes.cumsum() - sizes,
    }


def with_weights(job):
    return {**job, "weights": np.random.default_rng(1).random(len(job["ids"]), np.float32) + 0.5}


def with_update(job, name, **more):
    gradient = normal(len(job["offsets"]), job["table"].shape[1], seed=2)
    return {**job, "gradient": gradient, "optimizer": {"name": name, "learning_rate": 0.1, **more}}


def write_job(tvp, job):
    """Arrays become .npy files. JSON is YAML."""
    files = []

    def save(array):
        files.append(f"array{len(files)}.npy")
        np.save(tvp.folder / files[-1], array)
        return files[-1]

    text = json.dumps({"kind": "embedding", **job}, default=save, indent=1)
    (tvp.folder / "job.yaml").write_text(text)
    return "job.yaml"


def bags_and_scales(job):
    count, bags = len(job["ids"]), len(job["offsets"])
    bag = np.repeat(np.arange(bags), np.diff(job["offsets"], append=count))
    weights = job.get("weights", np.ones(count)).astype(np.float64)
    divisors = {
        "sum": np.ones(bags),
        "mean": np.bincount(bag, weights, bags),
        "sqrtn": np.bincount(bag, weights**2, bags) ** 0.5,
    }[job.get("combiner", "sum")]
    return bag, (weights / divisors[bag])[:, None]


def pooled(job):
    bag, scales = bags_and_scales(job)
    result = np.zeros((len(job["offsets"]), job["table"].shape[1]))
    np.add.at(result, bag, scales * job["table"][job["ids"]])
    return result


def updated(job):
    """By the formulas in PyTorch's manual, for SGD, Adagrad and SparseAdam."""
    bag, scales = bags_and_scales(job)
    table, how = job["table"].astype(np.float64), job["optimizer"]
    g = np.zeros_like(table)
    np.add.at(g, job["ids"], scales * job["gradient"][bag])
    step = g
    if how["name"] == "adagrad":
        step = g / (np.sqrt(how.get("accumulator", 0) + g * g) + 1e-10)
    if how["name"] == "adam":
        first = 0.9 * how.get("exp_avg", 0) + 0.1 * g
        second = 0.999 * how.get("exp_avg_sq", 0) + 0.001 * g * g
        t = how.get("step", 1)
        step = np.sqrt(1 - 0.999**t) / (1 - 0.9**t) * first / (np.sqrt(second) + 1e-8)
    touched = np.unique(job["ids"])
    table[touched] -= how["learning_rate"] * step[touched]
    return table
