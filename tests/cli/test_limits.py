"""Files past the stated limits are refused with little time and memory."""

import resource

import pytest
from harness import IS_SANITIZED, make_model, node, normal
from llm_models import llm_job, save_model
from onnx import TensorProto


def capped():
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))  # so that a hang ends
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


def refusal(tvp, command, **files):
    for name, text in files.items():
        (tvp.folder / name.replace("_", ".")).write_text(text)
    done = tvp.call(*command.split(), preexec_fn=capped)
    assert (done.returncode, "out of memory" in done.stderr) == (2, False), done.stderr[:500]
    assert len(done.stderr) < 10_000
    return done.stderr


def aliases(depth=12):
    """A list that stands for 9 to the power of `depth` values."""
    levels = [f"&a{i} [{', '.join([f'*a{i - 1}' if i else '1'] * 9)}]" for i in range(depth)]
    return f"[{', '.join(levels)}]"


YAML_READERS = {
    "run gemm:8x8x8 -p in.yaml": "extends: tpu-v4\nmxu: ",
    "run gemm:8x8x8 --faults in.yaml": "faults: ",
    "run allreduce:1KiB --slice 2x2 --faults in.yaml": "links: ",
    "run in.yaml": "kind: embedding\ntables: ",
    "run in.yaml -p gpu-t4": "kind: kernel\nargs: ",
    "sweep in.yaml --vary job.nothing=1": "kind: llm\nprompt: ",
    "pod in.yaml": "jobs: ",
}
YAML_VALUES = {
    "aliases": aliases(),
    "list in itself": "&a [*a, *a]",
    "map in itself": "&a {x: *a, y: *a}",
    "long key in itself": f"&a {{? {'k' * 500_000} : *a, x: *a, y: *a, z: *a, w: *a}}",
    "lists": "[" * 200_000,
    "maps": "{a: " * 200_000,
    "blocks": "\n" + "- " * 200_000,
    "size": "x" * 2**20,
}


@pytest.mark.parametrize("value", YAML_VALUES)
@pytest.mark.parametrize("command", YAML_READERS)
def test_yaml(tvp, command, value):
    message = refusal(tvp, command, in_yaml=YAML_READERS[command] + YAML_VALUES[value])
    assert "in.yaml" in message or "job.nothing" in message


@pytest.mark.parametrize("length", [1, 2, 500])
def test_a_cycle_of_extends(tvp, length):
    files = {f"p{i}_yaml": f"extends: p{(i + 1) % length}.yaml" for i in range(length)}
    assert "extend" in refusal(tvp, "run gemm:8x8x8 -p p0.yaml", **files)


@pytest.mark.parametrize(
    "command",
    [
        "run in.csv",
        "validate in.csv",
        "mma in.csv --types fp16:fp32 -p gpu-v100",
        "sweep gemm:8x8x8 --points in.csv",
        "memory in.csv",
    ],
)
@pytest.mark.parametrize(
    ("line", "count"),
    [("1,", 10**7), ("1\n", 10**7), ("1," * 999 + "\n", 10**4)],
    ids=["line", "rows", "fields"],
)
def test_tables(tvp, command, line, count):
    assert "in.csv" in refusal(tvp, command, in_csv=line * count)


@pytest.mark.parametrize("opening", ["[", '{"a":'])
def test_json(tvp, opening):
    text = '{"a":' + opening * 150_000
    assert "in.json" in refusal(tvp, "compare in.json in.json", in_json=text)
    save_model(tvp, False)
    (tvp.folder / "model/config.json").write_text(text)
    assert "config.json" in refusal(tvp, "run " + llm_job(tvp, {"length": 4}))


@pytest.mark.parametrize(
    "body",
    ["{" * 10**6, ".local .b8 a[4000000000]; mov.u64 %d, a; }"],
    ids=["blocks", "array"],
)
def test_ptx(tvp, body):
    ptx = ".version 7.0\n.target sm_70\n.address_size 64\n.entry k() {.reg .b64 %d; " + body
    job = "kind: kernel\nptx: in.ptx\ngrid: 1\nblock: 1"
    assert "in.ptx" in refusal(tvp, "run in.yaml -p gpu-v100", in_yaml=job, in_ptx=ptx)


@pytest.mark.parametrize(
    ("op", "inputs", "constants"),
    [
        ("ConstantOfShape", "shape", {"shape": [2**20, 2**20]}),
        ("Tile", "x repeats", {"repeats": [2**31, 2**31]}),
        ("Expand", "x shape", {"shape": [2**40, 2**40, 1, 1]}),
        ("Range", "first last step", {"first": 0, "last": 2**40, "step": 1}),
        ("Reshape", "x shape", {"shape": [1] * 1000}),
    ],
)
def test_a_small_model_with_a_huge_tensor(tvp, op, inputs, constants):
    model = make_model([node(op, inputs, "y")], {"x": normal(1, 1)}, constants=constants)
    assert "model.onnx" in refusal(tvp, "run " + tvp.save(model))


def test_a_dimension_past_hbm(tvp):
    model = make_model([node("Relu", "x", "y")], {"x": (TensorProto.FLOAT, ["n", "n"])})
    assert "model.onnx" in refusal(tvp, f"run {tvp.save(model)} --dim n={2**31}")


@pytest.mark.parametrize(
    "command",
    [
        "run allreduce:1MiB --slice 1000x1000x1000",
        "run allreduce:1000TiB --slice 2x2",
        "network -p noc-router --shape 100000x100000",
        "run gemm:8x8x8 --set cores=1000000",
        "run gemm:1000000x1000000x1000000 -p gpu-v100",
        "sweep gemm:8x8x8"
        + "".join(f" --vary {key}={'1,' * 99}1" for key in "seed cores mxu.rows mxu.cols".split()),
    ],
    ids=lambda command: command[:50],
)
def test_options(tvp, command):
    assert "error" in refusal(tvp, command)


def test_a_stray_comma_after_a_yaml_map(tvp):
    assert "in.yaml:1: a second YAML document, or a stray comma" in refusal(
        tvp, "run in.yaml", in_yaml="{kind: llm}, a"
    )
