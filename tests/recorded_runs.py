"""A broad set of runs, whose cycles and values are kept in recorded_runs.json.

Other tests say whether a result is right. These notice that one has moved. After a change that is
meant to move them, run this file: it records them again, and prints what has changed.
"""

import hashlib
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import embedding_jobs
import firmware
from harness import ROOT, Tensorvp, make_model, node, normal
from llm_models import llm_job, prompt_of, save_model
from random_graphs import random_graph, random_platform

RECORD = Path(__file__).with_suffix(".json")
EXAMPLES = ROOT / "examples"
TPUS = "v2", "v3", "v4", "v4i", "v5e", "v5p", "v6e", "v7x", "8t", "8i"


def plain(tvp, workload, *options):
    return tvp.run(workload, {}, *options)


def digits(tvp, *options):
    folder = EXAMPLES / "digits"
    inputs = [f"--input={name}={folder / name}.npy" for name in ("images", "labels")]
    return plain(tvp, folder / "digits.onnx", *inputs, *options)


def graph(tvp, seed):
    precision = ["declared", "bf16", "mixed", "fp32"][seed % 4]
    options = random_platform(seed) if seed % 3 else ["-p", f"tpu-{TPUS[seed % len(TPUS)]}"]
    return tvp.run(*random_graph(seed), *options, "--precision", precision)


def graph_on_a_slice(tvp, seed):
    model, inputs = random_graph(seed)
    batch = len(next(iter(inputs.values())))
    data = max(ways for ways in range(1, 8) if batch % ways == 0)
    return tvp.run(model, inputs, f"--parallel=data={data},tensor={1 + seed % 3}")


def two_towers(tvp, *options):
    """Two chains of layers that meet only at the end, and so can overlap."""
    nodes, weights = [], {}
    for tower in "ab":
        weights |= {f"{tower}_w{i}": normal(256, 256, seed=i + ord(tower)) / 16 for i in (1, 2)}
        nodes += [
            node("MatMul", f"{tower} {tower}_w1", f"{tower}1"),
            node("Softmax", f"{tower}1", f"{tower}2"),
            node("MatMul", f"{tower}2 {tower}_w2", f"{tower}3"),
        ]
    inputs = {"a": normal(512, 256), "b": normal(512, 256, seed=1)}
    model = make_model([*nodes, node("Add", "a3 b3", "y")], inputs, constants=weights)
    return tvp.run(model, inputs, *options)


def llm(tvp, fields, *options, **config):
    save_model(tvp, **config)
    dumped = "weights" if fields.get("phase") == "train" else "logits"
    return plain(tvp, llm_job(tvp, prompt_of(2, 37), **fields), "--dump-tensor", dumped, *options)


def bags(tvp, optimizer, *options):
    job = embedding_jobs.with_weights(embedding_jobs.ragged())
    job = embedding_jobs.with_update(job, optimizer) if optimizer else job
    return plain(tvp, embedding_jobs.write_job(tvp, job), *options)


def from_c(tvp, name):
    report = tvp.json("run", firmware.example(tvp, name))
    return tvp.result(report)


def all_runs():
    runs = {}

    def add(name, run, *arguments, options="", **more):
        runs[f"{name} {options}".strip()] = lambda tvp: partial(run, **more)(
            tvp, *arguments, *options.split()
        )

    for tpu in TPUS:
        add("digits", digits, options=f"-p tpu-{tpu}")
        add("two towers", two_towers, options=f"-p tpu-{tpu}")
        for size in "1x4096x4096", "2048x2048x2048":
            add(f"gemm:{size}", plain, f"gemm:{size}", options=f"-p tpu-{tpu} --timing-only")
    for precision in "bf16", "mixed", "fp32":
        add("digits", digits, options=f"--precision {precision}")
    for precision in "bf16", "fp32", "int8":
        add("gemm:300x200x500", plain, "gemm:300x200x500", options=f"--precision {precision}")
    for options in "--parallel data=2,tensor=2", "--set hbm.model=detailed":
        add("digits", digits, options=options)
        add("two towers", two_towers, options=options)
    for seed in range(7000, 7048):
        add(f"graph {seed}", graph, seed)
    for seed in range(7100, 7112):
        add(f"graph {seed} on a slice", graph_on_a_slice, seed)
    for options in (
        "",
        "-p tpu-v6e",
        "--precision fp32",
        "--parallel tensor=2",
        "--parallel fsdp=2,tensor=2",
        "--set compiler.tiled_attention=false",
    ):
        add("serve", llm, {"generate": 5}, options=options)
        add("train", llm, {"phase": "train", "steps": 3}, options=options)
    add("serve in a window", llm, {"generate": 5}, model_type="mistral", sliding_window=11)
    add("serve int8", llm, {"generate": 5, "weights": "int8"})
    add("serve 8B", plain, EXAMPLES / "llm/serve_8b.yaml", options="-p tpu-v6e --timing-only")
    for optimizer in None, "adam":
        for options in "", "--slice 2x2x1":
            add(f"bags {optimizer or 'lookup'}", bags, optimizer, options=options)
    add("bags lookup", bags, None, options="-p tpu-v5e")
    for collective in "allreduce", "reducescatter", "allgather", "alltoall":
        for shape in "2x2x1", "4x4x4":
            name = f"{collective}:1MiB"
            add(name, plain, name, options=f"--slice {shape}")
    add("allreduce:64MiB", plain, "allreduce:64MiB", options="--slice 4x4x4 --timing-only")
    lenet, array = EXAMPLES / "scalesim/lenet.csv", EXAMPLES / "scalesim/array32.cfg"
    add("lenet", lambda tvp: plain(tvp, lenet, "-p", array))
    add("lenet", plain, lenet, options="-p tpu-v4")
    add("matmul.c", from_c, "matmul")
    for gpu in "fermi", "p100", "v100", "a100", "h100":
        add("gemm:128x96x160", plain, "gemm:128x96x160", options=f"-p gpu-{gpu}")
    for job in "saxpy", "transpose", "spin_lock":
        add(job, plain, EXAMPLES / f"gpu/{job}.yaml", options="-p gpu-v100")
    return runs


RUNS = all_runs()


def summary(result):
    values = hashlib.sha256(b"".join(output.tobytes() for output in result.outputs))
    return {"cycles": result.cycles, "values": values.hexdigest()[:16]}


def run_in_scratch_folder(name):
    with tempfile.TemporaryDirectory() as folder:
        return summary(RUNS[name](Tensorvp(folder)))


def record():
    before = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    with ThreadPoolExecutor() as pool:
        after = dict(zip(RUNS, pool.map(run_in_scratch_folder, RUNS), strict=True))
    for name in (name for name in after if name in before and after[name] != before[name]):
        old, new = before[name], after[name]
        change = f"{new['cycles'] / old['cycles'] - 1:+.1%}"
        values = "" if old["values"] == new["values"] else ", and other values"
        print(f"{name}: {old['cycles']} -> {new['cycles']} cycles ({change}){values}")
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(run)}" for name, run in after.items())
    RECORD.write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    record()
